import { splitOnNul } from '../git/git.ts';
import type { Gameplan } from './gameplan.ts';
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

function isPattern(text: string): boolean {
  try {
    return Boolean(new RegExp(text));
  } catch {
    return false;
  }
}

/** Arguments for `git log`. A commit is the owner's if it passes one of these filters. */
export function ownerFilters({ owner }: Gameplan): string[][] {
  const typed = owner?.git_author.trim();
  if (!typed) return [[]];
  // As a pattern and as plain text, since `a+b@example.com` and `name[bot]` are not meant as patterns.
  const patterns = [escapedPattern(typed), ...(isPattern(typed) ? [typed] : [])];
  const matching = (field: string): string[] => [
    '-i',
    '-E',
    ...patterns.map((pattern) => `--${field}=${pattern}`),
  ];
  // With git.authorship=daedalus, the owner is only the committer of what their sessions write.
  return [matching('author'), [...matching('committer'), '--author=^Daedalus <']];
}

/** The owner's commits other than merges, newest first, each as `format` prints it. */
export async function ownersCommits(
  project: Project,
  plan: Gameplan,
  format: string,
  args: string[],
): Promise<string[]> {
  const log = ['log', '-z', '--no-merges', '--ignore-missing', `--format=${format}`];
  const outputs = await Promise.all(
    ownerFilters(plan).map((filter) => projectGit(project, [...log, ...filter, ...args, '--'])),
  );
  return [...new Set(outputs.flatMap(splitOnNul))];
}
