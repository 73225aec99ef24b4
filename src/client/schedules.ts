import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Client,
  isGrpcServiceError,
  ScheduleAlreadyRunning,
  type ScheduleDescription,
  type ScheduleOptionsAction,
} from '@temporalio/client';
import { remoteCredentials } from '../config/repos.ts';
import { InputError } from '../domain/errors.ts';
import { SHARED_QUEUE } from '../domain/protocol.ts';
import { DESK_SIGNALS, TICK_WORKFLOW, type TickInput, type TickRecord } from '../domain/schedule.ts';
import type { Secrets } from '../domain/secrets.ts';
import type { RunStatus } from '../domain/status.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { describeDesk } from '../temporal/read-desks.ts';
import { digest } from '../util/digest.ts';
import { readyDesk, signalDesk, tickNow, type TickOutcome } from './schedules-desk.ts';
import {
  describeAll,
  find,
  ID_PREFIX,
  inputOf,
  ofName,
  scheduleIds,
  type ScheduleQuery,
} from './schedules-find.ts';
import { checkRemote, planSessions, type SessionRequest, specOf, type Timing } from './schedules-plan.ts';
import type { Session } from './session.ts';
import { listRuns } from './status.ts';

export type { ScheduleQuery };
export type ScheduleRequest = SessionRequest & Timing;

export interface ScheduleReport {
  id: string;
  repo: string;
  name: string;
  /** The working branch. */
  branch: string;
  /** A shipped prompt's name, or a file. */
  prompt: string;
  cron: string | null;
  every: string | null;
  time_zone: string;
  max_turns: number;
  budget_usd: number;
  paused: boolean;
  /** The next few ticks. */
  next: string[];
  /** The latest ticks, newest first, with those that were idle or skipped. */
  ticks: TickRecord[];
  /** Those that Temporal dropped, as while the machine was off. */
  missed_ticks: number;
  /** The sessions of `ticks`. */
  sessions: RunStatus[];
  open_questions: number;
  problem: string | null;
}

const INVALID_ARGUMENT = 3;
/** All missed ticks fall due together, and the first of them displaces the rest. */
const POLICIES = { overlap: 'SKIP', catchupWindow: '365 days' } as const;
const INDEX_WAITS_MS = [0, 50, 100, 200, 400, 1000, 2000];

function actionOf(input: TickInput): ScheduleOptionsAction {
  return { type: 'startWorkflow', workflowType: TICK_WORKFLOW, taskQueue: SHARED_QUEUE, args: [input] };
}

async function reportOn(session: Session, schedule: ScheduleDescription): Promise<ScheduleReport> {
  const { desk, plan, when } = inputOf(schedule);
  const { state, info } = schedule;
  const status = (await describeDesk(await session.temporal(), desk.workflowId))?.status;
  const ticks = status?.ticks.filter(({ name }) => name === plan.name) ?? [];
  const ids = ticks.filter(({ outcome }) => outcome === 'session').map(({ id }) => id);
  return {
    ...{ id: schedule.scheduleId, repo: plan.template.repo.name, name: plan.name, branch: plan.branch },
    ...{ prompt: plan.prompt.file ?? plan.prompt.name, max_turns: plan.maxTurns, budget_usd: plan.budgetUsd },
    ...{ cron: when.cron ?? null, every: when.every ?? null, time_zone: when.timeZone, paused: state.paused },
    next: state.paused ? [] : info.nextActionTimes.slice(0, 5).map((time) => time.toISOString()),
    ticks,
    missed_ticks: info.numActionsSkippedOverlap + info.numActionsMissedCatchupWindow,
    sessions: ids.length > 0 ? await listRuns(session, { ids }) : [],
    open_questions: status?.questions.length ?? 0,
    problem: status?.problem ?? null,
  };
}

/** Schedules with their next ticks and their past sessions. It needs no worker. */
export async function listSchedules(session: Session, query: ScheduleQuery = {}): Promise<ScheduleReport[]> {
  const reports = await Promise.all(
    (await find(session, query, false)).map((each) => reportOn(session, each)),
  );
  return reports.sort(
    (one, other) => one.repo.localeCompare(other.repo) || one.name.localeCompare(other.name),
  );
}

