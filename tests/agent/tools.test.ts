import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { Shell } from '../../src/agent/tools/shell.ts';
import { sixTools } from '../../src/agent/tools/toolbox.ts';
import { Workspace } from '../../src/agent/tools/workspace.ts';
import { isRunning } from '../../src/util/processes.ts';
import { eventually } from '../support/machine.ts';

const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tools-')));
afterAll(() => fs.rmSync(base, { recursive: true }));

function project(files: Record<string, string | Buffer> = {}, timeoutMs = 120_000) {
  const parent = fs.mkdtempSync(join(base, 'p'));
  const at = (path: string) => join(parent, 'app', path);
  for (const [path, content] of Object.entries({ '.keep': '', ...files })) {
    fs.mkdirSync(join(at(path), '..'), { recursive: true });
    fs.writeFileSync(at(path), content);
  }
  const shell = new Shell(at('.'), { PATH: process.env.PATH }, timeoutMs);
  const tools = sixTools(new Workspace(at('.')), shell);
  const prepare = (name: string, input: object) =>
    tools.find(({ definition }) => definition.name === name).prepare(input);
  const run = (action, signal = new AbortController().signal) => action.run(signal, () => undefined);
  const use = async (name: string, input: object, signal?: AbortSignal): Promise<string> =>
    (await run(await prepare(name, input), signal)).content;
  return { at, shell, tools, prepare, run, use, bytes: (path: string) => fs.readFileSync(at(path)) };
}

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');

describe('the workspace lock', () => {
  test('no file tool leaves the folder, by a path or by a link', async () => {
    const { at, use, bytes } = project({
      '../out/key': 'secret',
      '../app-2/key': 'secret',
      'real.txt': 'inside',
    });
    fs.symlinkSync('../out', at('folder-link'));
    fs.symlinkSync(at('../out/key'), at('file-link'));
    fs.symlinkSync('../out/new', at('dangling'));
    fs.symlinkSync('real.txt', at('inner-link'));
    const ways = ['../out/key', at('../out/key'), '../app-2/key', 'folder-link/key', 'file-link', 'dangling'];
    for (const path of [...ways, 'folder-link', 'folder-link/a/b', '..']) {
      for (const [name, input] of Object.entries({
        list_dir: {},
        read_file: {},
        search: { pattern: '.' },
        write_file: { content: 'x' },
        edit_file: { old_string: 'secret', new_string: 'x' },
      }))
        await expect(use(name, { path, ...input })).rejects.toThrow(/is refused/);
    }
    expect(await use('search', { pattern: 'secret' })).toBe('Nothing matches.');
    expect(await use('read_file', { path: 'inner-link' })).toBe('1\tinside');
    expect(await use('read_file', { path: at('real.txt') })).toBe('1\tinside');

    fs.linkSync(at('../out/key'), at('hard-link'));
    await use('write_file', { path: 'hard-link', content: 'x' });
    expect([fs.readdirSync(at('../out')), String(bytes('../out/key'))]).toEqual([['key'], 'secret']);
  });

  test('an approval names the real file, and holds only for the file that it showed', async () => {
    const { at, prepare, run, bytes } = project({ 'a.txt': 'one', '../out/key': '', 'sub/x': '' });
    fs.symlinkSync('a.txt', at('notes.md'));
    const edit = await prepare('edit_file', { path: 'notes.md', old_string: 'one', new_string: 'two' });
    expect(edit.subject).toBe('edit a.txt');
    fs.writeFileSync(at('a.txt'), 'one, and the user’s own work');
    await expect(run(edit)).rejects.toThrow(/changed meanwhile/);
    expect(String(bytes('a.txt'))).toContain('own work');

    const write = await prepare('write_file', { path: 'sub/new', content: 'x' });
    fs.rmSync(at('sub'), { recursive: true });
    fs.symlinkSync('../out', at('sub'));
    await expect(run(write)).rejects.toThrow(/is refused/);
  });
});

test('there are six tools, and list_dir puts folders first', async () => {
  const { tools, use } = project({ 'a.txt': '', 'z/deep.txt': '' });
  expect(tools.map(({ definition }) => definition.name).join(' ')).toBe(
    'list_dir read_file search write_file edit_file run_command',
  );
  expect(await use('list_dir', {})).toBe('z/\n.keep\na.txt');
  await expect(use('list_dir', { folder: 'z' })).rejects.toThrow(/not valid/);
});

