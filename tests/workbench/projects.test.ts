import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { ensureProject } from '../../src/client/open-project.ts';
import {
  importProjectState,
  listProjects,
  removeProjectState,
  renameProjectState,
} from '../../src/client/projects.ts';
import { Session } from '../../src/client/session.ts';
import { loadConfigOf } from '../../src/config/load-config.ts';
import { readStages, resolveReferences } from '../../src/sandbox/docker/stages.ts';
import { imageOfTarget } from '../../src/workbench/target-image.ts';
import { useMachine } from '../input/machine.ts';
import { startGitHubStandIn } from '../support/github-stand-in.ts';
import { git } from '../support/machine.ts';

const machine = useMachine();

function newSession(variables = {}) {
  const env = {
    HOME: machine.path(),
    PATH: process.env.PATH,
    DAEDALUS_CONFIG_DIR: machine.path('config'),
    DAEDALUS_DATA_DIR: machine.path('data'),
    ...variables,
  };
  return new Session(loadConfigOf(machine.path('daedalus'), { env }), env, () => undefined);
}

test('a name with a folder, a folder, and a bare name are registered once; slips and unsafe folders never', async () => {
  const session = newSession();
  for (const name of ['shop', 'my blog', 'here']) machine.write(`${name}/a.txt`, 'a');
  const open = (name: string, dir?: string, more = {}) =>
    ensureProject(session, { name, dir, cwd: machine.path('here'), ...more });
  expect(await open('shop', '../shop', { target: 'godot' })).toBe('shop');
  expect([await open('shop'), await open('../shop'), await open('~/my blog')]).toEqual([
    'shop',
    'shop',
    'my-blog',
  ]);
  await expect(open('shop', '.')).rejects.toThrow('shop is registered with');
  await expect(open('shpo')).rejects.toThrow('Did you mean shop?');
  await expect(open('other', 'missing')).rejects.toThrow('There is no folder');
  await expect(open('other', '~')).rejects.toThrow('holds your home folder');
  await expect(open('other', undefined, { confirm: async () => false })).rejects.toThrow(
    'Nothing was registered',
  );
  await open('other');
  expect(
    listProjects(session).map(({ name, folder, target, state }) => [name, folder, target, state]),
  ).toEqual([
    ['shop', machine.path('shop'), 'godot', 'stopped'],
    ['my-blog', machine.path('my blog'), 'dev', 'stopped'],
    ['other', machine.path('here'), 'dev', 'stopped'],
  ]);
});

test('a private repo’s URL is cloned with the forge’s token, which stays out of the clone', async () => {
  const github = await startGitHubStandIn({ token: 'dummy-token-1', reposDir: machine.path('forge') });
  try {
    machine.repo('source');
    git(machine.path(), 'clone', '-q', '--bare', 'source', 'forge/acme/shop.git');
    const session = newSession({ GITHUB_TOKEN: 'dummy-token-1', GITHUB_API_URL: github.apiUrl });
    for (const name of [github.cloneUrl('acme', 'shop'), 'acme/shop'])
      expect(await ensureProject(session, { name })).toBe('shop');
    expect(listProjects(session)).toMatchObject([{ folder: machine.path('data/clones/shop') }]);
    expect(existsSync(machine.path('data/clones/shop/src/a.txt'))).toBe(true);
    expect(readFileSync(machine.path('data/clones/shop/.git/config'), 'utf8')).not.toMatch(
      /dummy|Authorization/,
    );
    await expect(ensureProject(session, { name: 'acme/none' })).rejects.toThrow('Could not clone');
    expect(listProjects(session)).toHaveLength(1);
  } finally {
    await github.close();
  }
});

test('sessions and the home are imported once, and follow a rename and a removal', async () => {
  const session = newSession();
  machine.write('config/repos.yaml', 'Shop: {path: /srv/shop}\nstore: {path: /srv/shop}\n');
  machine.write('old/Shop/.claude-config/login', 'mine');
  const sessions = Array.from({ length: 60 }, (_, n) => ({
    id: `${n}`,
    started: new Date(2025, 0, n + 1).toJSON(),
    duration: 10,
  }));
  const imported = {
    created: '2024-01-01T02:00:00+02:00',
    lastUsed: '2025-06-01T00:00:00Z',
    sessions,
    home: machine.path('old/Shop'),
  };
  for (const _ of [1, 2]) await importProjectState(session, 'Shop', imported);
  await renameProjectState(session, 'Shop', 'store');
  expect(listProjects(session)).toMatchObject([
    { sessions: 0, last_used: null },
    {
      sessions: 60,
      seconds: 600,
      created: '2024-01-01T00:00:00.000Z',
      last_used: '2025-06-01T00:00:00.000Z',
    },
  ]);
  expect(readFileSync(machine.path('data/projects/store/home/.claude-config/login'), 'utf8')).toBe('mine');
  expect([await removeProjectState(session, 'store'), await removeProjectState(session, '..')]).toEqual([
    true,
    false,
  ]);
  expect(existsSync(machine.path('data/projects/store'))).toBe(false);
});

test('a target is a shipped stage, the user’s own however the file was saved, or an image', async () => {
  const text = 'ARG V=1\n\n# Rust\nfrom Utils as Rust \nCOPY --from=dev /a /a\nFROM dev AS dev\nRUN true\n';
  machine.write('config/images/Dockerfile', Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'));
  machine.write('config/config.json', '{"image-prefix": "custom/claude-runner"}');
  const { config } = newSession();
  const stages = readStages(config.configDir);
  expect([...stages.keys()]).toEqual([
    'base',
    'utils',
    'dev',
    'godot',
    'copilot-base',
    'copilot-dev',
    'rust',
  ]);
  expect(await resolveReferences(stages.get('rust'), async (name) => `<${name}>`)).toBe(
    'ARG V=1\nfrom <utils> as Rust \nCOPY --from=<dev> /a /a\n',
  );
  expect(stages.get('dev').earlier.get('dev').text).toContain('golang-go');
  expect(
    ['RUST', 'copilot-dev', 'golang:1.24'].map((target) => (imageOfTarget(config, target) as { name }).name),
  ).toEqual(['custom/claude-runner:rust', 'custom/copilot-runner:copilot-dev', 'golang:1.24']);
  expect(() => imageOfTarget(config, 'godo')).toThrow('Did you mean godot?');
  expect(() => imageOfTarget(config, './Dockerfile')).toThrow('The agent could edit');
});
