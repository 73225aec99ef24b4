import { type Command, InvalidArgumentError } from 'commander';
import { command } from '../command.ts';

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text.trim()) || Number(text) > 65_535)
    throw new InvalidArgumentError('It must be from 0 to 65535.');
  return Number(text);
}

function hostNames(text: string, earlier: string[] = []): string[] {
  if (!/^[\w.-]+$/.test(text.trim()))
    throw new InvalidArgumentError('It must be a bare name, with no scheme and no port.');
  return [...earlier, text.trim()];
}

export function addWebCommands(program: Command): void {
  command(program, 'web', 'serve the dashboard and its JSON API', () => import('../commands/web.ts'))
    .option('--port <port>', 'the port to listen on; 0 takes a free one', port, 3000)
    .option('--host <host>', 'the address to listen on; 0.0.0.0 lets other machines in', '127.0.0.1')
    .option(
      '--allow-host <name>',
      'a further name by which it is reached, as behind a proxy; repeatable',
      hostNames,
    )
    .option('--auth', 'ask for the access token, which is the default')
    .option('--no-auth', 'ask for none; on loopback only');
}
