import type { Proven } from '../domain/follow-up.ts';
import type { EndPhase } from '../domain/status.ts';
import type { Change, Finished } from './change.ts';
import { heedEdict } from './edict.ts';
import type { Run } from './run.ts';

export interface Ending {
  phase: EndPhase;
  summary: string;
  proven?: Proven;
}

/** On a busy repo the base never stands still for as long as a gate takes. */
const MOST_MERGES = 3;

/** Returns nothing if there are new commits to merge in first. */
async function push(run: Run, finished: Finished, mayCatchUp: boolean): Promise<Ending | undefined> {
  run.update({ delivering: true });
  run.enter('pushing');
  const { gate, description, needsProof, derivedCriteria, objections } = finished;
  const before = run.input.options?.round?.proven;
  const accepted = [...new Set([...(before?.accepted ?? []), ...finished.accepted])];
  const request = {
    ...{ gate, description, needsProof, derivedCriteria, accepted, mayCatchUp },
    run: run.input.id,
    ownCommits: run.pushed.map(({ commit }) => commit),
    reviews: finished.reviews.map(({ step }) => step),
    startedAt: run.status.started_at,
  };
  // The edict is looked at before each try, since a failed push can wait for days.
  const delivery = await run.insist(async () => {
    if (!(await heedEdict(run)))
      return run.control('Push, and write the pull request').ensureDelivered(request);
    run.onSteer(
      `The edict has been amended (${run.nextName('amendment')}), and the request above is its new text. The change must meet that.`,
    );
    return undefined;
  });
  run.update(delivery ? { pr_url: delivery.url } : { delivering: false });
  const settled = [...(before?.settled ?? []), ...objections.flatMap(({ about }) => about ?? [])];
  const proven = { commit: run.status.current_sha!, green: delivery?.green ?? false, settled, accepted };
  return delivery && { phase: 'done', summary: delivery.title, proven };
}

export async function deliver(run: Run, change: Change, first: Finished | undefined): Promise<Ending> {
  for (let [finished, merges] = [first, 0]; finished; finished = await change.catchUp(finished), merges++) {
    run.pushed.push({ commit: run.status.current_sha!, start: change.start, outline: change.outline });
    const ending = await push(run, finished, merges < MOST_MERGES);
    if (ending) return ending;
  }
  return { phase: 'no_change', summary: 'No change was made.' };
}
