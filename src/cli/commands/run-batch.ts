import { setTimeout as sleep } from 'node:timers/promises';
import { describeBatch, startBatch, type StartedBatch } from '../../client/batch.ts';
import { type BatchRequest, planBatch } from '../../client/plan-batch.ts';
import type { Session } from '../../client/session.ts';
import { listInbox } from '../../client/inbox.ts';
import { type BatchStatus, resultOf, wentWrong } from '../../domain/batch.ts';
import { FinalError } from '../../domain/errors.ts';
import type { Invocation } from '../context.ts';
import { formatBatch, formatBatchPlan } from '../format-batch.ts';
import { commandsFor } from '../format.ts';
import { detachOnInterrupt, print, say } from '../terminal.ts';

type Options = Omit<BatchRequest, 'cwd'> & { dryRun?: boolean; detach?: boolean; budget?: number };

const POLL_MS = 1000;

/** Returns at the batch's end, or with no terminal when all that is left waits for a person. */
async function follow(session: Session, batch: StartedBatch): Promise<BatchStatus> {
  const said = new Set<string>();
  const sayOnce = (text: string): void => {
    if (!said.has(text)) say(text);
    said.add(text);
  };
  for (let wasStuck = false; ; await sleep(POLL_MS)) {
    // A worker that is away only interrupts the news.
    const status = await describeBatch(session, batch).catch((error: unknown) => {
      if (error instanceof FinalError) throw error;
    });
    if (!status) continue;
    for (const each of status.tickets.filter(({ state }) => state !== 'waiting'))
      sayOnce(
        [`${each.ticket}: ${each.state}`, each.run && `(${each.run})`, resultOf(each)]
          .filter(Boolean)
          .join(' '),
      );
    if (status.ended) return status;
    const started = status.tickets.filter(({ state }) => state === 'started');
    const inbox = (await listInbox(session, { kind: 'run' })).filter(({ run }) =>
      started.some((each) => each.run === run),
    );
    for (const item of inbox)
      sayOnce(`${item.id} waits for you: ${item.reason}\n${commandsFor(item.run!, item)}`);
    const isStuck =
      started.length > 0 &&
      started.every(({ run }) => inbox.some((item) => item.run === run && !item.lifts_at));
    // At one look, the next run may be just about to start.
    if (isStuck && wasStuck && !process.stdin.isTTY) return status;
    wasStuck = isStuck;
  }
}

export async function runBatch({ session, options }: Invocation<Options>): Promise<number> {
  const request = { ...options, budgetUsd: options.budget, cwd: process.cwd() };
  if (options.dryRun) {
    const plan = await planBatch(session, request);
    print(options.json, plan, () => formatBatchPlan(plan));
    return 0;
  }
  const started = await startBatch(session, request);
  const { workflowId: _workflowId, runId: _runId, ...shown } = started;
  const { id } = started;
  say(
    started.attached
      ? `${started.source} is already running as batch ${id}, so this attaches to it. Tickets that are new since it started wait for the next batch.`
      : `${formatBatchPlan(started)}\nBatch ${id} has started.\n`,
  );
  const following = `See it with \`daedalus batch ${id}\`, or stop it with \`daedalus abandon ${id}\`.`;
  if (options.detach) {
    say(following);
    print(options.json, shown, () => id);
    return 0;
  }
  detachOnInterrupt(`the batch goes on. ${following}`);
  const status = await follow(session, started);
  if (!status.ended) say(`The batch goes on when you have answered. ${following}`);
  print(options.json, status, () => formatBatch(status));
  return !status.ended ? 3 : Number(status.tickets.some(wentWrong));
}
