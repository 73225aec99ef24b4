import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { GitFolder } from '../../src/workbench/git/git-folder.ts';
import { GitGuard } from '../../src/workbench/git/guard.ts';
import { useMachine } from '../input/machine.ts';
import { git, writeFiles } from '../support/machine.ts';

const machine = useMachine();

function newRepo(name = 'app') {
  const folder = machine.path(name);
  writeFiles(folder, { 'a.txt': 'a\n' });
  git(folder, 'init', '-q', '-b', 'main');
  git(folder, 'add', '-A');
  git(folder, 'commit', '-qm', 'Start');
  return folder;
}

/** The guard without a sandbox: `agent` runs a shell on the private git folder. */
async function guarded(folder: string) {
  const store = machine.path('data/git');
  const guard = new GitGuard(store);
  const mounts = await guard.prepare(folder, { HOME: machine.path(), PATH: process.env.PATH });
  const hostPathOf = (target: string) => mounts.findLast((mount) => mount.target === target).hostPath;
  const own = join(store, '0/repo');
  const env = {
    PATH: process.env.PATH,
    GIT_DIR: own,
    GIT_WORK_TREE: folder,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: hostPathOf('/daedalus/git/lent/0/0/objects'),
    ...{ GIT_AUTHOR_NAME: 'Agent', GIT_COMMITTER_NAME: 'Agent', EMAIL: 'agent@example.invalid' },
  };
  const inTree = mounts.filter(
    ({ hostPath }) => hostPath.startsWith(`${folder}/`) && !hostPath.includes('.git/'),
  );
  const named = (writable: boolean) =>
    inTree
      .filter((mount) => !!mount.writable === writable)
      .map(({ hostPath }) => relative(folder, hostPath))
      .sort();
  return {
    own,
    readOnly: named(false),
    pinned: named(true),
    agent: (script: string) =>
      execFileSync('sh', ['-ec', script], { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trim(),
    round: guard.connect((inside) => new GitFolder(hostPathOf(inside))),
    finish: () => new GitGuard(store).finish('one'),
  };
}

describe('the exchange', () => {
  test('carries commits, branches, stashes and the index both ways, through packing on either side', async () => {
    const app = newRepo();
    const { agent, round, finish } = await guarded(app);
    agent(
      'git switch -qc topic/x; echo b >b.txt; git add .; git commit -qm Second; echo c >>b.txt; git stash -q',
    );
    await round();
    expect(git(app, 'log', '--format=%s', 'HEAD')).toBe('Second\nStart');
    expect(git(app, 'status', '--short', '--branch')).toBe('## topic/x');
    expect(git(app, 'stash', 'list')).toContain('WIP on topic/x');

    git(app, 'commit', '-q', '--allow-empty', '-m', 'Third');
    git(app, 'gc', '-q');
    await round();
    expect(agent('git log -1 --format=%s')).toBe('Third');

    agent('git switch -q main; git merge -q topic/x; git branch -qd topic/x; git branch topic');
    agent('git commit -q --allow-empty -m Fourth; git gc -q');
    await round();
    agent('echo d >d.txt; git add d.txt');
    expect(await finish()).toEqual([]);
    expect(git(app, 'branch', '--format=%(refname:short) %(subject)')).toBe('main Fourth\ntopic Third');
    expect(git(app, 'status', '--short')).toBe('A  d.txt');
    git(app, 'fsck', '--strict');
  });

  test('keeps both commits when the user and the agent move one branch at once', async () => {
    const app = newRepo();
    const { agent, round } = await guarded(app);
    agent('git init -q; git commit -q --allow-empty -m Agent');
    git(app, 'commit', '-q', '--allow-empty', '-m', 'User');
    await round();
    expect(git(app, 'for-each-ref', '--format=%(subject)', 'refs/daedalus/rescued', 'refs/heads')).toBe(
      'Agent\nUser',
    );
    expect(agent('git log -1 --format=%s')).toBe('User');
  });

  test.each([
    ['the user', 'git pack-refs --all', ':'],
    ['the agent', ':', 'git pack-refs --all'],
    ['both', 'git pack-refs --all', 'git pack-refs --all'],
  ])('after a crash, keeps both commits and says so, although %s packed the refs', async (_, user, own) => {
    const app = newRepo();
    const { agent, finish } = await guarded(app);
    agent(`git commit -q --allow-empty -m Agent; git branch agents; ${own}`);
    git(app, 'commit', '-q', '--allow-empty', '-m', 'User');
    execFileSync('sh', ['-ec', user], { cwd: app, env: { PATH: process.env.PATH } });
    const notes = await finish();
    expect(git(app, 'branch', '--format=%(refname:short) %(subject)')).toBe('agents Agent\nmain User');
    const rescued = git(app, 'for-each-ref', '--format=%(refname)', 'refs/daedalus');
    expect(git(app, 'log', '-1', '--format=%s', rescued)).toBe('Agent');
    expect(notes).toEqual([expect.stringContaining(rescued)]);
  });

  test('deletes and renames packed refs, and leaves the others as they were', async () => {
    const app = newRepo();
    for (const name of ['gone', 'kept']) git(app, 'tag', '-am', name, name);
    git(app, 'branch', 'café/x');
    git(app, 'pack-refs', '--all');
    git(app, 'commit', '-q', '--amend', '-m', 'Newer than its packed ref');
    const { agent, finish } = await guarded(app);
    agent('git tag -d gone; git branch -m café/x café');
    expect(await finish()).toEqual([]);
    expect(git(app, 'show-ref', '-d').replace(/^\w+ refs./gm, '')).toBe(
      'heads/café\nheads/main\ntags/kept\ntags/kept^{}',
    );
    git(app, 'fsck', '--strict');
  });

  test('a broken packed-refs deletes no branch', async () => {
    const app = newRepo();
    git(app, 'pack-refs', '--all');
    const { agent, finish } = await guarded(app);
    agent('echo junk >"$GIT_DIR/packed-refs"');
    expect((await finish()).join()).toContain('packed-refs is broken');
    expect(git(app, 'branch')).toBe('* main');
  });

  test('a user who has committed since stays on their branch', async () => {
    const app = newRepo();
    const { agent, finish } = await guarded(app);
    agent('git switch -qc topic; git commit -q --allow-empty -m Agent');
    writeFiles(app, { 'a.txt': 'mine' });
    git(app, 'commit', '-qam', 'User');
    await finish();
    expect(git(app, 'status', '-sb')).toBe('## main');
    expect(git(app, 'log', '-1', '--format=%s', 'topic')).toBe('Agent');
  });

  test('what the user stages while the agent commits does not undo that commit', async () => {
    const app = newRepo();
    const { agent, round } = await guarded(app);
    agent('echo b >b.txt; git add b.txt; git commit -qm Agent');
    writeFiles(app, { 'c.txt': 'c' });
    git(app, 'add', 'c.txt');
    await round();
    await round();
    expect([git(app, 'status', '--short'), agent('git status --short')]).toEqual(['A  c.txt', 'A  c.txt']);
  });

  test('keeps every stash when both stash at once', async () => {
    const app = newRepo();
    const { agent, round } = await guarded(app);
    agent('for word in one two; do echo $word >a.txt; git stash -qm $word; done');
    writeFiles(app, { 'a.txt': 'mine' });
    git(app, 'stash', '-qm', 'mine');
    await round();
    expect(
      git(app, 'for-each-ref', '--sort=subject', '--format=%(subject)', 'refs/stash', 'refs/daedalus'),
    ).toBe('On main: mine\nOn main: one\nOn main: two');
  });

  test('the changes that a merge has put aside come back when the user aborts it', async () => {
    const app = newRepo();
    const { agent, finish } = await guarded(app);
    agent('git switch -qc topic; echo b >b.txt; git add .; git commit -qm Topic; git switch -q main');
    agent('echo mine >a.txt; git merge -q --autostash --no-ff --no-commit topic');
    await finish();
    git(app, 'merge', '--abort');
    expect(readFileSync(join(app, 'a.txt'), 'utf8')).toBe('mine\n');
  });

  test('keeps the commits of a submodule that the agent added', async () => {
    const [app, lib] = [newRepo(), newRepo('lib')];
    const { agent, finish } = await guarded(app);
    agent(`git -c protocol.file.allow=always submodule add -q '${lib}' lib`);
    agent('unset GIT_DIR GIT_WORK_TREE; git -C lib commit -q --allow-empty -m Inner');
    const kept = /submodules.*kept as (.*?)\. The agent/.exec((await finish()).join())[1];
    expect(readFileSync(join(kept, 'modules/lib/logs/HEAD'), 'utf8')).toContain('commit: Inner');
  });

  test('a token that `git pull URL` left in a reflog stays outside', async () => {
    const [app, lib] = [newRepo(), machine.path('lib')];
    git(app, 'clone', '-q', '.', lib);
    git(lib, 'commit', '-q', '--allow-empty', '-m', 'Newer');
    const url = 'https://user:dummy-secret@example.invalid/app.git';
    git(app, '-c', `url.${lib}.insteadOf=${url}`, 'pull', '-q', url, 'main');
    expect(git(app, 'reflog')).toContain('dummy-secret');
    const { agent, finish } = await guarded(app);
    expect(agent('git reflog -1 --format=%gs')).toContain('https://example.invalid/app.git');
    expect(agent('grep -rl dummy-secret "$GIT_DIR" || :')).toBe('');
    agent('git commit -q --allow-empty -m Agent');
    expect(await finish()).toEqual([]);
    expect(git(app, 'reflog', '-1')).toContain('commit: Agent');
  });

  test('an editor’s `git status` does not undo what the agent staged, and a lock of the user’s is obeyed', async () => {
    const app = newRepo();
    const { agent, round } = await guarded(app);
    agent('echo b >b.txt; git add b.txt; touch -d 2001-01-01 a.txt');
    git(app, 'status');
    writeFileSync(join(app, '.git/index.lock'), 'mine');
    await round();
    expect(readFileSync(join(app, '.git/index.lock'), 'utf8')).toBe('mine');
    rmSync(join(app, '.git/index.lock'));
    await round();
    expect(git(app, 'status', '--short')).toBe('A  b.txt');
  });

  test('lets no hook, setting, link, rebase or broken HEAD out', async () => {
    const app = newRepo();
    git(app, 'remote', 'add', 'origin', 'https://user:dummy-secret@example.invalid/app.git');
    git(app, 'config', 'http.extraHeader', 'Authorization: dummy-secret');
    const { own, agent, round, finish } = await guarded(app);
    expect(agent('git remote get-url origin')).toBe('https://example.invalid/app.git');
    expect(agent('cat "$GIT_DIR/config"')).not.toContain('dummy-secret');
    const state = () => [
      readdirSync(join(app, '.git'), { recursive: true }).sort(),
      git(app, 'config', '--list'),
      git(app, 'symbolic-ref', 'HEAD'),
    ];
    const before = state();

    const planted = [
      'hooks/pre-commit',
      'config.worktree',
      'commondir',
      'modules/x/config',
      'worktrees/x/commondir',
      'rebase-merge/git-rebase-todo',
      'info/attributes',
      'objects/info/http-alternates',
      'refs/heads/junk',
      'HEAD',
      'config',
    ];
    writeFiles(own, Object.fromEntries(planted.map((path) => [path, 'planted\n'])));
    symlinkSync(machine.write('private/note', 'mine'), join(own, 'logs/refs/heads/linked'));
    symlinkSync(machine.path('private'), join(own, 'logs/refs/folder'));
    await round();
    expect((await finish()).join()).toMatch(
      /refs\/heads\/junk, HEAD, a rebase.*submodules.*worktrees.*run no git in there/,
    );
    expect(state()).toEqual(before);
  });

  test('refuses an index that would check out into .git, and holds back one that names a new repo', async () => {
    const app = newRepo();
    const { own, agent, round, finish } = await guarded(app);
    agent('mkdir xgit; echo x >xgit/config; git add xgit');
    const index = readFileSync(join(own, 'index'), 'latin1');
    writeFileSync(join(own, 'index'), index.replace('xgit/config', '.git/config'), 'latin1');
    await round();
    expect(git(app, 'ls-files')).toBe('a.txt');

    agent(
      'rm "$GIT_DIR/index"; git reset -q; git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),sub"',
    );
    await round();
    expect(git(app, 'ls-files')).toBe('a.txt');
    await finish();
    expect(git(app, 'ls-files')).toBe('a.txt\nsub');
  });

  test('deleting .git and starting again leaves the user’s history alone', async () => {
    const app = newRepo();
    git(app, 'branch', 'precious');
    const { agent, round, finish } = await guarded(app);
    agent('rm -rf "$GIT_DIR"/*; git init -q -b other; git add .; git commit -qm Anew');
    await round();
    expect((await finish()).join()).toContain('which the agent deleted or replaced');
    expect(git(app, 'branch', '--format=%(refname:short) %(subject)')).toBe('main Start\nprecious Start');
  });

  test('serves a linked worktree, and leaves the main one’s HEAD alone', async () => {
    const app = newRepo();
    git(app, 'worktree', 'add', '-q', '../side');
    const { agent, finish } = await guarded(machine.path('side'));
    agent('echo b >b.txt; git add .; git commit -qm Aside');
    expect(await finish()).toEqual([]);
    expect(git(app, 'log', '-1', '--format=%s', 'side')).toBe('Aside');
    expect([app, machine.path('side')].map((each) => git(each, 'status', '-sb'))).toEqual([
      '## main',
      '## side',
    ]);
  });

  test('a folder with no repo stays so, unless the agent makes one', async () => {
    const folder = join(machine.write('plain/a.txt', 'a'), '..');
    await (await guarded(folder)).finish();
    expect(readdirSync(folder)).toEqual(['a.txt']);
    rmSync(machine.path('data'), { recursive: true });

    const { agent, finish } = await guarded(folder);
    agent(
      'git init -q -b trunk; git config core.fsmonitor planted; git -c core.fsmonitor= add .; git -c core.fsmonitor= commit -qm Born',
    );
    expect(await finish()).toEqual([]);
    expect(git(folder, 'log', '--format=%s %D')).toBe('Born HEAD -> trunk');
    expect(git(folder, 'config', '--list')).not.toContain('planted');
  });
});

describe('the folder', () => {
  test('what the host’s git runs or reads in it is read-only, and the folders above are held in place', async () => {
    const app = newRepo();
    writeFiles(app, { 'tools/.husky/_/pre-commit': '', 'scripts/lint': '', '.pre-commit-config.yaml': '' });
    symlinkSync('../../../scripts/lint', join(app, 'tools/.husky/_/pre-push'));
    git(app, 'config', 'core.hooksPath', 'tools/.husky/_');
    git(app, 'config', 'include.path', '../.gitconfig');
    git(app, 'update-index', '--add', '--cacheinfo', `160000,${git(app, 'rev-parse', 'HEAD')},vendor/lib`);
    git(app, 'init', '-q', '--bare', 'fixture');
    const { readOnly, pinned, finish } = await guarded(app);
    expect(readOnly).toEqual([
      '.gitconfig',
      '.pre-commit-config.yaml',
      'fixture',
      'scripts/lint',
      'tools/.husky',
      'vendor/lib',
    ]);
    expect(pinned).toEqual(['scripts', 'tools', 'vendor']);
    expect(await finish()).toEqual([]);
    expect(['.gitconfig', 'vendor'].filter((name) => existsSync(join(app, name)))).toEqual([]);
  });

  test('so are the hooks that a repo around it keeps there', async () => {
    const app = newRepo();
    writeFiles(app, { 'web/.husky/_/pre-commit': '' });
    git(app, 'config', 'core.hooksPath', 'web/.husky/_');
    expect((await guarded(join(app, 'web'))).readOnly).toEqual(['.husky']);
  });

  test('a link that could be pointed elsewhere is refused', async () => {
    const app = newRepo();
    mkdirSync(join(app, 'real'));
    symlinkSync('real', join(app, 'hooks'));
    git(app, 'config', 'core.hooksPath', 'hooks');
    await expect(guarded(app)).rejects.toThrow(/through the link .*hooks/);
    mkdirSync(machine.path('other'));
    symlinkSync(join(app, '.git'), machine.path('other/.git'));
    await expect(guarded(machine.path('other'))).rejects.toThrow(/\.git is a link/);
  });

  test('repos that appear are disarmed at the end, unless they are harmless', async () => {
    const app = newRepo();
    const { finish } = await guarded(app);
    const [plain, configured, hooked] = ['plain', 'deep/configured', 'hooked'].map((name) =>
      newRepo(`app/${name}`),
    );
    git(plain, 'remote', 'add', 'origin', 'https://example.invalid/plain.git');
    git(configured, 'config', 'core.fsmonitor', 'planted');
    writeFiles(hooked, { '.git/hooks/post-checkout': 'planted' });
    git(app, 'init', '-q', '--bare', 'bare');
    git(join(app, 'bare'), 'config', 'core.pager', 'planted');
    writeFiles(app, { 'pointer/.git': 'gitdir: ../bare\n' });

    expect(await finish()).toHaveLength(4);
    const gitDirs = ['plain', 'deep/configured', 'hooked', 'bare', 'pointer'].map((name) =>
      git(join(app, name), 'rev-parse', '--absolute-git-dir'),
    );
    expect(gitDirs).toEqual([join(plain, '.git'), ...Array(4).fill(join(app, '.git'))]);
    expect(existsSync(join(hooked, '.git/HEAD.disarmed-one'))).toBe(true);
  });
});
