import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { cleanEnv, git, writeFiles } from './machine.ts';

export const GAMEPLAN = '.daedalus/roadmap/gameplan.json';

export function gameplanWith(tasks: object[], fields = {}) {
  const phase = { id: 'p1', title: 'Arithmetic' };
  return JSON.stringify({
    phases: [{ ...phase, status: 'in_progress' }],
    activePhase: { ...phase, goal: 'Cover the basics', tasks },
    ...fields,
  });
}

export function edictText(number: number, status: string, more = '', criterion = '`double(4)` is 8') {
  return `# Edict 000${number}: Doubling\n\nStatus: ${status}\n${more}\n## Intent\nCallers need to double a number.\n\n## Acceptance criteria\n1. ${criterion}\n2. It is exported\n\n## Non-goals\n- Tripling\n`;
}

/** Commits everything, at noon of `day`. Returns the hash. */
export function commitIn(root: string, message: string, files = {}, day = '2026-05-01', author = 'Test') {
  writeFiles(root, files);
  git(root, 'add', '-A');
  const date = `${day} 12:00:00`;
  const identity = ['-c', `user.name=${author}`, '-c', 'user.email=test@example.invalid'];
  const env = { ...cleanEnv('/nonexistent'), GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  execaSync('git', [...identity, 'commit', '-q', '--allow-empty', '-m', message], {
    cwd: root,
    env,
    extendEnv: false,
  });
  return git(root, 'rev-parse', 'HEAD');
}

/** An empty repo in `home`, which the caller removes. */
export function emptyRepo(home: string) {
  const root = realpathSync(mkdtempSync(join(home, 'repo ')));
  git(root, 'init', '-q', '-b', 'main');
  return root;
}

export function newHome() {
  return realpathSync(mkdtempSync(join(tmpdir(), 'daedalus-memory-')));
}
