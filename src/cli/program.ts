import { Command } from 'commander';
import { packagePath } from '../package-root.ts';
import { readJson } from '../util/json-file.ts';
import { addAriadneCommands } from './tree/ariadne.ts';
import { addAgentCommands } from './tree/agents.ts';
import { addRunCommands } from './tree/runs.ts';
import { addServiceCommands } from './tree/service.ts';
import { addSkillCommands } from './tree/skills.ts';

/** The one command tree. */
export function buildProgram(): Command {
  const program = new Command('daedalus')
    .description('Turns a ticket into a tested, reviewed pull request.')
    .version(readJson<{ version: string }>(packagePath('package.json'))!.version)
    .option('--json', 'print one JSON document on stdout')
    .option('--env-file <file>', 'read variables from this file too')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();

  addRunCommands(program);
  addAriadneCommands(program);
  addServiceCommands(program);
  addAgentCommands(program);
  addSkillCommands(program);
  return program;
}
