import { setTimeout as sleep } from 'node:timers/promises';
import { runningWorker } from '../config/state-files.ts';
import { FinalError } from '../domain/errors.ts';
import { STATUS_MEMO } from '../domain/protocol.ts';
import {
  DESK_SIGNALS,
  DESK_WORKFLOW,
  deskOptions,
  type DeskStatus,
  newDesk,
  type SessionPlan,
  type Tick,
  type TickInput,
  type TickRecord,
} from '../domain/schedule.ts';
import type { Secrets } from '../domain/secrets.ts';
import { newRunId } from '../domain/start-options.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { describeDesk } from '../temporal/read-desks.ts';
import { digest } from '../util/digest.ts';
import { planSessions, type SessionRequest } from './schedules-plan.ts';
import { ensureEmbeddedService } from './service.ts';
import type { Session } from './session.ts';
import { readyToStart } from './start-run.ts';

const PATIENCE_MS = 60_000;

/** What came of a tick that a person asked for. `id` is the session's, if there is or will be one. */
export interface TickOutcome extends Pick<TickRecord, 'id' | 'name' | 'reason'> {
  repo: string;
  branch: string;
  /** `queued`: it follows the session that is running, or waits for a worker. */
  outcome: TickRecord['outcome'] | 'queued';
  notes: string[];
}

export function deskIdOf({ template, branch }: SessionPlan): string {
  return `desk-${digest(remoteKey(template.repo.url), branch)}`;
}

/** Leaves this shell's keys with the plan's desk, for the sessions that start when no shell is near. */
export async function readyDesk(
  session: Session,
  plan: SessionPlan,
  secrets: Secrets,
): Promise<{ desk: TickInput['desk']; notes: string[] }> {
  const workflowId = deskIdOf(plan);
  if (secrets.model) await ensureEmbeddedService(session);
  const id = (await describeDesk(await session.temporal(), workflowId))?.status.id ?? newRunId();
  const notes = await readyToStart(session, id, secrets);
  return { desk: { workflowId, id, host: runningWorker(session.config)?.host ?? null }, notes };
}

/** Opens the desk, if it is not open. */
export async function signalDesk(
  session: Session,
  { desk, plan }: Pick<TickInput, 'desk' | 'plan'>,
  signal: string,
  ...signalArgs: unknown[]
): Promise<void> {
  const options = deskOptions(desk.workflowId, newDesk(desk.id, desk.host, plan));
  await (
    await session.temporal()
  ).workflow.signalWithStart(DESK_WORKFLOW, { ...options, signal, signalArgs });
}

/** The desk's status once `shows` holds of it, or after a while as it is. */
export async function untilDeskShows(
  session: Session,
  workflowId: string,
  shows: (status: DeskStatus) => boolean,
): Promise<DeskStatus> {
  const handle = (await session.temporal()).workflow.getHandle(workflowId);
  for (const start = Date.now(); ; await sleep(50)) {
    const status = (await handle.describe()).memo![STATUS_MEMO] as DeskStatus;
    if (shows(status) || Date.now() - start > PATIENCE_MS) return status;
  }
}

export async function tickNow(
  session: Session,
  plan: SessionPlan,
  secrets: Secrets,
  cause: Tick['cause'],
): Promise<TickOutcome> {
  const { desk, notes } = await readyDesk(session, plan, secrets);
  const id = newRunId();
  await signalDesk(session, { desk, plan }, DESK_SIGNALS.tick, { plan, id, cause } satisfies Tick);
  const { ticks, repo, branch } = await untilDeskShows(
    session,
    desk.workflowId,
    ({ ticks, running, queued }) =>
      notes.length > 0 ||
      ticks.some((tick) => tick.id === id) ||
      (running !== null && running !== id && queued.includes(id)),
  );
  const { outcome = 'queued', reason } = ticks.find((tick) => tick.id === id) ?? {};
  if (outcome === 'failed') throw new FinalError(reason);
  return { id, name: plan.name, repo, branch, outcome, notes };
}

/** Runs any prompt once, with or without a schedule, and whether or not anything is new. */
export async function startSession(session: Session, request: SessionRequest): Promise<TickOutcome> {
  const { plan, secrets, notes } = await planSessions(session.config, request);
  const started = await tickNow(session, plan, secrets, 'demand');
  return { ...started, notes: [...notes, ...started.notes] };
}
