import type { ReconstructActivities } from '../activities/reconstruct-activities.ts';
import type { RunInput } from '../domain/run-input.ts';
import type { RunStatus } from '../domain/status.ts';
import { controlOn } from './activities.ts';
import { conduct } from './pipeline.ts';
import { findHost, luggageOf, pauseUnlessAttended } from './placement.ts';
import type { Run } from './run.ts';

const DRAFTS_BEFORE_ASKING = 3;
/** What the critic still doubts after this many goes to the owner, marked as doubted. */
const CRITIQUES = 2;

/** Rebuilds a period that the plan never recorded, and leaves it as pending entries. */
export function reconstructWorkflow(input: RunInput): Promise<RunStatus> {
  return conduct(input, async (run, journey) => {
    await findHost(run, journey);
    const luggage = luggageOf(run, journey);
    const prepared = await pauseUnlessAttended(run, () =>
      host(run, 'Take in the evidence').prepareReconstruction(input, luggage),
    );
    const { commit } = prepared;
    run.update({ current_sha: commit });
    for (let [round, { material }] = [1, prepared]; ; round++) {
      const draft = await soundDraft(run, commit, material);
      run.enter('reviewing');
      const { step } = await run.agent({
        role: 'momus',
        assignment: 'critique',
        commit,
        material: draft.material,
      });
      const verdict = await run.insist(() =>
        host(run, 'Weigh the critique').ensureCritiqueWeighed(input.id, draft.step, step),
      );
      material = verdict.material;
      if (verdict.objections && round < CRITIQUES) continue;
      const summary = await run.insist(() =>
        host(run, 'Add the pending entries').ensureDraftImported(input.id, draft.step, step),
      );
      run.update({ outcome: summary });
      return { phase: 'done', summary };
    }
  });
}

function host(run: Run, summary: string): ReconstructActivities {
  return controlOn<ReconstructActivities>(run.status.host!, summary);
}

/** A draft that has passed the check. */
async function soundDraft(
  run: Run,
  commit: string,
  first: string,
): Promise<{ step: string; material: string }> {
  run.enter('planning');
  for (let [drafts, material] = [1, first]; ; drafts++) {
    const { step } = await run.agent({ role: 'mnemosyne', assignment: 'reconstruct', commit, material });
    const verdict = await run.insist(() =>
      host(run, 'Check the proposal').ensureDraftChecked(run.input.id, step),
    );
    material = verdict.material;
    if (!verdict.objections) return { step, material };
    if (drafts % DRAFTS_BEFORE_ASKING === 0)
      await run.pause(`The proposal still fails its check. ${verdict.objections}`);
  }
}
