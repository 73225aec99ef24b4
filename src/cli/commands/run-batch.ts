import { describeBatch, startBatch } from '../../client/batch.ts';
import { type BatchRequest, planBatch } from '../../client/plan-batch.ts';
import { wentWrong } from '../../domain/batch.ts';
import type { Invocation } from '../context.ts';
import { followRuns } from '../follow-runs.ts';
import { formatBatch, formatBatchPlan } from '../format-batch.ts';
import { detachOnInterrupt, print, say } from '../terminal.ts';

type Options = Omit<BatchRequest, 'cwd'> & { dryRun?: boolean; detach?: boolean; budget?: number };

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
  const status = await followRuns(session, () => describeBatch(session, started));
  if (!status.ended) say(`The batch goes on when you have answered. ${following}`);
  print(options.json, status, () => formatBatch(status));
  return !status.ended ? 3 : Number(status.tickets.some(wentWrong));
}
