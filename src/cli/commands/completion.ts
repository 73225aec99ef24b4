import type { Command } from 'commander';
import { InputError } from '../../domain/errors.ts';
import type { Call } from '../context.ts';
import * as scripts from '../reference/completion-scripts.ts';
import { completionTable } from '../reference/completion-table.ts';
import { print } from '../terminal.ts';

export default async function completion(
  { args: [shell], options }: Call<{ projects?: boolean; envFile?: string }>,
  program: Command,
): Promise<void> {
  if (options.projects) {
    const { projectNames } = await import('../guess-command.ts');
    // A shell puts these on the command line as they are.
    const names = projectNames(options.envFile).filter((name) =>
      /^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u.test(name),
    );
    return print(options.json, names, () => names.join('\n'));
  }
  if (shell === undefined) throw new InputError('Name the shell: bash, zsh or fish.');
  const script = scripts[shell as keyof typeof scripts](completionTable(program));
  print(options.json, { shell, script }, () => script);
}
