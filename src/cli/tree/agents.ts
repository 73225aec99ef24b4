import { type Command, Option } from 'commander';
import { command } from '../command.ts';

const REPO = 'with the agent files on this repo’s base branch';

export function addAgentCommands(program: Command): void {
  const load = (name: 'list' | 'show' | 'create' | 'remove') => async () =>
    (await import('../commands/agents.ts'))[name];
  const agents = command(
    program,
    'agents',
    'agent definitions: your personas, and the built-in roles',
    load('list'),
  );
  agents.alias('personas');
  command(agents, 'list', 'list them, yours first', load('list')).option('--repo <repo>', REPO);
  command(agents, 'show <name>', 'print one, with its layers put together', load('show')).option(
    '--repo <repo>',
    REPO,
  );
  command(agents, 'create <name>', 'write a persona; with no option, it asks', load('create'))
    .option('--description <text>', 'what it is for')
    .option('--runner <runner>', 'the agent program')
    .option('--model <model>', 'its model')
    .option('--tools <names>', 'the only tools that it has, with commas between')
    .option('--env <NAME=value...>', 'variables for it')
    .option('--prompt <text>', 'its system prompt')
    .addOption(new Option('--prompt-file <file>', 'read the prompt from this file').conflicts('prompt'))
    .option('--override', 'change the built-in agent of that name, in the pipeline too');
  command(agents, 'remove <name>', 'delete a persona, or your changes to a built-in agent', load('remove'));
}
