import { parsePullRequestUrl } from './pull-request.ts';
import type { NamedTicket, RunTemplate } from './run-template.ts';
import type { EndPhase } from './status.ts';
import { usd } from './text.ts';

export const BATCH_WORKFLOW = 'batchWorkflow';
export const MAX_BATCH_TICKETS = 500;
/** A batch is one payload, of which Temporal takes 2 MB. */
export const MAX_BATCH_BYTES = 1800 * 1024;

/** What stops every run, such as a spent day, stops only this many, and the rest keep their order. */
const RUNS_AT_ONCE = 12;

export interface BatchTicket extends NamedTicket {
  name: string;
  /** Its place in the batch's `templates`. */
  template: number;
  needs: string[];
  /** The ticket on whose branch it builds. */
  under?: string;
}

export interface BatchInput {
  id: string;
  /** The folder or the query. */
  source: string;
  /** The worker that has the keys. */
  host: string | null;
  templates: RunTemplate[];
  /** In the order in which they start. */
  tickets: BatchTicket[];
}

export interface TicketOutcome {
  ticket: string;
  title: string;
  state: 'waiting' | 'started' | 'skipped' | EndPhase;
  run: string | null;
  branch: string | null;
  pr_url: string | null;
  cost_usd: number;
  /** Why it failed or was skipped. */
  reason: string | null;
}

export interface BatchStatus {
  id: string;
  source: string;
  ended: boolean;
  cost_usd: number;
  tickets: TicketOutcome[];
}

export function isSettled({ state }: TicketOutcome): boolean {
  return state !== 'waiting' && state !== 'started';
}

export function wentWrong({ state }: { state: string }): boolean {
  return state === 'failed' || state === 'abandoned' || state === 'skipped';
}

/** Such as `3 done, 1 failed, for $4.20`. */
export function tally({ tickets, cost_usd }: Pick<BatchStatus, 'tickets' | 'cost_usd'>): string {
  const counts = new Map<string, number>();
  for (const { state } of tickets) counts.set(state, (counts.get(state) ?? 0) + 1);
  const parts = [...counts].map(([state, count]) => `${count} ${state.replace('no_', 'with no ')}`);
  return `${parts.join(', ')}, for ${usd(cost_usd)}`;
}

export type Result = Pick<TicketOutcome, 'pr_url' | 'branch' | 'reason'> & { state: string };

export function resultOf({ state, pr_url, branch, reason }: Result): string {
  return (state === 'done' ? (pr_url ?? branch) : reason) ?? '';
}

/** How far each ticket of a batch is, and what may happen next. */
export class BatchBoard {
  private readonly entries: Map<string, { ticket: BatchTicket; outcome: TicketOutcome }>;

  constructor(
    tickets: BatchTicket[],
    private readonly atOnce = RUNS_AT_ONCE,
  ) {
    const blank = {
      state: 'waiting',
      run: null,
      branch: null,
      pr_url: null,
      cost_usd: 0,
      reason: null,
    } as const;
    this.entries = new Map(
      tickets.map((ticket) => [
        ticket.name,
        { ticket, outcome: { ticket: ticket.name, title: ticket.intent.title, ...blank } },
      ]),
    );
  }

  get outcomes(): TicketOutcome[] {
    return [...this.entries.values()].map(({ outcome }) => outcome);
  }

  note({ name }: BatchTicket, changes: Partial<TicketOutcome>): void {
    Object.assign(this.outcomeOf(name), changes);
  }

  /** The first that waits for nothing more, if there is room. Somebody else's run has no id here yet, and takes none. */
  next(): BatchTicket | undefined {
    const launched = this.outcomes.filter(({ state, run }) => state === 'started' && run !== null);
    if (launched.length >= this.atOnce) return undefined;
    const hasSettled = (name?: string): boolean => name === undefined || isSettled(this.outcomeOf(name));
    for (const { ticket, outcome } of this.entries.values())
      if (outcome.state === 'waiting' && hasSettled(ticket.under) && ticket.needs.every(hasSettled))
        return ticket;
    return undefined;
  }

  /** Why a ticket cannot be run. */
  obstacle({ needs }: BatchTicket): string | undefined {
    const lost = needs.map((name) => this.outcomeOf(name)).find(wentWrong);
    return (
      lost && `It depends on ${lost.ticket}, which ${lost.state === 'failed' ? '' : 'was '}${lost.state}.`
    );
  }

  /** The nearest branch beneath a ticket. A run that delivered nothing leaves its place to the one beneath it. */
  baseOf({ under }: BatchTicket): { branch: string; pull?: number } | undefined {
    if (under === undefined) return undefined;
    const { ticket, outcome } = this.entries.get(under)!;
    return outcome.state === 'done'
      ? { branch: outcome.branch!, pull: this.pullFrom(outcome.branch) }
      : this.baseOf(ticket);
  }

  /** The batch's own pull request from a branch. */
  pullFrom(branch: string | null): number | undefined {
    return parsePullRequestUrl(this.outcomes.find((each) => each.branch === branch)?.pr_url ?? '')?.number;
  }

  private outcomeOf(name: string): TicketOutcome {
    return this.entries.get(name)!.outcome;
  }
}
