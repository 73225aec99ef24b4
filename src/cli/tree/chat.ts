import type { Command } from 'commander';
import { command } from '../command.ts';

export function addChatCommands(program: Command): void {
  command(
    program,
    'chat [task...]',
    'work with an agent in this terminal, on the current folder',
    () => import('../commands/chat.ts'),
  ).option('--model <model>', 'the model (default: DAEDALUS_MODEL, or claude-opus-5-5)');
}
