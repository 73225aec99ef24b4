import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { withReference } from '../../scripts/cli-reference.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { manPage } from '../../src/cli/reference/man-page.ts';

test('docs/cli.md is current; `npm run docs` makes it so', () => {
  const page = readFileSync('docs/cli.md', 'utf8');
  expect(page).toBe(withReference(page, buildProgram()));
});

test('a new command reaches the reference and the man page, as text', () => {
  const program = buildProgram();
  program.command('novel <a|b>').description(".so <it's> \\é").option('--deep', 'a flag');
  expect(withReference(readFileSync('docs/cli.md', 'utf8'), program)).toContain(
    "| **`novel <a\\|b>`** | .so \\<it's> \\é |\n| &emsp;`--deep` | a flag |",
  );
  expect(manPage(program)).toContain('\\&.so <it\\(aqs> \\e\\[u00E9]\n.RS\n.TP\n\\fB\\-\\-deep\\fR');
});
