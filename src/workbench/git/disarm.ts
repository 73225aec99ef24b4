import { chmodSync, readdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isWithin } from '../../config/paths.ts';
import { ALTERNATES } from './git-folder.ts';
import { find, findRepos, kindOf } from './find-repos.ts';
import { readIndex } from './index-file.ts';
import { isInert, settingsIn } from './settings.ts';

/** Each makes git read settings, or commands, from somewhere else. */
const INDIRECTIONS = [
  'commondir',
  'config.worktree',
  'rebase-merge',
  'rebase-apply',
  'sequencer',
  'remotes',
  ALTERNATES,
];

async function isHarmless(gitDir: string): Promise<boolean> {
  const odd = await find(gitDir, ['!', '-type', 'f', '!', '-type', 'd']);
  if (odd.paths.length > 0 || odd.unreadable) return false;
  const has = (name: string): boolean => kindOf(join(gitDir, name)) !== undefined;
  const hooks = has('hooks') ? readdirSync(join(gitDir, 'hooks')) : [];
  if (INDIRECTIONS.some(has) || hooks.some((name) => !name.endsWith('.sample'))) return false;
  if (!(await settingsIn(join(gitDir, 'config'))).every(isInert)) return false;
  return (await readIndex(gitDir, join(gitDir, 'index'))) !== undefined;
}

/**
 * Makes git pass over each repo that has appeared in the folder, unless it is plainly harmless. Nothing is
 * deleted. No sandbox may be running there. `complete` is false if some part could not be searched.
 */
export async function disarmNewRepos(
  folder: string,
  known: string[],
  session: string,
): Promise<{ notes: string[]; complete: boolean }> {
  const { paths, unreadable } = await findRepos(folder);
  const notes: string[] = [];
  for (const path of paths.filter((each) => !known.some((kept) => isWithin(kept, each)))) {
    const isFolder = kindOf(path) === 'folder';
    const file = isFolder ? join(path, 'HEAD') : path;
    if (!kindOf(file) || (isFolder && (await isHarmless(path).catch(() => false)))) continue;
    const aside = `${file}.disarmed-${session}`;
    chmodSync(dirname(file), statSync(dirname(file)).mode | 0o700);
    renameSync(file, aside);
    notes.push(
      `${path} appeared during the session, and could make git run a program. Git now ignores it. If you trust it, rename ${aside} back.`,
    );
  }
  if (unreadable) notes.push(`These could not be searched for repos that the agent made:\n${unreadable}`);
  return { notes, complete: !unreadable };
}
