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

/** Undefined for an index that is broken, or from which a checkout would write outside the tree. */
export async function readIndex(gitDir: string, file: string): Promise<IndexSummary | undefined> {
  const args = [`--git-dir=${gitDir}`, '-c', 'core.fsmonitor=false', '-c', 'protocol.allow=never'];
  const env = { GIT_INDEX_FILE: file };
  const listing = await git([...args, 'ls-files', '--stage', '-z'], { env }).catch(() => undefined);
  if (listing === undefined) return undefined;
  const entries = splitOnNul(listing);
  const pathOf = (entry: string): string => entry.slice(entry.indexOf('\t') + 1);
  if (entries.some((entry) => leavesTheTree(pathOf(entry)))) return undefined;
  return { staged: digest(listing), gitlinks: entries.filter((entry) => entry.startsWith('16')).map(pathOf) };
}
