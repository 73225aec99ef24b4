import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { type ChildWorkflowHandle, ParentClosePolicy, startChild } from '@temporalio/workflow';
import type { ErrandActivities } from '../activities/errand-activities.ts';
import type { TicketActivities } from '../activities/ticket-activities.ts';
import { PIPELINE_WORKFLOW } from '../domain/protocol.ts';
import type { RunInput } from '../domain/run-input.ts';
import { startOptionsOf } from '../domain/start-options.ts';
import { nearHost } from './activities.ts';
import type { pipelineWorkflow } from './pipeline.ts';

export type Errands = ErrandActivities & TicketActivities;
export type Child = ChildWorkflowHandle<typeof pipelineWorkflow>;

/** Starts a run that outlives its parent, with the parent's keys. Undefined if its ticket is running already. */
export async function launch(
  parent: { id: string; host: string | null },
  workflowId: string,
  input: RunInput,
  type = PIPELINE_WORKFLOW,
): Promise<Child | undefined> {
  await nearHost(parent.host, 'Share the keys', (errands: Errands) =>
    errands.ensureKeysShared(parent.id, input.id),
  );
  try {
    return await startChild<typeof pipelineWorkflow>(type, {
      ...startOptionsOf(input),
      workflowId,
      args: [input],
      parentClosePolicy: ParentClosePolicy.ABANDON,
      cancellationType: 'ABANDON',
    });
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return undefined;
    throw error;
  }
}
