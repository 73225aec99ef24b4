import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { addEntry, changeEntry, removeEntries, renameEntry } from '../../src/config/edit-repos.ts';
import { loadRepos } from '../../src/config/repos.ts';
import { setIn } from '../../src/config/yaml-edit.ts';
import { parseYamlFile } from '../../src/config/yaml-file.ts';
import { refusal, useMachine } from './machine.ts';

const { path, write, config } = useMachine();
const FILE = 'config/daedalus/repos.yaml';
const read = () => readFileSync(path(FILE), 'utf8');
const set = (fields) => () => changeEntry(config(), 'a', { set: fields });
const unset =
  (...fields) =>
  () =>
    changeEntry(config(), 'a', { unset: fields });
const add = () => addEntry(config(), 'n', { url: 'o/n' });
const remove = () => removeEntries(config(), ['a']);
const SHARED = 'x-all: &all\n  dind: true\n  limits: { cpus: 1 }\na:\n  <<: *all\n  url: o/a\n';

describe('an edit changes only what it must', () => {
  test.each([
    [
      'a:\n    url:   "o/a"   # one\n    # two\n\n# three\nb: o/b\n',
      set({ 'no-tmux': 'true', 'limits.cpus': '2' }),
      'a:\n    url:   "o/a"   # one\n    # two\n    no_tmux: true\n    limits:\n        cpus: 2\n\n# three\nb: o/b\n',
    ],
    [
      'a:\n  url: o/a\n  target:   dev   # why\n',
      set({ target: 'godot' }),
      'a:\n  url: o/a\n  target:   godot   # why\n',
    ],
    ['a: o/a # bare', set({ debug: 'true' }), 'a:\n  url: o/a # bare\n  debug: true'],
    ['a: # next line\n  o/a\n', set({ debug: 'true' }), 'a: # next line\n  url: o/a\n  debug: true\n'],
    [
      'a:\n  url: o/a\n  target: # none yet\n',
      set({ target: 'x' }),
      'a:\n  url: o/a\n  target: x # none yet\n',
    ],
    [
      'a:\n  test: | # long\n    x\n    y\n\n  url: o/a\n',
      set({ test: 'z' }),
      'a:\n  test: z # long\n\n  url: o/a\n',
    ],
    [
      'a:\n  url: o/a\n  test: |\n    x\n\nb: o/b\n',
      set({ setup: '' }),
      'a:\n  url: o/a\n  test: |\n    x\n  setup: ""\n\nb: o/b\n',
    ],
    [
      'a:\n  egress: # hosts\n  - old.test\n  url: o/a\n',
      set({ egress: ['*.x.test', 'y.test'] }),
      "a:\n  egress: # hosts\n    - '*.x.test'\n    - y.test\n  url: o/a\n",
    ],
    [
      'a: {url: o/a, egress: [x.test]} # c\n',
      set({ egress: ['y.test', 'z.test'], test: 'a, b' }),
      'a: {url: o/a, egress: [y.test, z.test], test: "a, b"} # c\n',
    ],
    [
      'b: &b\n  url: o/b\na: *b\n',
      set({ debug: 'true' }),
      'b: &b\n  url: o/b\na:\n  <<: *b\n  debug: true\n',
    ],
    [SHARED, set({ 'limits.processes': '9' }), `${SHARED}  limits:\n    cpus: 1\n    processes: 9\n`],
    [
      'a:\n  url: o/a\n  # stays\n  dind: true # goes\n  limits:\n    cpus: 1\nb: o/b\n',
      unset('dind', 'limits.cpus', 'debug'),
      'a:\n  url: o/a\n  # stays\nb: o/b\n',
    ],
    ['a: { dind: true, url: o/a, debug: true }\n', unset('dind', 'debug'), 'a: { url: o/a }\n'],
    [
      'a:\n  url: o/a\n  targt: x\nb:\n  broken: too\n',
      unset('targt'),
      'a:\n  url: o/a\nb:\n  broken: too\n',
    ],
    [
      '# top\n\nb: o/b\n\na:\n  url: o/a\n  # inner\n\n# of c\nc: o/c\n',
      remove,
      '# top\n\nb: o/b\n\n# of c\nc: o/c\n',
    ],
    [
      'a: o/a\n\nb: o/b\n\nc:\n  url: o/c\n\nd: o/d\n',
      () => removeEntries(config(), ['d', 'a', 'c']),
      'b: o/b\n',
    ],
    ['{ a: o/a, b: o/b, c: o/c }', () => removeEntries(config(), ['b', 'c']), '{ a: o/a }'],
    ['# top\na: o/a\n', remove, '# top\n'],
    ['# only a comment', add, '# only a comment\n\nn:\n  url: o/n\n'],
    ['---\n', add, '---\n\nn:\n  url: o/n\n'],
    ['a: o/a\nb: o/b\n# end\n', add, 'a: o/a\nb: o/b\nn:\n  url: o/n\n# end\n'],
    ['{}\n', add, '{n: { url: o/n }}\n'],
    ['"a":   o/a # c\nb: o/b\n', () => renameEntry(config(), 'a', 'A'), 'A:   o/a # c\nb: o/b\n'],
  ])('%j', async (before, edit, after) => {
    write(FILE, before);
    await edit();
    expect(read()).toBe(after);
  });

  test.each([
    ['CRLF and a BOM', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`)],
    ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['big-endian UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
    ['no-break spaces', (text) => Buffer.from(text.replace('  url', '\u00a0\u00a0url'))],
  ])('in a file with %s', async (_, save) => {
    write(FILE, save('# é\na:\n  url: o/a\n'));
    await set({ debug: 'true' })();
    expect(readFileSync(path(FILE))).toEqual(save('# é\na:\n  url: o/a\n  debug: true\n'));
  });

  test('and keeps a link and a mode, while a new file is private', async () => {
    expect(statSync(await add()).mode & 0o777).toBe(0o600);
    chmodSync(write('dotfiles/repos.yaml', 'a: o/a\n'), 0o640);
    symlinkSync(path('dotfiles/repos.yaml'), path('config/daedalus/repos.yml'));
    await set({ debug: 'true' })();
    expect(lstatSync(path('config/daedalus/repos.yml')).isSymbolicLink()).toBe(true);
    expect(statSync(path('dotfiles/repos.yaml')).mode & 0o777).toBe(0o640);
    expect(loadRepos(config()).get('a').settings).toEqual({ debug: true });
  });
});

test('any text comes back as it was set', () => {
  const unit = fc.constantFrom(...'ab :#-?,[]{}&*!|>\'"%@`\\~\n\t“é\u00a0', 'null');
  fc.assert(
    fc.property(
      fc.string({ unit, maxLength: 6 }),
      fc.constantFrom('a:\n  k: v # c\n', 'a: { k: v }\n'),
      (value, text) => {
        const edited = setIn(setIn(text, ['a', 'k'], value), ['a', 'list'], [value]);
        expect(parseYamlFile('f', edited).data).toEqual({ a: { k: value, list: [value] } });
      },
    ),
    { seed: 5, numRuns: 400 },
  );
});

test.each([
  [set({ target: 'x', dind: 'maybe' }), 'a.dind must be true or false. Nothing was changed.'],
  [set({ targt: 'x' }), 'Did you mean target?'],
  [set({ test: 'true' }), 'not a switch'],
  [set({ 'a: b\nc': 'x' }), 'Name a field'],
  [unset('dnid'), 'Did you mean dind?'],
  [unset('url'), 'needs a url or a path'],
  [unset('dind'), 'from an anchor'],
  [() => removeEntries(config(), ['x-all']), 'uses an anchor'],
  [() => removeEntries(config(), ['aa']), 'Did you mean a?'],
  [() => addEntry(config(), 'A', { url: 'o/a' }), 'a is already registered'],
  [() => addEntry(config(), 'other', { url: 'o/a' }), 'other is already registered'],
  [() => renameEntry(config(), 'a', '../up'), 'A name starts with'],
])('a bad edit is refused, and writes nothing: %#', async (edit, message) => {
  write(FILE, SHARED);
  write('daedalus/repos.yml', 'other: o/other');
  expect(await refusal(edit)).toContain(message);
  expect(read()).toBe(SHARED);
});

test('edits at the same time all arrive, and a name is given once', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f', 'a'];
  const results = await Promise.allSettled(names.map((name) => addEntry(config(), name, { url: 'o/r' })));
  expect(results.filter(({ status }) => status === 'rejected')).toHaveLength(1);
  expect([...loadRepos(config()).keys()].sort()).toEqual(names.slice(0, 6));
});
