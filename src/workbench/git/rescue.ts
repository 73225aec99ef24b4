import { contentOf } from './transfer.ts';
import type { GitFolder, PrivateFolder } from './git-folder.ts';

const RESCUED_REFS = 'refs/daedalus/rescued';
/** All but the latest stash stand only here. */
const STASHES = 'logs/refs/stash';
const MAX_COMMITS = 100;

function commitsIn(content: Buffer | undefined): string[] {
  const lines = content?.toString().matchAll(/^(?:[\da-f]{40,64} )?([\da-f]{64}|[\da-f]{40})\s/gm);
  return [...(lines ?? [])].map(([, commit]) => commit!);
}

/**
 * Gives each commit a ref of its own that only the agent's side of a file names, before the user's side
 * replaces that. Returns those refs.
 */
export async function rescue(
  real: GitFolder,
  inside: PrivateFolder,
  { path, their, ours }: { path: string; their: string; ours?: Buffer },
): Promise<string[]> {
  if (path !== STASHES && !/^(HEAD$|refs\/(?!remotes\/))/.test(path)) return [];
  const kept = new Set(commitsIn(ours));
  const lost = commitsIn(await contentOf(inside, path, their)).filter((commit) => !kept.has(commit));
  return lost.slice(-MAX_COMMITS).flatMap((commit) => {
    const ref = `${RESCUED_REFS}/${commit.slice(0, 12)}`;
    return real.replace(ref, undefined, Buffer.from(`${commit}\n`)) ? ref : [];
  });
}
