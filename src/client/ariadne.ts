import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { InputError } from '../domain/errors.ts';
import { RUN_ID } from '../domain/protocol.ts';
import type { InboxItem, RunStatus } from '../domain/status.ts';
import { answer } from './control.ts';
import type { Decision } from '../domain/inbox.ts';
import { listRunFiles, readRunFile } from './follow.ts';
import type { Session } from './session.ts';
import { getStatus, listRuns, type RunReport } from './status.ts';

/** The inbox has a run's plans, and its reviews: all else that it holds for a person. */
export type Waiting = 'plans' | 'review';

export type WaitingItem = InboxItem & Pick<RunStatus, 'repo' | 'title'> & { run: string };

export function waitingIn(runs: RunStatus[], kind: Waiting): WaitingItem[] {
  return runs.flatMap(({ id: run, repo, title, inbox }) =>
    inbox
      .filter(({ about_plan }) => Boolean(about_plan) === (kind === 'plans'))
      .map((item) => ({ ...item, run, repo, title })),
  );
}

export async function listWaiting(session: Session, kind: Waiting): Promise<WaitingItem[]> {
  return waitingIn(await listRuns(session, { open: true, paused: true }), kind);
}

/** `id` is the item's, or its run's. */
async function findWaiting(
  session: Session,
  kind: Waiting,
  id: string,
): Promise<{ status: RunReport; item: WaitingItem }> {
  const status = await getStatus(session, id);
  const item = waitingIn([status], kind).find((each) => [each.id, each.run].includes(id.trim()));
  if (item) return { status, item };
  throw new InputError(
    `${id} holds no ${kind === 'plans' ? 'plan' : 'change'} for you. \`daedalus ariadne ${kind} list\` shows what does.`,
  );
}

/** With the diff, where one waits for approval. */
export async function showWaiting(
  session: Session,
  kind: Waiting,
  id: string,
): Promise<WaitingItem & { diff: string | null }> {
  const { status, item } = await findWaiting(session, kind, id);
  const file = 'change.diff';
  const hasDiff = item.reason.endsWith(file) && (await listRunFiles(session, status)).includes(file);
  return { ...item, diff: hasDiff ? await readRunFile(session, status, file) : null };
}

export async function decideWaiting(
  session: Session,
  kind: Waiting,
  id: string,
  decision: Decision,
): Promise<RunReport> {
  return answer(session, (await findWaiting(session, kind, id)).item.id, decision);
}

/** Whether `plans approve` was given a file, and not a run that waits. */
export function isPlanFile(given: string, cwd: string): boolean {
  return existsSync(resolve(cwd, given)) || !RUN_ID.test(given.trim().replace(/-\d+$/, ''));
}
