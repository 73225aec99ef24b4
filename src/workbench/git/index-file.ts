import { git, splitOnNul } from '../../git/git.ts';
import { digest } from '../../util/digest.ts';

export interface IndexSummary {
  /** The same for two indexes that stage the same, whatever file times they remember. */
  staged: string;
  /** Git enters each of these folders, and obeys the repo that it finds there. */
  gitlinks: string[];
}

/** Some file systems ignore case, and format characters too. */
function leavesTheTree(path: string): boolean {
  return /^\/|(^|[/\\])(\.\.|\.git[. ]*|git~1)([/\\]|$)/i.test(path.replace(/\p{Cf}/gu, ''));
}

/** Undefined if git fails. None of the user's programs runs, and nothing is fetched. */
function plumbing(gitDir: string, args: string[], indexFile?: string): Promise<string | undefined> {
  const settings = [
    'core.fsmonitor=false',
    'core.hooksPath=/dev/null',
    'core.splitIndex=false',
    'protocol.allow=never',
  ];
  const options = [`--git-dir=${gitDir}`, ...settings.flatMap((setting) => ['-c', setting])];
  return git([...options, ...args], { env: { GIT_INDEX_FILE: indexFile } }).catch(() => undefined);
}

export function headOf(gitDir: string): Promise<string | undefined> {
  return plumbing(gitDir, ['rev-parse', '--verify', 'HEAD']);
}

/** Moves an index from a commit on to HEAD, with what is staged in it. False if there is no need, or no way. */
export async function advanceIndex(gitDir: string, file: string, from: string): Promise<boolean> {
  const head = await headOf(gitDir);
  if (!head || head === from) return false;
  const merge = ['read-tree', '-m', '-i', '--no-recurse-submodules', from, head];
  return (await plumbing(gitDir, merge, file)) !== undefined;
}

/** Undefined for an index that is broken, or from which a checkout would write outside the tree. */
export async function readIndex(gitDir: string, file: string): Promise<IndexSummary | undefined> {
  const listing = await plumbing(gitDir, ['ls-files', '--stage', '-z'], file);
  if (listing === undefined) return undefined;
  const entries = splitOnNul(listing);
  const pathOf = (entry: string): string => entry.slice(entry.indexOf('\t') + 1);
  if (entries.some((entry) => leavesTheTree(pathOf(entry)))) return undefined;
  return { staged: digest(listing), gitlinks: entries.filter((entry) => entry.startsWith('16')).map(pathOf) };
}
