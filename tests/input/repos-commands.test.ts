import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { getAgent } from '../../src/client/agents.ts';
import { readProjectOverview } from '../../src/client/project-overview.ts';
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
import { getSkill, listSkills } from '../../src/client/skills.ts';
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

test('an import keeps progress, replaces none, and writes through no link', async () => {
  const progress = { progressPct: 40, vision: 'Find any invoice', projectVersion: '0.2.0' };
  const all = ['fresh', 'newer', 'linked', 'gone'];
  const projects = Object.fromEntries(all.map((name) => [name, { directory: path(name), ...progress }]));
  for (const folder of ['fresh', 'linked', 'elsewhere']) write(`${folder}/a`, 'a');
  write('newer/.daedalus/progress.json', '{"progressPct": 90}');
  symlinkSync(path('elsewhere'), path('linked/.daedalus'));

  const report = await importRepos(session(), write('old/projects.json', JSON.stringify({ projects })));

  expect(readProjectOverview(path('fresh')).progress).toEqual(progress);
  expect(readProjectOverview(path('newer')).progress).toEqual({ progressPct: 90 });
  expect([readdirSync(path('elsewhere')), existsSync(path('gone'))]).toEqual([['a'], false]);
  expect(report.projects.map(({ notes }) => /Left out/.test(notes.join()))).toEqual([
    false,
    false,
    true,
    true,
  ]);
});

test('an import brings personas and skills, so that a project’s reviewer is not the built-in one', async () => {
  const file = write('old/projects.json', '{"projects": {}}');
  write('old/personas/reviewer.json', '{"baseRunner": "copilot"}');
  for (const name of ['reviewer', 'mine']) write(`old/personas/${name}.md`, 'Theirs.');
  write('data/daedalus/personas/mine.json', '{}');
  for (const name of ['commit', 'deploy', 'leak']) write(`old/skills/${name}/SKILL.md`, 'Theirs.');
  write('old/skills/deploy/run.sh', 'ship');
  symlinkSync(file, path('old/skills/leak/key'));
  const results = async () =>
    (await importRepos(session(), file)).shared.map(({ name, result }) => `${name} ${result}`).join(', ');

  expect(await results()).toBe('mine kept, reviewer added, commit kept, deploy added, leak skipped');
  expect(await results()).toBe('mine kept, reviewer known, commit kept, deploy known, leak skipped');
  expect(await getAgent(session(), 'reviewer')).toMatchObject({ runner: 'copilot', prompt: 'Theirs.' });
  expect((await getAgent(session(), 'mine')).prompt).toBe('');
  expect(listSkills(session()).map(({ name }) => name)).toEqual(['commit', 'deploy', 'review']);
  expect(getSkill(session(), 'commit').content).not.toBe('Theirs.');
  expect(readFileSync(path('data/daedalus/skills/deploy/run.sh'), 'utf8')).toBe('ship');
});

test('a folder of Daedalus itself never becomes an imported home', async () => {
  write('data/daedalus/secrets/run.json', '{}');
  write('data/daedalus/projects.json', JSON.stringify({ projects: { secrets: { directory: path() } } }));
  await importRepos(session());
  expect([names(), existsSync(path(state('secrets/home')))]).toEqual([['secrets'], false]);
});
