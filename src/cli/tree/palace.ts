import type { Command } from 'commander';
import { commandsOf } from '../command.ts';

export function addPalaceCommands(program: Command): void {
  const palace = program.command('palace').description('a map of the code as rooms, in .daedalus/palace');
  const add = commandsOf(() => import('../commands/palace.ts'));
  add(palace, 'init', 'draw the map, or draw it again; notes are kept', 'init');
  add(palace, 'status', 'say which rooms have changed since the map was drawn', 'status');
}
