import type { Command } from 'commander';
import { command } from '../command.ts';

export function addTuiCommands(program: Command): void {
  command(
    program,
    'tui',
    'watch and steer projects, runs and the inbox, in a dashboard in this terminal',
    () => import('../commands/tui.ts'),
  );
}
