import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import which from 'which';

const home = realpathSync(mkdtempSync(join(tmpdir(), 'shells-')));
const installed = join(process.env.TEST_INSTALL_DIR, 'node_modules');
const env = {
  HOME: home,
  PATH: `${installed}/.bin:${process.env.PATH}`,
  LANG: 'C.UTF-8',
  DAEDALUS_REPOS_FILE: join(home, 'repos.yaml'),
};
const run = (program, args, options = {}) =>
  execa(program, args, { env, extendEnv: false, cwd: home, reject: false, stdin: 'ignore', ...options });
const daedalus = (...args) => run('daedalus', args);
const tmux = (...args) => run('tmux', ['-S', join(home, 'tmux'), '-f', '/dev/null', ...args]);
/** CI may skip none. */
const testWith = (...programs) =>
  process.env.CI || programs.every((program) => which.sync(program, { nothrow: true })) ? test : test.skip;

async function screenWith(session, text) {
  let screen = '';
  for (const deadline = Date.now() + 30_000; Date.now() < deadline && !screen.includes(text);) {
    await sleep(50);
    screen = (await tmux('capture-pane', '-p', '-t', session)).stdout;
  }
  expect(screen).toContain(text);
}

beforeAll(() => {
  mkdirSync(join(home, 'folder'));
  writeFileSync(join(home, 'notes.md'), '');
  writeFileSync(env.DAEDALUS_REPOS_FILE, '# mine\nzebra: o/z\n"zeb$(touch hit)": o/h\n');
});
afterAll(async () => {
  await tmux('kill-server');
  // The shells save their history as they end.
  await rm(home, { recursive: true, maxRetries: 10 });
});

const SHELLS = {
  bash: ['bash --norc', 'eval "$(daedalus completion bash)"'],
  zsh: ['zsh -f', 'autoload compinit; compinit -u; eval "$(daedalus completion zsh)"'],
  fish: ['fish --no-config', 'set fish_autosuggestion_enabled 0; daedalus completion fish | source'],
};
const COMPLETIONS = [
  ['aban', 'don'],
  ['repos ren', 'ame'],
  ['--json run --approve-d', 'iff'],
  ['cost --by ro', 'le'],
  ['cost --by=ro', 'le'],
  ['completion fi', 'sh'],
  ['run --ticket not', 'es.md'],
  ['repos add new fol', 'der/'],
  ['ze', 'bra'],
  ['--target godot ze', 'bra'],
  ['--runner cop', 'ilot'],
  ['runners show nat', 'ive'],
  ['run --repo ze', 'bra'],
  ['remove other ze', 'bra'],
  ['repos set --set a=b ze', 'bra'],
  ['config zebra --uns', 'et'],
];

for (const [shell, [start, load]] of Object.entries(SHELLS)) {
  testWith(shell, 'tmux')(`Tab completes in ${shell}`, async () => {
    await tmux('new-session', '-d', '-s', shell, '-x', '150', '-y', '50', start);
    await tmux('send-keys', '-t', shell, `${load}; echo rea''dy`, 'Enter');
    await screenWith(shell, 'ready');
    for (const [typed, rest] of COMPLETIONS) {
      await tmux('send-keys', '-t', shell, 'C-u', `daedalus ${typed}`, 'Tab');
      await screenWith(shell, `daedalus ${typed}${rest}`);
    }
  });
}

testWith('man', 'groff')('the package’s man page renders with no warning', async () => {
  const { man } = JSON.parse(readFileSync(join(installed, 'daedalus/package.json'), 'utf8'));
  const { stdout, stderr } = await run('man', ['--warnings', '-l', join(installed, 'daedalus', man)]);
  expect(stderr).toBe('');
  expect(stdout).toMatch(/daedalus repos prune\s+remove those whose folder is gone[^]*?--force/);
});

testWith('tmux')('the registry is edited by the short forms, and nothing is removed unasked', async () => {
  const before = readFileSync(env.DAEDALUS_REPOS_FILE, 'utf8');
  await Promise.all(['one', 'two', 'three'].map((name) => daedalus('repos', 'add', name, 'folder')));
  await daedalus('config', 'one', '--set', 'target=godot', '--set', 'no-tmux=true');
  expect(JSON.parse((await daedalus('config', 'one', '--json')).stdout).fields).toMatchObject({
    no_tmux: 'true',
  });
  expect((await daedalus('list')).stdout).toMatch(/^one +stopped +godot +0 +never +\/.*folder$/m);

  const slip = await daedalus('--json', 'remvoe', 'one');
  expect([slip.exitCode, JSON.parse(slip.stdout).error]).toEqual([
    2,
    expect.stringContaining('mean remove?'),
  ]);
  expect(await daedalus('remove', 'one')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--force'),
  });

  await tmux('new-session', '-d', '-s', 'ask', '-x', '150', 'daedalus remove two; daedalus remove one; sh');
  for (const [name, answer, outcome] of [
    ['two', '', 'Nothing was removed'],
    ['one', 'y', 'Removed 1 project'],
  ]) {
    await screenWith('ask', `Remove ${name}`);
    await tmux('send-keys', '-t', 'ask', answer, 'Enter');
    await screenWith('ask', outcome);
  }
  rmSync(join(home, 'folder'), { recursive: true });
  expect(JSON.parse((await daedalus('--force', 'prune', '--json')).stdout).removed.sort()).toEqual([
    'three',
    'two',
  ]);
  expect(readFileSync(env.DAEDALUS_REPOS_FILE, 'utf8')).toBe(before);
});
