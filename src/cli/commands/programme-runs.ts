import * as runs from '../../client/programme-runs.ts';
import { wentWrong } from '../../domain/batch.ts';
import type { ProgrammeRunStatus } from '../../domain/programme-run.ts';
import type { Invocation } from '../context.ts';
import { followRuns } from '../follow-runs.ts';
import { formatProgrammeRun } from '../format-programme.ts';
import { detachOnInterrupt, print, say } from '../terminal.ts';

type Options = { budget?: number; concurrency?: number; detach?: boolean };

function report({ json }: Invocation['options'], found: ProgrammeRunStatus): void {
  print(json, found, () => formatProgrammeRun(found));
}

export async function run({
  session,
  args: [programme = '', goal = ''],
  options,
}: Invocation<Options>): Promise<number> {
  const request = { programme, goal, budgetUsd: options.budget, concurrency: options.concurrency };
  const started = await runs.startProgrammeRun(session, request);
  const { id, attached, notes } = started;
  for (const note of notes) say(`Note: ${note}`);
  const following = `See it with \`daedalus programmes status ${id}\`, or stop it with \`daedalus programmes abandon ${id}\`.`;
  say(`${attached ? 'This goal is already running' : 'It has started'} as ${id}. ${following}`);
  if (options.detach) {
    print(options.json, { id, attached, notes }, () => id);
    return 0;
  }
  detachOnInterrupt(`the programme goes on. ${following}`);
  const { status, ended } = await followRuns(session, async () => {
    const now = await runs.describeProgrammeRun(session, started);
    const splitting = {
      ticket: 'foreman',
      state: 'started' as const,
      run: now.survey,
      branch: null,
      pr_url: null,
      reason: null,
    };
    const tickets =
      now.phase === 'planning'
        ? [splitting]
        : now.projects.map((each) => ({ ...each, ticket: each.project }));
    return {
      status: now,
      tickets: now.survey ? tickets : [],
      ended: !['planning', 'building'].includes(now.phase),
    };
  });
  report(options, status);
  if (!ended) return 3;
  if (status.phase === 'abandoned' || status.error || status.projects.some(wentWrong)) return 1;
  return status.merge_order.length > 0 ? 0 : 4;
}

export async function status({ session, args: [id], options }: Invocation): Promise<void> {
  if (id !== undefined) return report(options, await runs.getProgrammeRun(session, id));
  const open = await runs.listProgrammeRuns(session);
  print(
    options.json,
    open,
    () => open.map(formatProgrammeRun).join('\n\n') || 'No programme has an open run.',
  );
}

export async function budget({ session, args: [id = '', usd = ''], options }: Invocation): Promise<void> {
  report(options, await runs.setProgrammeBudget(session, id, Number(usd.replace(/^\$/, ''))));
}

export async function abandon({ session, args: [id = ''], options }: Invocation): Promise<void> {
  report(options, await runs.abandonProgrammeRun(session, id));
}
