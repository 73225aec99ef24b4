import { Command } from 'commander';
import { packagePath } from '../package-root.ts';
import { readJson } from '../util/json-file.ts';
import { addAriadneCommands } from './tree/ariadne.ts';
import { addAgentCommands } from './tree/agents.ts';
import { SHORT_FORMS } from './short-forms.ts';
import { table } from './terminal.ts';
import { groupByTopic, listedAs } from './topics.ts';
import { addCompletionCommands } from './tree/completion.ts';
import { addProgrammeCommands } from './tree/programmes.ts';
import { addRepoCommands } from './tree/repos.ts';
import { addBoardCommands } from './tree/board.ts';
import { addEdictCommands } from './tree/edicts.ts';
import { addMemoryCommands } from './tree/memory.ts';
import { addPalaceCommands } from './tree/palace.ts';
import { addChatCommands } from './tree/chat.ts';
import { addReconstructCommands } from './tree/reconstruct.ts';
import { addRunnerCommands } from './tree/runners.ts';
import { addRunCommands } from './tree/runs.ts';
import { addScheduleCommands } from './tree/schedule.ts';
import { addServiceCommands } from './tree/service.ts';
import { addSkillCommands } from './tree/skills.ts';
import { addTuiCommands } from './tree/tui.ts';
import { addWebCommands } from './tree/web.ts';
import { addWorkbenchCommands } from './tree/workbench.ts';

/** The one command tree. */
export function buildProgram(): Command {
  const program = new Command('daedalus')
    .description('Turns a ticket into a tested, reviewed pull request.')
    .version(readJson<{ version: string }>(packagePath('package.json'))!.version)
    .option('--json', 'print one JSON document on stdout')
    .option('--env-file <file>', 'read variables from this file too')
    .option('--no-color', 'print no colours, as with NO_COLOR')
    .configureHelp({ showGlobalOptions: true, subcommandTerm: listedAs })
    .addHelpText(
      'after',
      () => `\nShort forms:\n${table(SHORT_FORMS.map(([form, full]) => [`  ${form}`, full]))}`,
    )
    .exitOverride();

  addRunCommands(program);
  addChatCommands(program);
  addAriadneCommands(program);
  addReconstructCommands(program);
  addScheduleCommands(program);
  addServiceCommands(program);
  addWebCommands(program);
  addWorkbenchCommands(program);
  addTuiCommands(program);
  addAgentCommands(program);
  addRunnerCommands(program);
  addSkillCommands(program);
  addRepoCommands(program);
  addProgrammeCommands(program);
  addMemoryCommands(program);
  addBoardCommands(program);
  addEdictCommands(program);
  addPalaceCommands(program);
  addCompletionCommands(program);
  return groupByTopic(program);
}
