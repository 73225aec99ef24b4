import type { FollowUpActivities } from '../activities/follow-up-activities.ts';
import type { FollowUpInput } from '../domain/follow-up.ts';
import { nearHost } from './activities.ts';
import type { Run } from './run.ts';

/** Waits until the run's edict may be built. Returns whether it was amended, and the run then has its new text. */
export async function heedEdict(run: Run): Promise<boolean> {
  const { input } = run;
  if (input.options?.edict === undefined) return false;
  for (;;) {
    const { hold, amended } = await run.insist(() =>
      run.control('Look for a dissent').checkEdict(input.id, input.intent),
    );
    if (amended) input.intent = amended;
    if (!hold) return amended !== undefined;
    await run.pause(hold);
  }
}

/** Why the follow-up of an edict's pull request may neither pay for a round nor merge. */
export async function edictHold({ run, host }: FollowUpInput, branch: string): Promise<string | undefined> {
  const { id, repo, intent, settings, options: { edict } = {} } = run;
  if (edict === undefined) return undefined;
  return nearHost(host, 'Look for a dissent', (errands: FollowUpActivities) =>
    errands.lookAtEdict({ id, repo, intent, edict, branch, clones: settings.clones }),
  );
}
