import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowNotFoundError } from '@temporalio/client';
import { runningWorker } from '../config/state-files.ts';
import { BATCH_WORKFLOW, type BatchInput, type BatchStatus } from '../domain/batch.ts';
import { FinalError, InputError } from '../domain/errors.ts';
import { PROGRAMME_WORKFLOW } from '../domain/programme-run.ts';
import { SIGNALS, STATUS_QUERY } from '../domain/protocol.ts';
import { newRunId } from '../domain/start-options.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { listExecutions } from '../temporal/read-status.ts';
import { digest } from '../util/digest.ts';
import { type BatchPlan, type BatchRequest, resolveBatch } from './plan-batch.ts';
import { ensureEmbeddedService } from './service.ts';
import type { Session } from './session.ts';
import { listStanding, startOrJoin } from './standing.ts';
import { readyToStart } from './start-run.ts';
import { isBlank, listRuns, type Located } from './status.ts';

export interface StartedBatch extends BatchPlan, Located {
  id: string;
  /** This source had an open batch for these repos, and this is that batch. */
  attached: boolean;
}

export interface BatchSummary {
  id: string;
  source: string;
  tickets: number;
}

export interface Abandoned {
  batches: string[];
  runs: string[];
  /** The runs that end only when their worker is back. */
  pending: string[];
}

const SETTLE_MS = 20_000;

/** Not by its tickets, since those change while it is open. */
export function batchWorkflowId({ source, templates }: Pick<BatchInput, 'source' | 'templates'>): string {
  const repos = new Set(templates.map(({ repo }) => remoteKey(repo.url)));
  return `batch-${digest(/^label:/i.test(source) ? source.toLowerCase() : source, [...repos].sort())}`;
}

/** Checks every ticket, and starts nothing if one is bad. */
export async function startBatch(session: Session, request: BatchRequest): Promise<StartedBatch> {
  const { plan, input, secrets } = await resolveBatch(session.config, request);
  const fresh = newRunId();
  const notes = [...plan.notes, ...(await readyToStart(session, fresh, secrets))];
  const host = runningWorker(session.config)?.host ?? null;
  const workflowId = batchWorkflowId(input);
  const memo: BatchSummary = { id: fresh, source: input.source, tickets: input.tickets.length };
  const { id, runId } = await startOrJoin(session, {
    ...{ type: BATCH_WORKFLOW, workflowId, memo, secrets, summary: input.source },
    input: { ...input, id: fresh, host } satisfies BatchInput,
  });
  return { ...plan, notes, id, workflowId, runId, attached: id !== fresh };
}

/** Those that are open. */
export async function listBatches(session: Session): Promise<BatchSummary[]> {
  return (await listStanding<BatchSummary>(session, BATCH_WORKFLOW)).map(({ memo }) => memo);
}

export async function findBatch(session: Session, id: string): Promise<Located | undefined> {
  return (await listStanding(session, BATCH_WORKFLOW, id.trim()))[0];
}

/** An open batch needs a worker to answer. */
export async function describeBatch(session: Session, { workflowId, runId }: Located): Promise<BatchStatus> {
  const handle = (await session.temporal()).workflow.getHandle(workflowId, runId);
  const { name } = (await handle.describe()).status;
  if (name === 'COMPLETED') return handle.result() as Promise<BatchStatus>;
  if (name !== 'RUNNING')
    throw new FinalError('The batch was ended from outside. `daedalus runs` lists its runs.');
  return handle.query<BatchStatus>(STATUS_QUERY);
}

export async function getBatch(session: Session, id: string): Promise<BatchStatus> {
  const found = await findBatch(session, id);
  if (!found) throw new InputError(`There is no batch ${id}. \`daedalus batch\` lists the open ones.`);
  await ensureEmbeddedService(session);
  return describeBatch(session, found);
}

async function tellToAbandon(session: Session, { workflowId, runId }: Located): Promise<void> {
  try {
    await (await session.temporal()).workflow.getHandle(workflowId, runId).signal(SIGNALS.abandon);
  } catch (error) {
    // It has ended by itself.
    if (!(error instanceof WorkflowNotFoundError)) throw error;
  }
}

export async function settled<T>(look: () => Promise<T>, isDone: (seen: T) => boolean): Promise<T> {
  for (const start = Date.now(); ; await sleep(200)) {
    const seen = await look();
    if (isDone(seen) || Date.now() - start > SETTLE_MS) return seen;
  }
}

/** It starts nothing more, and abandons the runs that it has started. */
export async function abandonBatch(session: Session, batch: Located): Promise<BatchStatus> {
  await tellToAbandon(session, batch);
  await ensureEmbeddedService(session);
  return settled(
    () => describeBatch(session, batch),
    ({ ended }) => ended,
  );
}

/** Batches are told first, so that none starts a run in the place of one that has ended. */
export async function abandonAll(session: Session): Promise<Abandoned> {
  if (isBlank(session)) return { batches: [], runs: [], pending: [] };
  const batches = await listStanding<BatchSummary>(session, BATCH_WORKFLOW);
  for (const each of await listStanding(session, PROGRAMME_WORKFLOW)) await tellToAbandon(session, each);
  const open = await listExecutions(await session.temporal(), { open: true });
  for (const each of [...batches, ...open]) await tellToAbandon(session, each);
  if (batches.length + open.length > 0) await ensureEmbeddedService(session);
  const runs = open.map(({ status }) => status.id);
  const pending = await settled(
    async () =>
      (await listRuns(session, { open: true })).map(({ id }) => id).filter((id) => runs.includes(id)),
    (left) => left.length === 0,
  );
  return { batches: batches.map(({ memo }) => memo.id), runs, pending };
}
