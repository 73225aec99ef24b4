import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach } from '@jest/globals';
import { execaSync } from 'execa';
import { runDoctor } from '../../src/client/memory-health.ts';
import { Planbook } from '../../src/client/memory-plan.ts';
import { findProject } from '../../src/memory/project.ts';
import { cleanEnv, git, writeFiles } from '../support/machine.ts';

export const PLAN = '.daedalus/roadmap/gameplan.json';

const homes = [];
afterEach(() => homes.splice(0).forEach((home) => rmSync(home, { recursive: true, force: true })));

/** A repository with no commits, in a home folder of its own. */
export function checkout(files = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'memory-')));
  homes.push(home);
  mkdirSync(join(home, 'repo'));
  git(join(home, 'repo'), 'init', '-q', '-b', 'main');
  const made = at(home, 'repo');
  made.write(files);
  return made;
}

export function at(home, folder) {
  const root = join(home, folder);
  const project = findProject(root, cleanEnv(home));
  const read = (path) => readFileSync(join(root, path), 'utf8');
  const isText = (value) => typeof value === 'string' || Buffer.isBuffer(value);
  return {
    home,
    root,
    project,
    read,
    json: (path) => JSON.parse(read(path)),
    git: (...args) => git(root, ...args),
    book: (workstream?) => new Planbook(project, workstream),
    findings: async () => (await runDoctor(project)).findings.map(({ name }) => name),
    /** What is not text is written as JSON. */
    write(files) {
      const entries = Object.entries(files).map(([path, value]) => [
        path,
        isText(value) ? value : JSON.stringify(value, null, 2),
      ]);
      writeFiles(root, Object.fromEntries(entries));
    },
    commit(message = 'Work') {
      git(root, 'add', '-A');
      git(root, 'commit', '-q', '--allow-empty', '-m', message);
      return git(root, 'rev-parse', 'HEAD');
    },
    /** Many empty commits, with one process. */
    pile(count, author = 'Test', committer = author) {
      const who = (name) =>
        `${name} <${name.toLowerCase()}@example.invalid> ${Math.floor(Date.now() / 1000)} +0000`;
      const commit = `commit refs/heads/main\nauthor ${who(author)}\ncommitter ${who(committer)}\ndata 4\nWork\n`;
      const input = `${commit}from refs/heads/main^0\n${commit.repeat(count - 1)}`;
      execaSync('git', ['fast-import', '--quiet'], {
        cwd: root,
        input,
        env: cleanEnv(home),
        extendEnv: false,
      });
    },
    /** Every file with its text and the time of its last change. */
    snapshot: () =>
      readdirSync(root, { recursive: true })
        .filter((path) => !/^\.git(\/|$)/.test(path) && statSync(join(root, path)).isFile())
        .map((path) => [path, read(path), statSync(join(root, path)).mtimeMs]),
  };
}

export function planWith(tasks, more = {}) {
  return {
    phases: [{ id: 'p1', title: 'Tokens', status: 'in_progress' }],
    activePhase: { id: 'p1', title: 'Tokens', goal: 'Replace sessions', tasks },
    ...more,
  };
}
