import { type ForemanStatus, foremanWorkflowId } from '../domain/foreman.ts';
import { STATUS_MEMO } from '../domain/protocol.ts';
import type { Session } from './session.ts';
import { isBlank } from './status.ts';

/** What a programme's Foreman last said. It needs no worker. Undefined if it was never started. */
export async function readForeman(session: Session, programme: string): Promise<ForemanStatus | undefined> {
  if (isBlank(session)) return undefined;
  const { workflow } = await session.temporal();
  try {
    const { status, memo } = await workflow.getHandle(foremanWorkflowId(programme)).describe();
    return status.name === 'RUNNING' ? (memo![STATUS_MEMO] as ForemanStatus) : undefined;
  } catch (error) {
    if ((error as Error).name === 'WorkflowNotFoundError') return undefined;
    throw error;
  }
}
