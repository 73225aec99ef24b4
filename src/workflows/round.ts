import type { Prepared } from '../activities/control-activities.ts';
import type { Round } from '../domain/follow-up.ts';
import { testTheBase } from './baseline.ts';
import { Change } from './change.ts';
import { deliver, type Ending } from './delivery.ts';
import { adopt } from './planning.ts';
import type { Run } from './run.ts';

/** One round on an open pull request, from its head as that stands now. */
export async function playRound(run: Run, prepared: Prepared, round: Round): Promise<Ending> {
  const { id } = run.input;
  // The pull request is open already, and its proof says what the base is worth.
  run.acceptsRedBase = true;
  const change = new Change(run, prepared, await adopt(run, round.plan, false));
  if (round.remarks.length + round.checks.length === 0 && !round.conflicts) {
    await testTheBase(run, prepared);
    return deliver(run, change, await (round.repins ? change.repin() : change.prove()));
  }

  const feedback = await run.insist(() => run.control('Fetch the remarks and the logs').gatherFeedback(id));
  run.material = feedback.material;
  await (round.conflicts ? change.mergeRemote() : testTheBase(run, prepared));
  const answers = feedback.isOpen ? await change.respond() : undefined;
  const ending = await deliver(run, change, await change.polish());
  if (answers)
    await run.insist(() =>
      run.control('Answer in the threads').ensureAnswered(id, answers, ending.proven?.commit),
    );
  return ending;
}
