import { createInterface } from 'node:readline';
import { plain } from './terminal.ts';

export async function confirm(question: string): Promise<boolean> {
  process.stderr.write(plain(`${question} [y/N] `));
  const lines = createInterface({ input: process.stdin });
  try {
    for await (const line of lines) return /^y(es)?$/i.test(line.trim());
    return false;
  } finally {
    // A program that gets the terminal next must get every key.
    lines.close();
  }
}
