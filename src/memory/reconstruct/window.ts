import { InputError } from '../../domain/errors.ts';
import type { Window } from '../../domain/reconstruction.ts';
import { GitError } from '../../git/git.ts';
import { byOwner, logOf } from '../history.ts';
import { headOf, type Project, projectGit } from '../project.ts';
import type { Workstream } from '../workstreams.ts';

export const MAX_WINDOW_COMMITS = 5000;

export interface WindowRequest {
  /** A day, which is inside the window, or a commit, which is not. Left out: the plan's last commit. */
  since?: string;
  /** A day or a commit, which is inside the window. */
  until?: string;
  author?: string;
}

async function boundOf(
  project: Project,
  flag: string,
  typed = '',
): Promise<{ day?: string; commit?: string }> {
  const text = typed.trim();
  if (!text) return {};
  // Git would read any nonsense as some date.
  if (/^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text)) return { day: text };
  const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${text}^{commit}`];
  const commit = await projectGit(project, args, { accept: [1, 128] });
  if (/^[0-9a-f]+$/.test(commit)) return { commit };
  throw new InputError(
    `${flag} ${text} is no day and no commit. Write a day as 2026-06-30, or name a commit or a tag.`,
  );
}

export async function windowOf(
  project: Project,
  { id, path, plan }: Workstream,
  request: WindowRequest,
): Promise<Window> {
  const [head, since, until] = await Promise.all([
    headOf(project),
    boundOf(project, '--since', request.since),
    boundOf(project, '--until', request.until),
  ]);
  if (!head) throw new InputError(`${project.root} has no commits, so there is nothing to reconstruct from.`);
  if (since.day && until.day && since.day > until.day)
    throw new InputError('--since is later than --until. Swap them.');
  const to = until.commit ?? head;
  const anchor = since.commit
    ? [since.commit, '--']
    : [to, ...(until.day ? [endOf(until.day)] : []), '--', path];
  const format = ['--format=%H %cd', '--date=short-local', '--no-follow'];
  const [from, day] = since.day
    ? []
    : (await projectGit(project, ['log', '-1', ...format, ...anchor])).split(' ');
  return {
    from: from || null,
    from_date: since.day ?? day ?? null,
    to,
    until: until.day ?? null,
    author: request.author?.trim() || plan.owner?.git_author || null,
    workstream: id,
  };
}

function endOf(day: string): string {
  return `--until=${day} 23:59:59`;
}

/** The window's commits, oldest first and without merges. */
export async function commitsIn(
  project: Project,
  { from, from_date, to, until, author }: Window,
): Promise<string[]> {
  const args = [
    ...(author ? [] : [`--max-count=${MAX_WINDOW_COMMITS + 1}`]),
    // Plain `--since` stops at the first commit whose clock was wrong.
    ...(!from && from_date ? [`--since-as-filter=${from_date} 00:00:00`] : []),
    ...(until ? [endOf(until)] : []),
  ];
  const range = ['--end-of-options', to, ...(from ? [`^${from}`] : [])];
  const logged = await logOf(project, [...args, ...range], '%ct').catch((error: unknown) => {
    if (error instanceof GitError)
      throw new InputError(`Git cannot list the window’s commits: ${error.message}`);
    throw error;
  });
  const commits = byOwner(logged, author)
    .reverse()
    .sort((one, other) => Number(one.text) - Number(other.text))
    .map(({ hash }) => hash);
  if (commits.length <= MAX_WINDOW_COMMITS) return commits;
  throw new InputError(
    `The window has more than ${MAX_WINDOW_COMMITS} commits. Narrow it with --since, --until or --author.`,
  );
}
