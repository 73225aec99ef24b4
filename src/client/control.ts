import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { remoteCredentials } from '../config/repos.ts';
import { refreshRunSecrets, runningWorker } from '../config/state-files.ts';
import { InputError } from '../domain/errors.ts';
import type { Decision } from '../domain/inbox.ts';
import { payloadBytes } from '../domain/payload.ts';
import {
  type Answer,
  followUpWorkflowId,
  MAX_STEERING_CHARACTERS,
  type Move,
  SIGNALS,
} from '../domain/protocol.ts';
import { redact } from '../domain/redact.ts';
import type { Action, InboxItem } from '../domain/status.ts';
import { NO_ROOM_FOR_STEERING, steeringRoom } from '../domain/steering.ts';
import { oneLine, usd } from '../domain/text.ts';
import { readPlanFile } from './plan-file.ts';
import { ensureEmbeddedService } from './service.ts';
import type { Session } from './session.ts';
import { describe, listWorkers, locate, type Located, type RunReport } from './status.ts';

const SETTLE_MS = 20_000;

function isFollowed({ id, ended_at, follow_up }: RunReport): boolean {
  return ended_at !== null && follow_up?.run === id && ['watching', 'working'].includes(follow_up.state);
}

/** With `orFollowed`, a run whose pull request is still followed counts as open too. */
async function openRun(
  session: Session,
  id: string,
  orFollowed = false,
): Promise<{ located: Located; status: RunReport }> {
  const located = await locate(session, id);
  const status = await describe(session, located);
  if (status.ended_at && !(orFollowed && isFollowed(status)))
    throw new InputError(`The run ${status.id} has ended (${status.phase}).`);
  return { located, status };
}

async function signal(
  session: Session,
  { workflowId, runId }: Pick<Located, 'workflowId'> & Partial<Located>,
  name: string,
  ...args: unknown[]
): Promise<void> {
  await (await session.temporal()).workflow.getHandle(workflowId, runId).signal(name, ...args);
}

/** A signal is safe with Temporal at once. This waits a little for the run to show it. */
async function settle(
  session: Session,
  located: Located,
  shows: (status: RunReport) => boolean,
): Promise<RunReport> {
  for (const start = Date.now(); ; await sleep(50)) {
    const status = await describe(session, located);
    if (shows(status) || (status.ended_at && !isFollowed(status)) || Date.now() - start > SETTLE_MS)
      return status;
  }
}

export function checkedText({ config }: Session, text: string): string {
  if (text.trim() === '') throw new InputError('The message is empty. Say what the agents should do.');
  if (text.length > MAX_STEERING_CHARACTERS)
    throw new InputError(`A message may have ${MAX_STEERING_CHARACTERS} characters at most.`);
  return redact(text.trim(), config.secrets);
}

function refuseLateGuidance({ id, branch, delivering }: RunReport): void {
  if (!delivering) return;
  throw new InputError(
    `The agents of ${id} are done, and only the delivery is left, so nobody would read this. To change the work, run again: with \`--continue ${branch}\` once it is pushed.`,
  );
}

function refuseExcessGuidance({ steering_room = steeringRoom([]) }: RunReport, text: string): void {
  if (payloadBytes(text) > steering_room) throw new InputError(NO_ROOM_FOR_STEERING);
}

/** Reaches the agents that are running at their next tool call, and every later step. */
export async function steer(session: Session, id: string, text: string): Promise<RunReport> {
  const message = checkedText(session, text);
  const { located, status } = await openRun(session, id);
  refuseLateGuidance(status);
  refuseExcessGuidance(status, message);
  await signal(session, located, SIGNALS.steer, message);
  return describe(session, located);
}

function followUpOf({ pr_url }: RunReport): Pick<Located, 'workflowId'> {
  return { workflowId: followUpWorkflowId(pr_url!) };
}

/** Stops the agents and pushes nothing. The work so far stays on disk. For a run that is done, it ends the follow-up. */
export async function abandon(session: Session, id: string): Promise<RunReport> {
  const { located, status } = await openRun(session, id, true);
  await signal(session, status.ended_at ? followUpOf(status) : located, SIGNALS.abandon);
  await ensureEmbeddedService(session);
  return settle(session, located, ({ ended_at }) => ended_at !== status.ended_at);
}

