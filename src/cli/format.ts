import type { RunReport } from '../client/status.ts';
import type { FollowUpStatus } from '../domain/follow-up.ts';
import { dayOfHosts, type HostState } from '../domain/hosts.ts';
import type { InboxItem, RunStatus } from '../domain/status.ts';
import { duration, oneLine, someOf, usd } from '../domain/text.ts';
import { table } from './terminal.ts';

export function elapsed({ started_at, ended_at }: RunStatus): string {
  return duration((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at));
}

export function commandsFor(run: string, { actions }: InboxItem): string {
  const forms = {
    resume: `resume ${run} ["guidance"]`,
    approve: `approve ${run}`,
    reject: `reject ${run} "what should change"`,
  };
  return [...actions.map((action) => forms[action]), `abandon ${run}`]
    .map((form) => `daedalus ${form}`)
    .join('\n');
}

export function formatFollowUp({ state, rounds, cost_usd, budget_usd, problem }: FollowUpStatus): string {
  const history = rounds.length > 0 && `Rounds: ${rounds.join(', ')}`;
  return [`${state}, at ${usd(cost_usd)} of ${usd(budget_usd)}`, history, problem?.reason]
    .filter(Boolean)
    .join('\n');
}

export function formatStatus(status: RunReport): string {
  const { id, tasks, inbox, pending_feedback } = status;
  const roles = Object.entries(status.cost_by_role).sort(([, one], [, other]) => other - one);
  const rows = [
    ['Run', `${id}: ${status.title}`],
    ['Phase', status.phase + (status.current_task ? ` (${status.current_task})` : '')],
    ['Repo', status.repo],
    ['Branch', status.branch + (status.base_branch ? `, from ${status.base_branch}` : '')],
    ['Commit', status.current_sha],
    ['Tasks', table(tasks.map((task) => [task.id, task.state, task.description]))],
    ['Steering', pending_feedback > 0 && `${pending_feedback} not yet read`],
    ['Cost', `${usd(status.cost_usd)} of ${usd(status.budget_usd)}, in ${elapsed(status)}`],
    ['By role', roles.map(([role, cost]) => `${role} ${usd(cost)}`).join(', ')],
    ['Waiting', status.waiting],
    ...inbox.flatMap((item) => [
      ['Paused', item.reason],
      ['Next', commandsFor(id, item)],
    ]),
    ['Outcome', status.outcome],
    ['Error', status.error],
    ['PR', status.pr_url],
    ['Follow-up', status.follow_up && formatFollowUp(status.follow_up)],
    ['Temporal', status.temporal_url],
  ];
  return table(rows.filter((row): row is string[] => Boolean(row[1])));
}

export function formatRuns(runs: RunStatus[], none: string): string {
  if (runs.length === 0) return none;
  const rows = runs.map((run) => [
    run.id,
    run.phase,
    oneLine(run.repo, 30),
    usd(run.cost_usd),
    elapsed(run),
    oneLine(run.title, 70),
  ]);
  return table([['ID', 'PHASE', 'REPO', 'COST', 'TIME', 'TITLE'], ...rows]);
}

export function formatWorkers(workers: HostState[], open: RunStatus[]): string {
  const rows = workers.map((worker) => {
    const held = open.filter(({ host }) => host === worker.id).map(({ id }) => id);
    const waiting = held.length > 0 ? `, and holds up ${someOf(held, 5)}` : '';
    const state = worker.away ? `away${waiting}` : `${worker.runs} of ${worker.max_runs} places taken`;
    return [worker.id, oneLine(worker.name, 30), usd(dayOfHosts([worker], Date.now()).spent), state];
  });
  return table([['WORKER', 'MACHINE', 'TODAY', 'STATE'], ...rows]);
}

/** How a run that was followed came out. */
export function formatOutcome(status: RunReport): string {
  const spent = `${usd(status.cost_usd)}, ${elapsed(status)}`;
  switch (status.phase) {
    case 'done':
      if (status.outcome) return `${status.outcome} (${spent})`;
      if (status.review)
        return `Read the report with \`daedalus logs ${status.id} --file review.md\` (${spent})`;
      return status.pr_url
        ? `Pull request: ${status.pr_url} (${spent})`
        : `Delivered the branch ${status.branch} to ${status.repo} (${spent})`;
    case 'no_change':
      if (status.outcome) return status.outcome;
      return `No change was made, so nothing was pushed (${spent})`;
    case 'abandoned':
      return `The run ${status.id} was abandoned. Its work stays on disk${status.delivering ? `, and in ${status.branch} if that was pushed before` : ''} (${spent})`;
    case 'failed':
      return `The run ${status.id} failed: ${status.error}`;
    default:
      return formatStatus(status);
  }
}
