import { Argument, type Command, Option } from 'commander';
import { plainCommand } from '../command.ts';
import type { Call } from '../context.ts';

export function addCompletionCommands(program: Command): void {
  plainCommand(program, 'completion', 'print the completion script of a shell', async () => {
    const { default: completion } = await import('../commands/completion.ts');
    return (call: Call<never>) => completion(call, program);
  })
    .addArgument(new Argument('[shell]').choices(['bash', 'zsh', 'fish']))
    .addOption(new Option('--projects').hideHelp());
  plainCommand(program, 'man', 'print the man page, in roff', async () => {
    const { default: man } = await import('../commands/man.ts');
    return (call: Call<never>) => man(call, program);
  });
}
