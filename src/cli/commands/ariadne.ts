import { setTimeout as sleep } from 'node:timers/promises';
import {
  type EdictState,
  getAriadneStatus,
  processEdicts,
  type ProcessRequest,
} from '../../client/ariadne-edicts.ts';
import { InputError, messageOf } from '../../domain/errors.ts';
import { oneLine } from '../../domain/text.ts';
import { edictId } from '../../memory/edicts/edict.ts';
import type { Invocation } from '../context.ts';
import { formatRuns } from '../format.ts';
import { detachOnInterrupt, print, say, table } from '../terminal.ts';

export type StartOptions = Omit<ProcessRequest, 'cwd'> & { budget?: number };

export function requestOf({ repo, baseBranch, autoCommit, mode, budget }: StartOptions): ProcessRequest {
  return { repo, baseBranch, autoCommit, mode, budgetUsd: budget, cwd: process.cwd() };
}

function formatEdicts(states: EdictState[]): string {
  if (states.length === 0) return 'No edict on the base branch is accepted.';
  const rows = states.map(({ edict, state, run, title, detail }) => [
    ...[edictId(edict), state, run ?? ''],
    `${oneLine(title, 70)}\n${detail}`,
  ]);
  return table([['EDICT', 'STATE', 'RUN', 'TITLE'], ...rows]);
}

export async function status({ session, options }: Invocation<StartOptions>): Promise<void> {
  const found = await getAriadneStatus(session, requestOf(options));
  const rows = [
    ['Repo', found.repo],
    ['Workers', found.worker_model ?? 'each role’s own model'],
    ['Judges', found.judge_model ?? 'each role’s own model'],
    ['Plans', `${found.plans.length} waiting: \`daedalus ariadne plans list\``],
    ['Reviews', `${found.reviews.length} waiting: \`daedalus ariadne review list\``],
  ];
  print(options.json, found, () =>
    [table(rows), formatEdicts(found.edicts), formatRuns(found.runs, 'No run is open.')].join('\n\n'),
  );
}

export async function processOnce({ session, options }: Invocation<StartOptions>): Promise<void> {
  const states = await processEdicts(session, requestOf(options));
  print(options.json, states, () => formatEdicts(states));
}

export async function daemon({
  session,
  options,
}: Invocation<StartOptions & { interval: number }>): Promise<void> {
  detachOnInterrupt('the runs go on. No more are started.');
  for (let last: string | undefined; ; await sleep(Math.min(options.interval, 86_400) * 1000)) {
    const news = await processEdicts(session, requestOf(options)).then(formatEdicts, (error: unknown) => {
      if (last === undefined && error instanceof InputError) throw error;
      return `${messageOf(error)} Trying again.`;
    });
    if (news !== last) say(`${news}\n`);
    last = news;
  }
}
