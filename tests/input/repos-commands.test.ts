import { existsSync, readFileSync, rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { listProjects } from '../../src/client/projects.ts';
import { importRepos } from '../../src/client/repos-import.ts';
import {
  addRepo,
  changeRepo,
  findMissingRepos,
  getRepo,
  removeRepos,
  renameRepo,
} from '../../src/client/repos.ts';
import { Session } from '../../src/client/session.ts';
import { refusal, useMachine } from './machine.ts';

const { path, write, config } = useMachine();
const session = () => new Session(config(), {}, () => undefined);
const names = () => listProjects(session()).map(({ name }) => name);
const state = (rest) => `data/daedalus/projects/${rest}`;

test('a project is added, moved, renamed and removed, and its own folder stays', async () => {
  const [first, second] = [write('code/one/a', 'a'), write('code/two/a', 'a')];
  const cwd = path('code');
  await addRepo(session(), 'app', 'one', { cwd, set: { target: 'godot' } });
  const { fields } = await changeRepo(session(), 'app', { cwd, set: { path: './two' } });
  expect(fields).toEqual({ path: path('code/two'), target: 'godot' });
  write(state('app/home/login'), 'mine');

  await renameRepo(session(), 'app', 'game');
  expect(listProjects(session())).toMatchObject([
    { name: 'game', state: 'stopped', target: 'godot', last_used: null },
  ]);
  expect(readFileSync(path(state('game/home/login')), 'utf8')).toBe('mine');

  await removeRepos(session(), ['game', 'game']);
  expect([names(), existsSync(path(state('game'))), existsSync(first), existsSync(second)]).toEqual([
    [],
    false,
    true,
    true,
  ]);
});

test('what is refused changes nothing', async () => {
  write('config/daedalus/repos.yaml', 'app: o/app\nbusy: o/busy\n');
  write(state('app/home/login'), 'mine');
  write(state('old/home/login'), 'another');
  write(state('busy/live.json'), '{"id": "x", "pid": 0}');
  for (const [action, message] of [
    [() => removeRepos(session(), ['app', 'bsuy']), 'Did you mean busy?'],
    [() => removeRepos(session(), ['app', 'busy']), 'open session'],
    [() => renameRepo(session(), 'busy', 'idle'), 'open session'],
    [() => renameRepo(session(), 'app', 'busy'), 'already registered'],
    [() => renameRepo(session(), 'app', 'old'), 'an earlier old'],
    [() => addRepo(session(), 'new', '~/nowhere'), 'no folder'],
  ]) {
    expect(await refusal(action)).toContain(message);
  }
  expect([names(), existsSync(path(state('app/home/login')))]).toEqual([['app', 'busy'], true]);
});

test('a credential in a URL is kept, and never reported', async () => {
  const added = await addRepo(session(), 'app', 'https://me:hunter2@git.test/o/app.git');
  expect(JSON.stringify([added, getRepo(session(), 'app'), listProjects(session())])).not.toContain(
    'hunter2',
  );
  expect(readFileSync(added.file, 'utf8')).toContain('hunter2');
});

test('only an entry with no URL and no folder is pruned', () => {
  write(
    'config/daedalus/repos.yaml',
    'here: ~/config\ngone: ~/gone\nremote: o/r\nboth: { url: o/b, path: ~/gone }\n',
  );
  expect(findMissingRepos(session())).toEqual([{ name: 'gone', folder: path('gone') }]);
});

test('a projects.json is imported with its flags, sessions and homes, once', async () => {
  const directory = path('code');
  const visit = {
    id: '1',
    started: '2026-01-02T10:00:00+01:00',
    ended: '2026-01-02T10:01:00+01:00',
    duration: 60,
  };
  const projects = {
    app: {
      directory,
      target: 'godot',
      created: '2026-01-01T00:00:00Z',
      sessions: [visit],
      defaultFlags: { 'no-tmux': 'true', runner: 'critic', colour: 'red' },
    },
    plain: { directory, target: '', lastUsed: '', sessions: null, defaultFlags: null },
    taken: { directory },
    '../up': { directory },
    broken: { directory: 'relative' },
  };
  write('code/a', 'a');
  write('config/daedalus/repos.yaml', '# mine\ntaken: o/taken\n');
  write('data/daedalus/.cache/projects.json', JSON.stringify({ version: 3, projects }));
  write('data/daedalus/.cache/app/.claude-config/login', 'mine');

  const results = async () =>
    (await importRepos(session())).projects.map(({ result, notes }) => [result, ...notes].join(' '));
  expect(await results()).toEqual([
    'added Left out: colour=red.',
    'added',
    expect.stringMatching(/^skipped taken is already/),
    expect.stringMatching(/^skipped A name/),
    expect.stringMatching(/^skipped directory/),
  ]);
  expect(getRepo(session(), 'app').fields).toEqual({
    path: directory,
    target: 'godot',
    no_tmux: 'true',
    persona: 'critic',
  });
  expect((await results()).slice(0, 2)).toEqual(['known', 'known']);
  expect(listProjects(session())[1]).toMatchObject({
    name: 'app',
    sessions: 1,
    seconds: 60,
    last_used: '2026-01-02T09:01:00.000Z',
  });
  expect(readFileSync(path(state('app/home/.claude-config/login')), 'utf8')).toBe('mine');

  rmSync(path('data/daedalus/.cache'), { recursive: true });
  expect(await refusal(() => importRepos(session()))).toContain('Give the path');
  expect(await refusal(() => importRepos(session(), write('other.json', '[]')))).toContain('no "projects"');
});

test('a folder of Daedalus itself never becomes an imported home', async () => {
  write('data/daedalus/secrets/run.json', '{}');
  write('data/daedalus/projects.json', JSON.stringify({ projects: { secrets: { directory: path() } } }));
  await importRepos(session());
  expect([names(), existsSync(path(state('secrets/home')))]).toEqual([['secrets'], false]);
});