/** Starts a run again on another worker: from what it has pushed, or else from its plan. */
export async function moveElsewhere(session: Session, id: string): Promise<RunReport> {
  const { located, status } = await openRun(session, id);
  const { host: from, cost_usd, cost_by_role } = status;
  if (!from) throw new InputError(`The run ${status.id} is on no worker yet.`);
  if (!(await listWorkers(session)).some((worker) => worker.id !== from && !worker.away))
    throw new InputError(`No worker other than ${from} is running. Start one on the same Temporal server.`);
  await leaveKeys(session, status.id);
  await signal(session, located, SIGNALS.move, { from, spend: { cost_usd, cost_by_role } } satisfies Move);
  return settle(session, located, ({ host }) => host !== from);
}

export async function leaveKeys({ config }: Session, run: string): Promise<void> {
  if (runningWorker(config))
    await refreshRunSecrets(config, run, { ...config.secrets, remotes: remoteCredentials(config) });
}

function itemsToAnswer({ id: run, inbox, phase }: RunReport, id: string, action: Action): InboxItem[] {
  const named = inbox.filter((item) => id === run || item.id === id);
  if (named.length === 0) {
    throw new InputError(
      id === run
        ? `The run ${run} is not paused (${phase}), so there is nothing to ${action}.`
        : `${id} is not in the inbox.`,
    );
  }
  const items = named.filter(({ actions }) => actions.includes(action));
  if (items.length === 0) {
    const commands = [...named[0]!.actions, 'abandon'].map((each) => `\`daedalus ${each} ${run}\``);
    throw new InputError(`This pause does not take ${action}. Use ${commands.join(' or ')}.`);
  }
  if (items.length > 1 && action !== 'resume')
    throw new InputError(`Name the item: ${items.map((item) => item.id).join(' or ')}.`);
  return items;
}

/** Answers a run's open inbox items, or the one that `id` names. */
export async function answer(session: Session, id: string, decision: Decision): Promise<RunReport> {
  const { config } = session;
  const { action, budgetUsd } = decision;
  const text = decision.text === undefined ? undefined : checkedText(session, decision.text);
  const { located, status } = await openRun(session, id, action === 'resume' && !text);
  if (text) refuseLateGuidance(status);
  if (text) refuseExcessGuidance(status, text);
  const items = status.ended_at ? [] : itemsToAnswer(status, id.trim(), action);
  const { cost_usd } = status.ended_at ? status.follow_up! : status;
  if (budgetUsd !== undefined && budgetUsd <= cost_usd) {
    throw new InputError(
      `The run has spent ${usd(cost_usd)} already. --budget is its new total, so it must be more.`,
    );
  }
  const aboutPlan = items.some((item) => item.about_plan);
  if (decision.plan && !aboutPlan)
    throw new InputError('--plan fits only a run whose plan waits for approval.');
  if (action === 'reject' && !text && !decision.plan) {
    throw new InputError(
      `Say what should change: \`daedalus reject ${id} "…"\`. To end the run, use \`daedalus abandon ${status.id}\`.`,
    );
  }
  const file =
    decision.plan ??
    (aboutPlan && status.plan_file && existsSync(status.plan_file.path) ? status.plan_file.path : undefined);
  const written = file === undefined ? undefined : readPlanFile(file, process.cwd(), config.secrets);
  const edited =
    decision.plan !== undefined || written?.planFile.digest !== status.plan_file?.digest
      ? written
      : undefined;

  await ensureEmbeddedService(session);
  await leaveKeys(session, status.id);
  if (status.ended_at) await signal(session, followUpOf(status), SIGNALS.answer, { budgetUsd });
  for (const item of items)
    await signal(session, located, SIGNALS.answer, {
      item: item.id,
      action,
      text,
      by: decision.by && oneLine(decision.by, 100),
      budgetUsd,
      dailyBudgetUsd: config.dailyBudgetUsd,
      ...edited,
    } satisfies Answer);
  const after = await settle(
    session,
    located,
    ({ inbox }) => !inbox.some((open) => items.some((item) => item.id === open.id)),
  );
  if (edited && action === 'approve') {
    throw new InputError(
      `${edited.planFile.path} was edited, which voids the approval. The run now has the edited plan: see \`daedalus inbox\`.`,
    );
  }
  return after;
}