/** One repo and name have one schedule, so adding it again changes it. */
export async function addSchedule(
  session: Session,
  request: ScheduleRequest,
): Promise<ScheduleReport & { replaced: boolean; notes: string[] }> {
  const { spec, when } = specOf(request);
  const planned = await planSessions(session.config, request);
  await checkRemote(session.config, planned.target, planned.plan);
  const scheduleId = ID_PREFIX + digest(remoteKey(planned.plan.template.repo.url), planned.plan.name);
  const plan = { ...planned.plan, scheduleId };
  const { desk, notes } = await readyDesk(session, plan, planned.secrets);
  const client = await session.temporal();
  const handle = client.schedule.getHandle(scheduleId);
  const input: TickInput = { desk, plan, when };
  const action = actionOf(input);
  let earlier: TickInput | undefined;
  try {
    await client.schedule.create({ scheduleId, spec, action, policies: POLICIES }).catch((error: unknown) => {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
      return handle.update(
        (old) => ((earlier = inputOf(old)), { spec, action, policies: POLICIES, state: old.state }),
      );
    });
  } catch (error) {
    const refusal = [error, (error as Error).cause].find(isGrpcServiceError);
    if (!(error instanceof TypeError) && Number(refusal?.code) !== INVALID_ARGUMENT) throw error;
    throw new InputError(
      `Temporal cannot use this schedule: ${refusal?.details ?? (error as Error).message}`,
    );
  }
  await signalDesk(session, input, DESK_SIGNALS.listed, plan, true);
  if (earlier && earlier.desk.workflowId !== desk.workflowId) await tellDesk(client, earlier, false);
  // Every other command finds it through Temporal's index, which trails.
  for (const wait of INDEX_WAITS_MS)
    if (await sleep(wait).then(async () => (await scheduleIds(client)).includes(scheduleId))) break;
  const report = await reportOn(session, await handle.describe());
  const never =
    !report.paused && report.next.length === 0
      ? ['This time never comes, so only `trigger` starts a session.']
      : [];
  const keyless = planned.secrets.model
    ? []
    : ['This shell has no model key, so sessions run only if the worker or an earlier `add` has one.'];
  return {
    ...report,
    replaced: earlier !== undefined,
    notes: [...planned.notes, ...notes, ...never, ...keyless],
  };
}

async function tellDesk(client: Client, { desk, plan }: TickInput, isListed: boolean): Promise<void> {
  if (await describeDesk(client, desk.workflowId))
    await client.workflow.getHandle(desk.workflowId).signal(DESK_SIGNALS.listed, plan, isListed);
}

function keysOf({ config }: Session): Secrets {
  return { ...config.secrets, remotes: remoteCredentials(config) };
}

/** A session that is running goes on. Resuming leaves this shell's keys for the sessions to come. */
export async function setSchedulesPaused(
  session: Session,
  query: ScheduleQuery,
  paused: boolean,
): Promise<ScheduleReport[]> {
  const changed = (await find(session, query, true)).map(async (schedule) => {
    const handle = (await session.temporal()).schedule.getHandle(schedule.scheduleId);
    if (!paused) await readyDesk(session, inputOf(schedule).plan, keysOf(session));
    await (paused ? handle.pause() : handle.unpause());
    return reportOn(session, await handle.describe());
  });
  return Promise.all(changed);
}

/** One tick now, paused or not. Like any tick, it starts no session if there is nothing to do. */
export async function triggerSchedule(session: Session, query: ScheduleQuery): Promise<TickOutcome> {
  const plans = (await find(session, query, true)).map((each) => inputOf(each).plan);
  if (plans.length > 1)
    throw new InputError(
      `This repo has several schedules. Pass --name with one of: ${plans.map(({ name }) => name).join(', ')}.`,
    );
  return tickNow(session, plans[0]!, keysOf(session), 'trigger');
}

/** The working branch stays, and a session that is running goes on. */
export async function removeSchedules(session: Session, query: ScheduleQuery): Promise<ScheduleReport[]> {
  return Promise.all((await find(session, query, true)).map((schedule) => remove(session, schedule)));
}

async function remove(session: Session, schedule: ScheduleDescription): Promise<ScheduleReport> {
  const [client, report] = await Promise.all([session.temporal(), reportOn(session, schedule)]);
  await client.schedule.getHandle(schedule.scheduleId).delete();
  await tellDesk(client, inputOf(schedule), false);
  return { ...report, next: [] };
}

/** For entries that leave the registry. Otherwise their sessions would go on, and be paid for. */
export async function removeSchedulesOf(session: Session, aliases: readonly string[]): Promise<void> {
  const all = aliases.length > 0 ? await describeAll(session) : [];
  for (const alias of new Set(aliases))
    for (const schedule of await ofName(session, all, alias)) await remove(session, schedule);
}

/** They are found before `renameEntry` runs, so that nothing is renamed while Temporal is away. */
export async function renameInSchedules(
  session: Session,
  from: string,
  to: string,
  renameEntry: () => Promise<void>,
): Promise<void> {
  const schedules = await ofName(session, await describeAll(session), from);
  await renameEntry();
  for (const schedule of schedules) {
    const [client, input] = [await session.temporal(), inputOf(schedule)];
    input.plan.template.repo.name = to;
    await client.schedule
      .getHandle(schedule.scheduleId)
      .update((old) => ({ ...old, action: actionOf(input) }));
    await tellDesk(client, input, true);
  }
}
