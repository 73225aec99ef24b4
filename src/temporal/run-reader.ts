import type { Client } from '@temporalio/client';
import type { Config } from '../config/config.ts';
import { runningWorker } from '../config/state-files.ts';
import type { FollowUpStatus } from '../domain/follow-up.ts';
import type { HostState } from '../domain/hosts.ts';
import { spendSchema } from '../domain/spend.ts';
import type { RunStatus } from '../domain/status.ts';
import { listDesks, type OpenDesk } from './read-desks.ts';
import { describeFollowUp, listStuckFollowUps } from './read-follow-ups.ts';
import { describeHost, lastHeartbeat, listHosts, type PendingActivity } from './read-hosts.ts';
import { type Execution, executionOf, listExecutions, type RunFilter } from './read-status.ts';
import { isEmbedded, linkToRun, uiUrl } from './server-info.ts';

export interface RunReport extends RunStatus {
  /** Why a run that is not paused makes no progress right now. */
  waiting: string | null;
  temporal_url: string | null;
  /** What has become of its pull request. */
  follow_up: FollowUpStatus | null;
}

export type Located = Pick<Execution, 'workflowId' | 'runId'>;

/** Everything here is read from Temporal alone, so it needs no worker. */
export interface RunReader {
  list(filter: RunFilter): Promise<Execution[]>;
  describe(located: Located): Promise<RunReport>;
  desks(nothing: object): Promise<OpenDesk[]>;
  hosts(nothing: object): Promise<HostState[]>;
  stuckFollowUps(nothing: object): Promise<FollowUpStatus[]>;
}

/** A run that finds room at once never shows as waiting for it. */
const QUEUED_AFTER_MS = 2000;

async function absentWorker(
  client: Client,
  config: Config,
  { id, host }: RunStatus,
): Promise<string | undefined> {
  const local = runningWorker(config);
  if (local && local.host === host) return undefined;
  if (isEmbedded(config) && !local) return 'The worker is not running. Start it with `daedalus up`.';
  const state = host ? await describeHost(client, host) : undefined;
  return state?.away
    ? `Its worker, ${state.id} on ${state.name}, is away. The run goes on when that returns, or on another with \`daedalus resume ${id} --elsewhere\`.`
    : undefined;
}

function waitingFor(status: RunStatus, pending: PendingActivity[]): string | null {
  const queued = pending.find(({ activityType }) => activityType?.name === 'pickHost');
  if (queued && Date.now() - Date.parse(status.started_at) > QUEUED_AFTER_MS) {
    const usual = 'The run waits its turn: for a worker with room, and for its share of the day’s budget.';
    return queued.lastFailure?.applicationFailureInfo?.type === 'Declined'
      ? queued.lastFailure.message!
      : usual;
  }
  const retry = pending.find(
    ({ nextAttemptScheduleTime, lastFailure }) =>
      nextAttemptScheduleTime && lastFailure?.applicationFailureInfo,
  );
  if (!retry) return null;
  const due = new Date(Number(retry.nextAttemptScheduleTime?.seconds) * 1000);
  return `${retry.lastFailure?.message} The next try is at ${due.toISOString()}.`;
}

async function reportOn(client: Client, config: Config, { workflowId, runId }: Located): Promise<RunReport> {
  const description = await client.workflow.getHandle(workflowId, runId).describe();
  const { status } = executionOf(description);
  const pending = description.raw.pendingActivities ?? [];
  const live = pending.flatMap((activity) => lastHeartbeat(activity, spendSchema) ?? []);
  const { cost_usd, cost_by_role } = [status, ...live].reduce((one, other) =>
    other.cost_usd > one.cost_usd ? other : one,
  );
  return {
    ...{ ...status, cost_usd, cost_by_role },
    waiting: status.ended_at
      ? null
      : ((await absentWorker(client, config, status)) ?? waitingFor(status, pending)),
    follow_up: status.pr_url ? await describeFollowUp(client, status.pr_url) : null,
    temporal_url: linkToRun(uiUrl(config), client.options.namespace, workflowId, runId) ?? null,
  };
}

export function runReader(client: Client, config: Config): RunReader {
  return {
    list: (filter) => listExecutions(client, filter),
    describe: (located) => reportOn(client, config, located),
    desks: () => listDesks(client),
    hosts: () => listHosts(client),
    stuckFollowUps: () => listStuckFollowUps(client),
  };
}
