import { roundUsd } from './spend.ts';

export const FUNDS_SIGNAL = 'funds';
export const GRANT_SIGNAL = 'grant';

/** The workflow that holds a run's budget. */
export interface Funder {
  id: string;
  workflowId: string;
}

/** A run's word to its funder. */
export interface Claim {
  run: string;
  workflowId: string;
  budgetUsd: number;
  spentUsd: number;
  /** It spends no more. Otherwise it has used up `budgetUsd`, and asks for more. */
  ended: boolean;
}

interface Account {
  granted: number;
  spent: number;
  ended: boolean;
  wanting: boolean;
}

/** Each grant costs an agent a restart, so none is tiny while there is more. */
const LEAST_GRANT_USD = 1;
/** A run's grant is also its claim on the day's budget, where a large one would hold others back. */
const LARGEST_GRANT_USD = 20;

/** One budget for runs on any hosts. Each spends only what it was granted, and gives back the rest. */
export class Pool {
  private readonly accounts = new Map<string, Account>();

  constructor(public totalUsd: number) {}

  get spentUsd(): number {
    return this.sum(({ spent }) => spent);
  }

  get freeUsd(): number {
    const held = this.sum(({ granted, spent, ended }) => (ended ? spent : Math.max(granted, spent)));
    return Math.max(0, roundUsd(this.totalUsd - held));
  }

  /** Those that asked, and got nothing. */
  get wanting(): string[] {
    return [...this.accounts].flatMap(([run, { wanting }]) => (wanting ? [run] : []));
  }

  /** Gives a run its part of what is free, among `sharers`. Returns its whole budget. */
  grant(run: string, sharers: number): number {
    const account = this.accountOf(run);
    const free = this.freeUsd;
    const share = Math.min(free, LARGEST_GRANT_USD, Math.max(LEAST_GRANT_USD, free / Math.max(1, sharers)));
    account.wanting = share === 0;
    if (share > 0) account.granted = roundUsd(Math.max(account.granted, account.spent) + share);
    return account.granted;
  }

  /** Returns the run's whole budget. Agents that work side by side each ask, and get one grant. */
  settle({ run, budgetUsd, spentUsd, ended }: Omit<Claim, 'workflowId'>, sharers: number): number {
    const account = this.accountOf(run);
    const isRepeat = budgetUsd < account.granted;
    // What a person gave to this one run comes on top.
    if (budgetUsd > account.granted) this.totalUsd = roundUsd(this.totalUsd + budgetUsd - account.granted);
    account.granted = Math.max(account.granted, budgetUsd);
    account.spent = Math.max(account.spent, spentUsd);
    account.ended ||= ended;
    account.wanting &&= !account.ended;
    return account.ended || isRepeat ? account.granted : this.grant(run, sharers);
  }

  private accountOf(run: string): Account {
    if (!this.accounts.has(run))
      this.accounts.set(run, { granted: 0, spent: 0, ended: false, wanting: false });
    return this.accounts.get(run)!;
  }

  private sum(part: (account: Account) => number): number {
    return roundUsd([...this.accounts.values()].reduce((sum, account) => sum + part(account), 0));
  }
}
