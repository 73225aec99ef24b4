import type { Command } from 'commander';
import { plainCommand } from '../command.ts';

export function addPalaceCommands(program: Command): void {
  const palace = program.command('palace').description('a map of the code as rooms, in .daedalus/palace');
  plainCommand(
    palace,
    'init',
    'draw the map, or draw it again; notes are kept',
    async () => (await import('../commands/palace.ts')).init,
  );
  plainCommand(
    palace,
    'status',
    'say which rooms have changed since the map was drawn',
    async () => (await import('../commands/palace.ts')).status,
  );
}
