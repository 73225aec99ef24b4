import type { Config } from '../config/config.ts';
import { InputError } from '../domain/errors.ts';
import type { Intent } from '../domain/run-input.ts';
import { type EdictBook, findEdict, obstacleTo } from '../memory/edicts/book.ts';
import { edictNumber } from '../memory/edicts/edict.ts';
import { bookAt, intentOf } from '../steps/edicts.ts';
import { atBaseTip } from './base-tip.ts';
import type { Target } from './run-target.ts';

export interface Edicts {
  branch: string;
  book: EdictBook;
}

/** The edicts on the base branch, since merging one there is its sign-off. */
export function fetchEdicts(config: Config, target: Target): Promise<Edicts> {
  return atBaseTip(config, target, async ({ mirror, branch, commit }) => ({
    branch,
    book: await bookAt(mirror, commit, target.settings('agent/any').clones),
  }));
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
