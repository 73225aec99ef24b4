import type { Command } from 'commander';
import { command } from '../command.ts';

export function addRunnerCommands(program: Command): void {
  const load = (name: 'list' | 'show') => async () => (await import('../commands/runners.ts'))[name];
  const runners = command(
    program,
    'runners',
    'the agent programs, and the roles that each serves',
    load('list'),
  );
  runners.option('--repo <repo>', 'with this repo’s settings, and the agent files on its base branch');
  command(runners, 'list', 'list them', load('list'));
  command(runners, 'show <runner>', 'print one, with its provider and each role’s model', load('show'));
}
