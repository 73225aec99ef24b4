import { InputError } from '../../domain/errors.ts';
import { runTui } from '../../tui/run-tui.ts';
import type { Invocation } from '../context.ts';

export default async function tui({ session, options }: Invocation): Promise<void> {
  if (options.json || !process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') {
    throw new InputError(
      'The dashboard needs a terminal, and prints no JSON. Use `daedalus status`, `daedalus inbox` or `daedalus repos list`.',
    );
  }
  await runTui(session);
}
