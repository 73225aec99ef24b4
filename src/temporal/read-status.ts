import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { executionInfoFromRaw } from '@temporalio/client/lib/helpers';
import { RUN_ID, RUN_WORKFLOWS, SEARCH_ATTRIBUTES, STATUS_MEMO } from '../domain/protocol.ts';
import { hasEnded, type Phase, type RunStatus } from '../domain/status.ts';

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

export interface PageQuery {
  repo?: string;
  phase?: Phase;
  open?: boolean;
  limit: number;
  /** The `next` of the page before. */
  cursor?: string;
}

function queryOf({ ids, open, paused, repo, phase }: RunFilter & Partial<PageQuery>): string {
  return [
    `WorkflowType IN ('${RUN_WORKFLOWS.join("', '")}')`,
    ids && `${SEARCH_ATTRIBUTES.run} IN (${ids.map((id) => `'${RUN_ID.test(id) ? id : ''}'`).join(', ')})`,
    open !== undefined && `ExecutionStatus ${open ? '=' : '!='} 'Running'`,
    (paused || phase) && `${SEARCH_ATTRIBUTES.phase} = '${phase ?? 'awaiting_hitl'}'`,
    repo && `${SEARCH_ATTRIBUTES.repo} = '${repo.replace(/['\\]/g, '\\$&')}'`,
  ]
    .filter(Boolean)
    .join(' AND ');
}

/** Newest first. It needs no worker. */
export async function listExecutions(client: Client, filter: RunFilter): Promise<Execution[]> {
  const { limit = Infinity } = filter;
  const found: Execution[] = [];
  for await (const info of client.workflow.list({ query: queryOf(filter), pageSize: Math.min(limit, 500) })) {
    if (info.memo?.[STATUS_MEMO] && found.push(executionOf(info)) >= limit) break;
  }
  return found.sort((one, other) => other.status.started_at.localeCompare(one.status.started_at));
}

export interface RunPage {
  runs: RunStatus[];
  next: string | null;
}

/** In Temporal's order: the open runs, and then those that ended last. */
export async function pageExecutions(client: Client, page: PageQuery): Promise<RunPage> {
  const { namespace, loadedDataConverter } = client.options;
  const { executions, nextPageToken } = await client.workflowService.listWorkflowExecutions({
    namespace,
    query: queryOf(page),
    pageSize: page.limit,
    nextPageToken: Buffer.from(page.cursor ?? '', 'base64url'),
  });
  const infos = await Promise.all(
    executions.map((raw) => executionInfoFromRaw(raw, loadedDataConverter, raw, namespace)),
  );
  return {
    runs: infos.filter(({ memo }) => memo?.[STATUS_MEMO]).map((info) => executionOf(info).status),
    next: Buffer.from(nextPageToken ?? []).toString('base64url') || null,
  };
}
