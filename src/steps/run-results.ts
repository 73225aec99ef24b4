import { existsSync } from 'node:fs';
import type { Proof } from '../domain/proof.ts';
import { type Review, verdictOf } from '../domain/review.ts';
import type { RunDiff, RunResults } from '../domain/run-details.ts';
import { GitError } from '../git/git.ts';
import { readJson } from '../util/json-file.ts';
import type { Host } from './host.ts';
import { readRecords } from './records.ts';
import { reviewIn } from './run-record.ts';
import { workVolume } from './site.ts';

/** The part of `runs/<id>.json` that is read back. */
interface Kept {
  goal: string;
  url: string;
  base_commit: string;
  start_commit: string;
  steps: { id: string; role?: string; commit?: string; verdict?: string; result?: unknown; proof?: Proof }[];
}

const MAX_DIFF_CHARACTERS = 4_000_000;

/** From the run's record once it has ended, and from its work folder until then. */
function keptOf(host: Host, run: string): Kept | undefined {
  const ended = readJson<Kept>(host.volumes.path(`runs/${run}.json`));
  const context = ended ? undefined : host.sites.contextOf(run);
  if (!context) return ended;
  const folder = host.volumes.path(`${workVolume(run)}/steps`);
  return {
    goal: context.input.intent.goal,
    url: context.input.repo.url,
    base_commit: context.base.commit,
    start_commit: context.start,
    steps: (existsSync(folder) ? readRecords(folder) : []).map((record) => ({
      ...record,
      id: record.step,
      verdict: reviewIn(record)?.verdict,
    })),
  };
}

export function resultsOf(host: Host, run: string): RunResults {
  const { goal = null, steps = [] } = keptOf(host, run) ?? {};
  return {
    goal,
    proofs: steps.flatMap(({ id, proof }) => (proof ? [{ step: id, proof }] : [])),
    reviews: steps.flatMap(({ id, role, commit = '', verdict, result }) => {
      const review = result as Review;
      return role && verdict
        ? [{ step: id, role, commit, review: { ...review, verdict: verdictOf(review) } }]
        : [];
    }),
  };
}

/** What the run has changed up to `to` or, if it only reads, what it was given to read. Null if that is gone. */
export async function diffOf(host: Host, run: string, to: string): Promise<RunDiff | null> {
  const kept = keptOf(host, run);
  if (!kept) return null;
  const mirror = host.mirrors.of(kept.url);
  try {
    const from = await mirror.git([
      'merge-base',
      to === kept.start_commit ? kept.base_commit : kept.start_commit,
      to,
    ]);
    const files = (await mirror.diff(from, to)).split(/(?<=\n)(?=diff --git )/);
    let room = MAX_DIFF_CHARACTERS;
    const shown = files.filter(({ length }) => length <= room && (room -= length) >= 0);
    return { from, to, text: shown.join(''), files_left_out: files.length - shown.length };
  } catch (error) {
    if (error instanceof GitError) return null;
    throw error;
  }
}
