import type { RunInput, RunOptions } from './run-input.ts';
import type { Spend } from './spend.ts';

export const END_PHASES = ['done', 'no_change', 'abandoned', 'failed'] as const;
export type EndPhase = (typeof END_PHASES)[number];

export const PHASES = [
  'starting',
  'planning',
  'executing',
  'testing',
  'reviewing',
  'fixing',
  'pushing',
  'awaiting_hitl',
  ...END_PHASES,
] as const;
export type Phase = (typeof PHASES)[number];

export function hasEnded(phase: Phase): phase is EndPhase {
  return (END_PHASES as readonly Phase[]).includes(phase);
}

export type Action = 'resume' | 'approve' | 'reject';

/** A decision that waits for a person. `abandon` is always possible too. */
export interface InboxItem {
  id: string;
  reason: string;
  actions: Action[];
  since: string;
  /** It asks about the plan, so an answer can bring another. */
  about_plan?: boolean;
  /** It asks whether the run's latest commit may be pushed. */
  about_diff?: boolean;
  /** When the pause ends by itself, if it does. */
  lifts_at?: string;
}

export interface TaskStatus {
  id: string;
  description: string;
  depends_on: string[];
  state: 'waiting' | 'running' | 'done';
}

/** Kept in the workflow's memo, so reading it needs no worker. `--json` prints it as it is. */
export interface RunStatus extends Spend {
  id: string;
  title: string;
  repo: string;
  phase: Phase;
  current_task: string | null;
  blocked_reason: string | null;
  current_sha: string | null;
  /** Steering messages that no agent has seen yet. */
  pending_feedback: number;
  /** How many bytes the next steering message may have. Left out before the first. */
  steering_room?: number;
  base_branch: string | null;
  branch: string;
  pr_url: string | null;
  budget_usd: number;
  daily_budget_usd: number;
  tasks: TaskStatus[];
  inbox: InboxItem[];
  error: string | null;
  /** The run failed on something that the user typed, such as a branch that does not exist. */
  bad_input: boolean;
  host: string | null;
  /** The agents are done, and the branch is being pushed or has been. */
  delivering?: boolean;
  /** What a run that delivers no branch came to. */
  outcome?: string;
  plan_file?: RunOptions['planFile'];
  review?: RunOptions['review'];
  started_at: string;
  ended_at: string | null;
}

export function initialStatus(
  { id, intent, repo, settings, options }: RunInput,
  startedAt: string,
): RunStatus {
  return {
    id,
    title: intent.title,
    repo: repo.name,
    phase: 'starting',
    current_task: null,
    blocked_reason: null,
    current_sha: null,
    pending_feedback: 0,
    base_branch: settings.baseBranch ?? null,
    branch: options?.session?.branch ?? settings.agentBranch,
    pr_url: null,
    cost_usd: 0,
    cost_by_role: {},
    budget_usd: settings.budgetUsd,
    daily_budget_usd: settings.dailyBudgetUsd,
    tasks: [],
    inbox: [],
    error: null,
    bad_input: false,
    host: null,
    plan_file: options?.planFile,
    review: options?.review,
    started_at: startedAt,
    ended_at: null,
  };
}
