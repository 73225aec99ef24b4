import { splitOnNul } from '../git/git.ts';
import { type Project, projectGit } from './project.ts';

/** The commit that last changed a file, if that is among the newest `depth`. */
export async function lastChange(
  project: Project,
  path: string,
  depth?: number,
): Promise<{ commit: string; parents: string[] } | undefined> {
  // --ignore-missing covers a history that is shorter than that, or empty.
  const range = ['--ignore-missing', 'HEAD', ...(depth ? [`^HEAD~${depth}`] : [])];
  const found = await projectGit(project, ['rev-list', '-1', '--format=%P', ...range, '--', path]);
  const [_word, commit, ...parents] = found.trim().split(/\s+/);
  return commit ? { commit, parents } : undefined;
}

export function escapedPattern(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
}

export interface Logged {
  hash: string;
  /** Each as `Name <address>`. */
  author: string;
  committer: string;
  /** What `format` printed. */
  text: string;
}

/** Commits other than merges, newest first. */
export async function logOf(project: Project, args: string[], format = ''): Promise<Logged[]> {
  const log = ['log', '-z', '--no-merges', `--format=%H%n%aN <%aE>%n%cN <%cE>%n${format}`];
  return splitOnNul(await projectGit(project, [...log, ...args, '--'])).map((entry) => {
    const [hash = '', author = '', committer = '', ...lines] = entry.split('\n');
    return { hash, author, committer, text: lines.join('\n') };
  });
}

/** Also as plain text, since `a+b@example.com` and `name[bot]` are not meant as patterns. */
function patternOf(typed: string): RegExp {
  try {
    return new RegExp(`${escapedPattern(typed)}|${typed}`, 'i');
  } catch {
    return new RegExp(escapedPattern(typed), 'i');
  }
}

/** All of them, if no owner is named. With git.authorship=daedalus, the owner only commits what their sessions write. */
export function byOwner(commits: Logged[], owner: string | null | undefined): Logged[] {
  const pattern = patternOf(owner?.trim() ?? '');
  return commits.filter(
    ({ author, committer }) =>
      pattern.test(author) || (/^Daedalus </i.test(author) && pattern.test(committer)),
  );
}
