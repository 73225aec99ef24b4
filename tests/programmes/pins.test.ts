import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Mirror } from '../../src/git/mirror.ts';
import { redirects } from '../../src/git/upstream-urls.ts';
import { movePins, readUses } from '../../src/steps/upstream-pins.ts';
import { git, writeFiles } from '../support/machine.ts';

const URL = 'https://git.example.invalid/acme/maths.git';
const home = mkdtempSync(join(tmpdir(), 'pins-'));
afterAll(() => rmSync(home, { recursive: true }));

function commit(repo: string, files: Record<string, string>) {
  writeFiles(join(home, repo), files);
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'Change'],
  ])
    git(join(home, repo), ...args);
  return git(join(home, repo), 'rev-parse', 'HEAD');
}

const [old, changed, later] = ['1', '2', '3'].map((text) => commit('maths', { file: text }));
const mirrorOf = (repo: string) => new Mirror(join(home, repo, '.git'));
let count = 0;

async function consumer(files: Record<string, string>, more = {}) {
  const repo = `consumer${count++}`;
  const head = commit(repo, files);
  git(join(home, repo), 'config', 'user.name', 'Test');
  git(join(home, repo), 'config', 'user.email', 'test@example.invalid');
  const upstream = {
    name: 'maths',
    repo: { url: URL },
    base: 'main',
    before: old,
    commit: changed,
    direct: true,
    ...more,
  };
  const input = { intent: { ref: 'test' }, settings: {}, options: { upstreams: [upstream] } };
  const site = {
    run: 'run',
    mirror: mirrorOf(repo),
    context: { input, submodules: [] },
    host: { mirrors: { of: () => mirrorOf('maths') } },
  };
  const moved = await movePins(site, 'pins', head);
  return { hasMoved: moved !== head, ...(await readUses(site, moved))[0] };
}

const npm = (spec: string) => ({ 'package.json': JSON.stringify({ dependencies: { maths: spec } }) });

test('whole commit ids are moved forward, and never back', async () => {
  const cargo = `[package]\nname = "a"\n[dependencies]\nmaths = { git = "${URL}", rev = "${old}" }\n`;
  expect(
    await consumer({ 'Cargo.toml': cargo, 'Cargo.lock': `source = "git+${URL}?rev=${old}#${old}"\n` }),
  ).toMatchObject({ pinned: ['Cargo.toml', 'Cargo.lock'], stale: [] });
  expect(await consumer({ 'requirements.txt': `maths @ git+${URL}@${old}\r\n` })).toMatchObject({
    pinned: ['requirements.txt'],
  });
  expect(await consumer(npm(`git+${URL}#${later}`))).toMatchObject({
    hasMoved: false,
    pinned: ['package.json'],
  });
  expect(await consumer(npm(`git+${URL}#${'a'.repeat(40)}`))).toMatchObject({
    hasMoved: false,
    stale: ['package.json'],
  });
});

test('the proof tells a pin that cannot have the change from one that follows it', async () => {
  const go = (id: string) => ({
    'go.mod': `module a\nrequire git.example.invalid/acme/maths v0.0.0-20240101000000-${id.slice(0, 12)}\n`,
  });
  expect(await consumer(go(old))).toMatchObject({ stale: ['go.mod'] });
  expect(await consumer(go(changed))).toMatchObject({ pinned: ['go.mod'], stale: [] });
  expect(await consumer(npm(`git+${URL}#v1.2.0`))).toMatchObject({ stale: ['package.json'] });
  expect(await consumer(npm(`git+${URL}#main`))).toMatchObject({ floating: ['package.json'], stale: [] });
  expect(await consumer(npm(`git+${URL.replace('maths', 'maths-extra')}#v1.2.0`))).toMatchObject({
    pinned: [],
    floating: [],
    stale: [],
  });
  expect(await consumer({ ...npm(`git+${URL}#${old}`), 'build.sh': old }, { replaces: old })).toMatchObject({
    stale: ['build.sh'],
  });
});

test('a branch other than the base, or a tag with no number, does not have the change', async () => {
  const cargo = (branch: string) => ({
    'Cargo.toml': `[package]\nname = "a"\n[dependencies]\nmaths = { git = "${URL}", branch = "${branch}" }\n`,
  });
  const pip = (ending: string) => ({ 'requirements.txt': `git+${URL}${ending}\n` });
  for (const files of [
    npm(`git+${URL}#develop`),
    npm(`git+${URL}#v2`),
    cargo('next'),
    pip('@stable#egg=maths'),
  ])
    expect(await consumer(files)).toMatchObject({ floating: [], stale: Object.keys(files) });
  for (const files of [npm(`git+${URL}`), cargo('main'), pip('@main#egg=maths'), pip('#egg=maths')])
    expect(await consumer(files)).toMatchObject({ floating: Object.keys(files), stale: [] });
});

test('git is led to the checkout for each spelling of the URL, and for no other repo', () => {
  const file = join(home, 'settings');
  writeFileSync(
    file,
    redirects([
      { url: URL, folder: '/up/maths' },
      { url: URL.replace('maths', 'maths2'), folder: '/up/two' },
    ]),
  );
  const lead = (url: string) => git(home, '-c', `include.path=${file}`, 'ls-remote', '--get-url', url);
  const spellings = [
    URL,
    URL.slice(0, -4),
    'git@git.example.invalid:acme/maths.git',
    'ssh://git@git.example.invalid/acme/maths.git',
  ];
  expect(new Set(spellings.map(lead))).toEqual(new Set(['file:///up/maths/']));
  expect(lead(URL.replace('maths', 'maths2'))).toBe('file:///up/two/');
  expect(lead(URL.replace('maths', 'maths-extra'))).toBe(URL.replace('maths', 'maths-extra'));
});
