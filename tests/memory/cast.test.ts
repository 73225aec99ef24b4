import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import type { Command } from 'commander';
import { buildProgram } from '../../src/cli/program.ts';
import { findCommand } from '../../src/cli/short-forms.ts';
import { parseAgentFile } from '../../src/domain/agent-file.ts';

const program = buildProgram();

/** In code spans, and on lines of their own. */
function commandsIn(text: string) {
  return [...text.matchAll(/`daedalus ([^`]+)`|^\s*daedalus (.+)/gm)].map(
    ([, inSpan, onLine]) => (inSpan ?? onLine)!,
  );
}

/** The first word that the tree does not know. Words in capitals, quotes or brackets stand for values. */
function unknownWord(line: string) {
  const words = line.replace(/\s(#|&&|\|)\s.*/, '').match(/"[^"]*"|[^\s[\]]+/g)!;
  const path: Command[] = [program];
  while (words.length > 0) {
    const word = words.shift()!;
    const command = path.at(-1)!;
    if (word.startsWith('-') && word !== '--help') {
      const option = path
        .flatMap(({ options }) => options)
        .find(({ long, short }) => word === long || word === short);
      if (!option) return word;
      if (option.required) words.shift();
    } else if (command.commands.length > 0 && /^[a-z]/.test(word)) {
      const found = word.split(/\\?\|/).map((name) => findCommand(command, name));
      if (found.includes(undefined)) return word;
      path.push(found[0]!);
    }
  }
}

test('every command and flag that an agent, a skill or a template names is in the command tree', () => {
  const named = readdirSync('agents', { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.md'))
    .flatMap((file) => commandsIn(readFileSync(`agents/${file}`, 'utf8')).map((line) => ({ file, line })));
  expect(named.length).toBeGreaterThan(100);
  expect(named.filter(({ line }) => unknownWord(line))).toEqual([]);
  expect(
    ['bord threads', 'board thread', 'gameplan -w api task finish', 'palace init --force'].map(unknownWord),
  ).toEqual(['bord', 'thread', 'finish', '--force']);
});

test.each([
  ['memory', false],
  ['theseus', false],
  ['test-runner', false],
  ['gameplan', false],
  ['roadmap', false],
  ['labyrinth', true],
  ['docs', true],
  ['ariadne', true],
])('%s is an agent definition, with a tool to write files only if its job needs one', (name, writes) => {
  const agent = parseAgentFile(name, readFileSync(`agents/memory/${name}.md`, 'utf8'));
  expect(agent).toMatchObject({
    name,
    description: expect.stringContaining('Use '),
  });
  expect(agent.tools!.includes('Write')).toBe(writes);
});
