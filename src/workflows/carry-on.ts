import { makeContinueAsNewFunc, type Workflow, workflowInfo } from '@temporalio/workflow';

/** Continues as new with the memo as it stands. Left alone, Temporal's SDK puts back the one that the workflow began with. */
export function carryOn<W extends Workflow>(...args: Parameters<W>): Promise<never> {
  return makeContinueAsNewFunc<W>({ memo: workflowInfo().memo })(...args);
}
