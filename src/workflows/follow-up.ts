import {
  ActivityFailure,
  defineSignal,
  isCancellation,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { FollowUpInput, FollowUpStatus, Proven } from '../domain/follow-up.ts';
import { LANDED_SIGNAL } from '../domain/programme-run.ts';
import { type Answer, SIGNALS } from '../domain/protocol.ts';
import { carryOn } from './carry-on.ts';
import { tellIfOpen } from './funding.ts';
import { causeOf } from './run.ts';
import { Steward } from './steward.ts';

/** A short history is quick to replay, and a worker may hold hundreds of these. */
const EVENTS_IN_A_HISTORY = 1000;

/** Stays with a pull request until it is merged or closed. Between looks it is only a timer. */
export async function followUpWorkflow(input: FollowUpInput): Promise<FollowUpStatus> {
  const steward = new Steward(input);
  setHandler(defineSignal<[Partial<Answer>]>(SIGNALS.answer), (answer) => steward.onResume(answer));
  setHandler(defineSignal<[Proven]>(SIGNALS.proven), (proven) => void (input.proven = proven));
  setHandler(defineSignal(SIGNALS.abandon), () => steward.end('stopped'));

  while (!steward.hasEnded) {
    await steward.rest();
    try {
      if (!steward.hasEnded) await steward.report(await steward.tend());
    } catch (error) {
      if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
      await steward.report(`The pull request cannot be followed. ${causeOf(error).message}`);
    }
    if (steward.isAtRest && workflowInfo().historyLength > EVENTS_IN_A_HISTORY)
      await carryOn<typeof followUpWorkflow>(input);
  }
  await steward.stopTheRound();
  const { funder } = input.run.options ?? {};
  if (funder) await tellIfOpen(funder.workflowId, LANDED_SIGNAL, input.run.id, input.status.state);
  return input.status;
}
