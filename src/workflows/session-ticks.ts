import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  defineSignal,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  setHandler,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import {
  DESK_SIGNALS,
  DESK_WORKFLOW,
  deskOptions,
  type DeskState,
  newDesk,
  type SessionPlan,
  type SessionReport,
  type Tick,
  type TickInput,
} from '../domain/schedule.ts';
import { newRunId } from '../domain/start-options.ts';
import { carryOn } from './carry-on.ts';
import { Desk } from './session-desk.ts';

const EVENTS_IN_A_HISTORY = 1000;

/** What a Temporal Schedule starts. It only tells the desk, which it opens again if someone has terminated it. */
export async function tickWorkflow({ desk, plan }: TickInput): Promise<void> {
  await startChild(DESK_WORKFLOW, {
    ...deskOptions(desk.workflowId, newDesk(desk.id, desk.host, plan)),
    parentClosePolicy: ParentClosePolicy.ABANDON,
  }).catch((error: unknown) => {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  });
  const tick: Tick = { plan, id: newRunId(), cause: 'schedule' };
  await getExternalWorkflowHandle(desk.workflowId).signal(DESK_SIGNALS.tick, tick);
}

/** One for each working branch. It starts its sessions one at a time, and holds its questions and its keys. */
export async function deskWorkflow(state: DeskState): Promise<void> {
  const desk = new Desk(state);
  setHandler(defineSignal<[Tick]>(DESK_SIGNALS.tick), (tick) => desk.onTick(tick));
  setHandler(defineSignal<[string, string]>(DESK_SIGNALS.answer), (id, text) => desk.onAnswer(id, text));
  setHandler(defineSignal<[string, SessionReport]>(DESK_SIGNALS.report), (name, report) =>
    desk.onReport(name, report),
  );
  setHandler(defineSignal<[SessionPlan, boolean]>(DESK_SIGNALS.listed), (plan, isListed) =>
    desk.onListed(plan, isListed),
  );
  for (;;) {
    await desk.rest();
    await desk.tend();
    if (desk.isBusy) continue;
    if (!desk.isNeeded) return;
    if (workflowInfo().historyLength > EVENTS_IN_A_HISTORY) await carryOn<typeof deskWorkflow>(state);
  }
}
