import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Config } from '../config/config.ts';
import { ensureDataDir } from '../config/state-files.ts';
import { InputError } from '../domain/errors.ts';
import type { Intent } from '../domain/run-input.ts';
import { openForge } from '../forges/open-forge.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { Mirror } from '../git/mirror.ts';
import { Remote } from '../git/remote.ts';
import { type EdictBook, findEdict, obstacleTo } from '../memory/edicts/book.ts';
import { edictNumber } from '../memory/edicts/edict.ts';
import { bookAt, intentOf } from '../steps/edicts.ts';
import { exclusively } from '../util/background.ts';
import { digest } from '../util/digest.ts';
import type { Target } from './run-target.ts';

export interface Edicts {
  branch: string;
  book: EdictBook;
}

/** The edicts on the base branch, since merging one there is its sign-off. Only the tip is fetched, into a cache. */
export async function fetchEdicts(
  config: Config,
  { found, repo, secrets, settings }: Target,
): Promise<Edicts> {
  if (!found) throw new InputError('No repo was named. Pass --repo, or run this inside a clone.');
  const { baseBranch, clones } = settings('agent/any');
  const mirror = new Mirror(join(config.dataDir, 'cache/edicts', `${digest(remoteKey(repo.url))}.git`));
  const { gitCredential } = await openForge(repo, secrets);
  const remote = new Remote(mirror, repo.url, gitCredential, config.variables);
  ensureDataDir(config);
  mkdirSync(dirname(mirror.dir), { recursive: true });
  return exclusively(mirror.dir, async () => {
    await mirror.ensureCreated();
    const { defaultBranch, tips } = await remote.survey(baseBranch ? [baseBranch] : []);
    const branch = baseBranch ?? defaultBranch;
    if (!branch || !tips.has(branch))
      throw new InputError(
        `${repo.url} has no branch ${branch ?? 'to read edicts from'}. Check --base-branch.`,
      );
    const tip = await remote.fetch(branch, tips.get(branch), ['--depth=1']);
    return { branch, book: await bookAt(mirror, tip, clones) };
  });
}

/** Refuses an edict that may not be built. One with an open dissent starts, and pauses. */
export function chooseEdict(
  { branch, book }: Edicts,
  typed: string | number,
): { number: number; intent: Intent } {
  const number = edictNumber(typed);
  if (number === undefined) throw new InputError('Name the edict by its number, such as --edict 7.');
  try {
    const edict = findEdict(book, number);
    const obstacle = obstacleTo(book, edict);
    if (obstacle && obstacle.kind !== 'dissent') throw new InputError(obstacle.message);
    return { number, intent: intentOf(edict) };
  } catch (error) {
    if (error instanceof InputError) error.message += ` A run reads edicts as they stand on ${branch}.`;
    throw error;
  }
}