test('read_file numbers lines, reads in windows, and refuses what is not text', async () => {
  const long = Array.from({ length: 2500 }, (_, index) => `line ${index + 1}\r\n`).join('');
  const { at, use } = project({
    long,
    wide: 'x'.repeat(9000),
    utf16: utf16('é\r\n'),
    image: Buffer.from([1, 0]),
  });
  const first = (await use('read_file', { path: 'long', limit: 9999 })).split('\n');
  expect(first.slice(1999)).toEqual([
    '2000\tline 2000',
    '[The file has 2500 lines. Go on with offset 2001.]',
  ]);
  expect(await use('read_file', { path: 'long', offset: 2499 })).toBe('2499\tline 2499\n2500\tline 2500');
  expect(await use('read_file', { path: 'wide' })).toMatch(/^1\tx{1999}… \[cut: the line has 9000/);
  expect(await use('read_file', { path: 'utf16' })).toBe('1\té');
  execFileSync('mkfifo', [at('pipe')]);
  for (const [path, why] of Object.entries({
    image: 'binary',
    pipe: 'not a regular',
    '.': 'folder',
    no: 'not exist',
  }))
    await expect(use('read_file', { path })).rejects.toThrow(why);
});

test('search skips what it should, stops at 200, and survives a bad pattern', async () => {
  const skipped = ['node_modules', '.git', 'dist', 'src/build', '.next', '__pycache__', '.venv'];
  const { use } = project({
    ...Object.fromEntries(skipped.map((folder) => [`${folder}/a.js`, 'needle'])),
    ...{ binary: 'needle\0', big: `needle${' '.repeat(1024 * 1024)}`, 'src/a.js': 'hay\r\nneedle\r\n' },
    ...{ 'b.txt': utf16('Needle'), many: 'straw\n'.repeat(300), slow: `${'a'.repeat(60)}!` },
  });
  expect(await use('search', { pattern: 'needle$' })).toBe('src/a.js:2:needle');
  expect(await use('search', { pattern: 'needle', ignore_case: true, glob: '*.txt' })).toBe('b.txt:1:Needle');
  expect((await use('search', { pattern: 'straw' })).split('\n').slice(199)).toEqual([
    'many:200:straw',
    '[There are more. Narrow the search.]',
  ]);
  await expect(use('search', { pattern: '(' })).rejects.toThrow(/Invalid regular expression/);
  await expect(use('search', { pattern: '^(a+)+$' })).rejects.toThrow(/takes too long/);
});

test('write_file makes folders, and keeps a file’s mode', async () => {
  const { at, use, prepare, bytes } = project({ 'run.sh': 'old' });
  await use('write_file', { path: 'a/b/c.txt', content: 'new' });
  expect(String(bytes('a/b/c.txt'))).toBe('new');
  fs.chmodSync(at('run.sh'), 0o755);
  await use('write_file', { path: 'run.sh', content: 'new' });
  expect(fs.statSync(at('run.sh')).mode & 0o777).toBe(0o755);
  const { subject, preview } = await prepare('write_file', { path: 'run.sh', content: 'x\n'.repeat(40) });
  expect([subject, preview.at(-1).text]).toEqual(['overwrite run.sh', '… 10 more lines']);
});

test('edit_file replaces one snippet, and changes no other byte', async () => {
  const forms = [
    (text: string) => Buffer.from(text),
    (text: string) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`),
    (text: string) => utf16(text.replaceAll('\n', '\r\n')),
    (text: string) => utf16(text).swap16(),
  ];
  for (const form of forms) {
    const { use, bytes } = project({ a: form('é\nf(1)\ntwo\nend\n') });
    await use('edit_file', { path: 'a', old_string: '\nf(1)\ntwo', new_string: '\n$& $1\nnew\ntwo' });
    expect(bytes('a')).toEqual(form('é\n$& $1\nnew\ntwo\nend\n'));
  }
  const { use } = project({ a: 'aaa b', latin: Buffer.from('café b', 'latin1') });
  const edit = (path: string, old_string: string) => use('edit_file', { path, old_string, new_string: 'x' });
  await expect(edit('a', 'aa')).rejects.toThrow(/more than once/);
  await expect(edit('a', 'c')).rejects.toThrow(/not in the file/);
  await expect(edit('a', '')).rejects.toThrow(/not valid/);
  await expect(edit('latin', 'b')).rejects.toThrow(/would damage/);
});

describe('run_command', () => {
  test('gives both streams and the status, and caps the output', async () => {
    const { use } = project();
    expect(await use('run_command', { command: 'cat; ls -A >&2; exit 3' })).toBe('.keep\n[exit 3]');
    const flood = await use('run_command', { command: 'seq 500000' });
    expect(flood).toMatch(/^1\n2\n[^]*characters left out[^]*\n500000\n\[exit 0]$/);
    expect(flood.length).toBeLessThanOrEqual(30_000);
  });

  test('is stopped at its limit', async () => {
    expect(await project({}, 100).use('run_command', { command: 'sleep 600' })).toBe(
      '[stopped after 0.1 seconds]',
    );
  });

  test('a stop ends children that ignore signals, have a group of their own, or were left behind', async () => {
    const { at, use, bytes } = project();
    const stop = new AbortController();
    const child = (name: string) => `sh -c 'trap "" TERM INT; echo $$ >${name}; exec sleep 601'`;
    expect(await use('run_command', { command: `${child('left')} &` }, stop.signal)).toBe('[exit 0]');
    const running = use('run_command', { command: `timeout 600 ${child('own')}; true` }, stop.signal);
    const alive = () =>
      ['left', 'own'].filter((name) => fs.existsSync(at(name)) && isRunning(Number(bytes(name)), 'sleep'));
    await eventually(() => alive().length === 2);
    stop.abort();
    expect(await running).toBe('[stopped]');
    await eventually(() => alive().length === 0, 20);
  });
});
