import { approvalsOf } from '../../client/ariadne-edicts.ts';
import { decideWaiting, isPlanFile, listWaiting, showWaiting, type Waiting } from '../../client/ariadne.ts';
import { type StartRequest, startRun } from '../../client/start-run.ts';
import { InputError } from '../../domain/errors.ts';
import type { Action } from '../../domain/status.ts';
import { oneLine } from '../../domain/text.ts';
import { attendOrDetach } from '../attend.ts';
import type { Invocation } from '../context.ts';
import { commandsFor } from '../format.ts';
import { print, table } from '../terminal.ts';
import { requestOf, type StartOptions } from './ariadne.ts';
import { announce } from './run.ts';

type Handler<Options = object> = (invocation: Invocation<Options>) => Promise<void>;

export function list(kind: Waiting): Handler {
  return async ({ session, options }) => {
    const items = await listWaiting(session, kind);
    const rows = items.map(({ id, repo, title, reason }) => [
      id,
      oneLine(repo, 30),
      oneLine(title, 50),
      oneLine(reason, 80),
    ]);
    print(options.json, items, () =>
      rows.length > 0 ? table([['ID', 'REPO', 'TITLE', 'WHY'], ...rows]) : 'Nothing waits for you.',
    );
  };
}

export function show(kind: Waiting): Handler {
  return async ({ session, args: [id], options }) => {
    const item = await showWaiting(session, kind, id!);
    print(options.json, item, () =>
      [item.title, item.reason, item.diff, commandsFor(item.run, item)].filter(Boolean).join('\n\n'),
    );
  };
}

export function decide(kind: Waiting, action: Action): Handler<{ by?: string }> {
  return async ({ session, args: [id, text], options }) => {
    const status = await decideWaiting(session, kind, id!, {
      action,
      text: text || undefined,
      by: options.by,
    });
    print(options.json, status, () => `The run goes on. Follow it with \`daedalus logs ${status.id} -f\`.`);
  };
}

async function start(
  { session, options }: Invocation<StartOptions>,
  work: Partial<StartRequest>,
): Promise<void> {
  const { approveDiff, approveRisky } = approvalsOf(options);
  const started = await startRun(session, {
    ...requestOf(options),
    approveDiff,
    approveRisky,
    casts: true,
    ...work,
  });
  announce(started);
  await attendOrDetach(session, started, { detach: true, json: options.json });
}

export async function newPlan(invocation: Invocation<StartOptions & { plan?: string }>): Promise<void> {
  const [[goal], { plan }] = [invocation.args, invocation.options];
  if (!goal && !plan) throw new InputError('Give a goal in quotes, or a plan file with --plan.');
  await start(invocation, { goal, plan, approvePlan: true });
}

export async function approvePlan(invocation: Invocation<StartOptions & { by?: string }>): Promise<void> {
  const [[plan = '', text], { by, mode, autoCommit, budget }] = [invocation.args, invocation.options];
  if (isPlanFile(plan, process.cwd()))
    return start(invocation, { plan, goal: text || undefined, approvedBy: by });
  if (mode || autoCommit || budget)
    throw new InputError(
      '--mode, --auto-commit and --budget go with a plan file. A run that waits has its own already.',
    );
  await decide('plans', 'approve')(invocation);
}
