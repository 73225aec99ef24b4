import { CommanderError } from 'commander';
import { InputError, messageOf } from '../domain/errors.ts';
import { buildProgram } from './program.ts';
import { expandShortForm } from './short-forms.ts';
import { hasFlag, print, say } from './terminal.ts';

const program = buildProgram();

// Libraries and the programs that Daedalus starts go by the variable.
if (hasFlag('--no-color')) process.env.NO_COLOR = '1';
if (process.env.NO_COLOR) delete process.env.FORCE_COLOR;

// A reader such as `head` may leave early, and a command must still clean up.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
try {
  await program.parseAsync(await expandShortForm(program, process.argv.slice(2)), { from: 'user' });
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    say(`daedalus: ${messageOf(error)}`);
    process.exitCode = error instanceof InputError ? 2 : 1;
  }
  if (process.exitCode && hasFlag('--json')) print(true, { error: messageOf(error) }, () => '');
}
// Connections would keep the process alive, so it ends as soon as its output is written.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
);
process.exit();
