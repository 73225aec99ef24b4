import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { formatProgramme } from '../../src/cli/format-programme.ts';
import { showProgramme } from '../../src/client/foreman-status.ts';
import { previewCascade } from '../../src/client/foreman.ts';
import * as programmes from '../../src/client/programmes.ts';
import { removeRepos, renameRepo } from '../../src/client/repos.ts';
import { Session } from '../../src/client/session.ts';
import { writeFiles } from '../support/machine.ts';

const home = mkdtempSync(join(tmpdir(), 'programmes-'));
const names = ['lib', 'left', 'right', 'app'];
writeFiles(home, {
  'config/repos.yaml': names.map((name) => `${name}:\n  path: ${join(home, name)}\n`).join(''),
  'lib/.daedalus/progress.json': '{"progressPct": 80}',
  'left/ROADMAP.md': '## Current Sprint\n### Sprint 2: Cart (v1.0.0)\n| 1 | Add | Done |\n| 2 | Pay | |\n',
  'app/.daedalus/roadmap/gameplan.json': JSON.stringify({
    activePhase: { id: 'P1', title: 'Launch', tasks: [{ id: 'T1', title: 'Ship' }] },
  }),
});
const env = { HOME: home, DAEDALUS_CONFIG_DIR: join(home, 'config'), DAEDALUS_DATA_DIR: join(home, 'data') };
const session = Session.open({ env });
const fileOf = (name: string) => join(home, 'data/programmes', `${name}.json`);
const add = (upstream: string, downstream: string, strategy?: string) =>
  programmes.addDependency(session, 'shop', { upstream, downstream, strategy });
afterAll(() => rmSync(home, { recursive: true }));

test('a programme is built up, refuses what is wrong, and is drawn with each project’s state', async () => {
  await programmes.createProgramme(session, 'shop');
  await programmes.addProjects(session, 'shop', names);
  await Promise.all([add('lib', 'left'), add('left', 'app', 'manual')]);
  await add('lib', 'right', 'Auto');
  await add('right', 'app');
  const saved = readFileSync(fileOf('shop'), 'utf8');

  await expect(add('app', 'lib')).rejects.toThrow('a cycle: lib → left → app → lib');
  await expect(add('app', 'app')).rejects.toThrow('a cycle: app → app');
  await expect(add('lib', 'left')).rejects.toThrow('left depends on lib already');
  await expect(add('lib', 'web')).rejects.toThrow('web is not in the programme');
  await expect(add('lib', 'app', 'always')).rejects.toThrow('one of auto, notify, manual');
  await expect(programmes.addProjects(session, 'shop', ['ap'])).rejects.toThrow('not registered');
  await expect(programmes.createProgramme(session, 'Shop')).rejects.toThrow('shop is already');
  await expect(programmes.createProgramme(session, '../shop')).rejects.toThrow('A name starts');
  await expect(programmes.removeProgramme(session, '../../config/repos')).rejects.toThrow('no programme');
  expect(readFileSync(fileOf('shop'), 'utf8')).toBe(saved);

  expect((await previewCascade(session, 'shop')).map(({ action }) => action)).toEqual([
    'notify',
    'propagate',
    'skip',
    'notify',
  ]);
  expect(
    formatProgramme(await showProgramme(session, 'shop'))
      .replace(/(?<=\w|]|%|\)) {2,}/g, ' | ')
      .split('\n')
      .slice(2),
  ).toEqual([
    'lib | idle | 80%',
    '├─ left [notify] | idle | 50% | 2: Cart (1/2)',
    '│  └─ app [manual] ↓',
    '└─ right [auto] | idle | 0%',
    '   └─ app [notify] | idle | 0% | Launch (0/1)',
    '4 projects, 33% done on average, 0 not at rest. Foreman: idle.',
  ]);
  expect((await programmes.removeProjects(session, 'shop', ['left'])).deps).toHaveLength(2);
  await renameRepo(session, 'right', 'east');
  expect(programmes.getProgramme(session, 'shop').deps).toMatchObject([
    { downstream: 'east' },
    { upstream: 'east' },
  ]);
  await programmes.removeProgramme(session, 'shop');
  expect(programmes.listProgrammes(session)).toEqual([]);
});

test('files of other tools and editors open, keep their other keys, and a broken one hides no other', async () => {
  const old = {
    name: 'old',
    owner: 'ops',
    projects: ['lib', 'app'],
    deps: [{ upstream: 'lib', downstream: 'app' }],
  };
  writeFileSync(
    fileOf('old'),
    Buffer.from(`\ufeff${JSON.stringify(old, null, 2).replaceAll('\n', '\r\n')}`, 'utf16le'),
  );
  writeFileSync(fileOf('bare'), '{"name": "bare", "projects": null}');
  writeFileSync(fileOf('broken'), '{"projects": [');

  expect(await programmes.addProjects(session, 'old', ['left'])).toMatchObject({
    owner: 'ops',
    deps: [{ strategy: 'notify' }],
  });
  const errors = [];
  expect(
    programmes.listProgrammes(session, (error) => errors.push(error.message)).map(({ name }) => name),
  ).toEqual(['bare', 'old']);
  expect(errors).toEqual([expect.stringContaining('broken.json')]);
});

test('a repo that is removed leaves every programme, and its dependencies go with it', async () => {
  await programmes.createProgramme(session, 'pair', { projects: ['left', 'app'] });
  await removeRepos(session, ['app']);
  expect(programmes.getProgramme(session, 'old')).toMatchObject({ projects: ['lib', 'left'], deps: [] });
  expect(programmes.getProgramme(session, 'pair').projects).toEqual(['left']);
});
