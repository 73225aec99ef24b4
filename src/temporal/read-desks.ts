import type { Client } from '@temporalio/client';
import { STATUS_MEMO } from '../domain/protocol.ts';
import { DESK_WORKFLOW, type DeskStatus } from '../domain/schedule.ts';

export interface OpenDesk {
  workflowId: string;
  status: DeskStatus;
}

/** Undefined unless it is open. */
export async function describeDesk(client: Client, workflowId: string): Promise<OpenDesk | undefined> {
  try {
    const { status, memo } = await client.workflow.getHandle(workflowId).describe();
    return status.name === 'RUNNING' ? { workflowId, status: memo![STATUS_MEMO] as DeskStatus } : undefined;
  } catch (error) {
    if ((error as Error).name === 'WorkflowNotFoundError') return undefined;
    throw error;
  }
}

export async function listDesks(client: Client): Promise<OpenDesk[]> {
  const query = `WorkflowType = '${DESK_WORKFLOW}' AND ExecutionStatus = 'Running'`;
  const ids = new Set<string>();
  for await (const { workflowId } of client.workflow.list({ query })) ids.add(workflowId);
  return (await Promise.all([...ids].map((id) => describeDesk(client, id)))).filter(
    (desk) => desk !== undefined,
  );
}
