import { type StartedRun, type StartRequest, startRun } from '../../client/start-run.ts';
import { InputError } from '../../domain/errors.ts';
import { usd } from '../../domain/text.ts';
import { attendOrDetach, exitCodeOf } from '../attend.ts';
import type { Invocation } from '../context.ts';
import { formatOutcome } from '../format.ts';
import { print, say, table } from '../terminal.ts';

type Options = Omit<StartRequest, 'cwd' | 'goal'> & {
  detach?: boolean;
  budget?: number;
  continue?: string;
  tickets?: string;
  dryRun?: boolean;
};

const FORGES = { github: 'GitHub', azure: 'Azure DevOps', gitlab: 'GitLab', gitea: 'Gitea' };

export function announce({
  id,
  attached,
  input: { intent, repo, settings, options },
  notes,
}: StartedRun): void {
  if (attached)
    return say(
      `This ${options?.edict === undefined ? 'ticket' : 'edict'} is already running as ${id}, so this attaches to that run.`,
    );
  const destination =
    repo.forge === 'none'
      ? `the branch ${settings.agentBranch}`
      : `a pull request on ${FORGES[repo.forge]}, from ${settings.agentBranch}`;
  const rows = [
    ['Run', `${id}: ${intent.title}`],
    ['Repo', repo.url],
    ['Base', settings.baseBranch ?? 'its default branch'],
    ['Destination', destination],
    ['Budget', `${usd(settings.budgetUsd)} for the run, and ${usd(settings.dailyBudgetUsd)} for the day`],
    ...notes.map((note) => ['Note', note]),
  ];
  say(`${table(rows)}\n`);
}

export default async function run({ session, args: [goal], options }: Invocation<Options>): Promise<number> {
  const { tickets } = options;
  if (tickets !== undefined) {
    if (goal !== undefined)
      throw new InputError('Give a goal or --tickets, not both. Put a query in quotes.');
    return (await import('./run-batch.ts')).runBatch({ session, args: [], options: { ...options, tickets } });
  }
  if (options.dryRun) throw new InputError('--dry-run goes with --tickets.');
  const started = await startRun(session, {
    ...options,
    goal,
    budgetUsd: options.budget,
    continueBranch: options.continue,
    cwd: process.cwd(),
  });
  announce(started);
  const status = await attendOrDetach(session, started, options);
  if (!status) return 0;
  if (options.json && status.phase !== 'done') say(formatOutcome(status));
  if (status.error && !options.json) say(formatOutcome(status));
  else print(options.json, status, () => formatOutcome(status));
  return exitCodeOf(status);
}
