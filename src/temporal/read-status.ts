import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { RUN_ID, RUN_WORKFLOWS, SEARCH_ATTRIBUTES, STATUS_MEMO } from '../domain/protocol.ts';
import { hasEnded, type RunStatus } from '../domain/status.ts';

export interface Execution {
  workflowId: string;
  runId: string;
  status: RunStatus;
}

/** A workflow that was terminated had no chance to say so in its memo. */
export function executionOf({
  workflowId,
  runId,
  memo,
  status: state,
  closeTime,
}: Omit<WorkflowExecutionInfo, 'raw'>): Execution {
  const status = memo?.[STATUS_MEMO] as RunStatus;
  if (state.name === 'RUNNING') return { workflowId, runId, status };
  const phase = hasEnded(status.phase)
    ? status.phase
    : /TERMINATED|CANCELLED/.test(state.name)
      ? 'abandoned'
      : 'failed';
  const ended_at = status.ended_at ?? closeTime?.toISOString() ?? null;
  return {
    workflowId,
    runId,
    status: { ...status, phase, ended_at, inbox: [], blocked_reason: null, current_task: null },
  };
}

const IDS_IN_A_QUERY = 100;

/** Asks for many ids, as many at a time as one query takes. */
export async function inBatches<T>(ids: string[], ask: (some: string[]) => Promise<T[]>): Promise<T[]> {
  const found: T[] = [];
  for (const left = [...new Set(ids)]; left.length > 0;)
    found.push(...(await ask(left.splice(0, IDS_IN_A_QUERY))));
  return found;
}

export interface RunFilter {
  ids?: string[];
  open?: boolean;
  paused?: boolean;
  limit?: number;
}

/** Newest first. It needs no worker. */
export async function listExecutions(
  client: Client,
  { ids, open, paused, limit = Infinity }: RunFilter,
): Promise<Execution[]> {
  const query = [
    `WorkflowType IN ('${RUN_WORKFLOWS.join("', '")}')`,
    ids && `${SEARCH_ATTRIBUTES.run} IN (${ids.map((id) => `'${RUN_ID.test(id) ? id : ''}'`).join(', ')})`,
    open !== undefined && `ExecutionStatus ${open ? '=' : '!='} 'Running'`,
    paused && `${SEARCH_ATTRIBUTES.phase} = 'awaiting_hitl'`,
  ];
  const found: Execution[] = [];
  for await (const info of client.workflow.list({
    query: query.filter(Boolean).join(' AND '),
    pageSize: Math.min(limit, 500),
  })) {
    if (info.memo?.[STATUS_MEMO] && found.push(executionOf(info)) >= limit) break;
  }
  return found.sort((one, other) => other.status.started_at.localeCompare(one.status.started_at));
}
