import { SHARED_QUEUE, STATUS_MEMO } from './protocol.ts';
import type { RunInput } from './run-input.ts';
import type { RunTemplate } from './run-template.ts';
import { keywords, type StartOptions, startOptionsOf } from './start-options.ts';
import { oneLine } from './text.ts';

export const TICK_WORKFLOW = 'tickWorkflow';
export const DESK_WORKFLOW = 'deskWorkflow';
export const DESK_SIGNALS = { tick: 'tick', answer: 'answer', report: 'report', listed: 'listed' } as const;
export const DEFAULT_WORKING_BRANCH = 'daedalus/sessions';
export const DEFAULT_MAX_TURNS = 200;
export const MAX_PROMPT_BYTES = 64 * 1024;
export const QUESTION_PREFIX = 'ask-';

/** Without `text`, it is `prompts/<name>.md` among the agent files. */
export interface SessionPrompt {
  name: string;
  /** Read anew for each session. `text` serves where the file is not on the session's host. */
  file?: string;
  text?: string;
}

/** What a schedule, or one call of `schedule run`, asks of its sessions. */
export interface SessionPlan {
  name: string;
  /** Left out for a session on demand. */
  scheduleId?: string;
  branch: string;
  prompt: SessionPrompt;
  maxTurns: number;
  /** The session's own budget. The template's is for the runs that it hands tasks to. */
  budgetUsd: number;
  template: RunTemplate;
}

export interface SessionOptions extends Omit<SessionPlan, 'template' | 'budgetUsd'> {
  /** The workflow that it reports to. Left out: it only fills in the state files, in one stint. */
  desk?: string;
  handOffBudgetUsd: number;
}

export function sessionInput(
  { template, budgetUsd, ...plan }: SessionPlan,
  id: string,
  desk?: string,
): RunInput {
  const title = `Session: ${plan.name}`;
  return {
    ...{ id, repo: template.repo },
    intent: { title, goal: title, criteria: [], ref: `session-${id}` },
    settings: { ...template.settings, budgetUsd, agentBranch: `agent/session-${id}` },
    options: { session: { ...plan, desk, handOffBudgetUsd: template.settings.budgetUsd } },
  };
}

export function sessionOptions(
  workflowId: string,
  input: RunInput,
): StartOptions & { workflowId: string; args: [RunInput] } {
  return { ...startOptionsOf(input), workflowId, args: [input] };
}

export interface Tick {
  plan: SessionPlan;
  /** Becomes the session's id, if one is started. */
  id: string;
  cause: 'schedule' | 'trigger' | 'demand' | 'answer';
}

export interface TickRecord extends Pick<Tick, 'id' | 'cause'> {
  name: string;
  at: string;
  /** `skipped`: its last session was still running. `idle`: there was nothing to do, and nothing new. */
  outcome: 'session' | 'skipped' | 'idle' | 'failed';
  reason?: string;
  /** How many ticks in a row came to this, of which it is the last. */
  count: number;
}

export interface OpenQuestion {
  id: string;
  title: string;
  text: string;
  blocking: boolean;
}

export interface GivenAnswer extends Pick<OpenQuestion, 'id' | 'title'> {
  text: string;
}

export interface HandOff {
  task: string;
  run: string;
}

/** What a session tells its desk each time that it has saved. */
export interface SessionReport {
  handed?: HandOff[];
  /** Set at its end, if it leaves nothing to do: a digest of all that it knew. */
  restsOn?: string;
}

/** Kept in the desk's memo. */
export interface DeskStatus {
  /** The keys are kept under it. */
  id: string;
  repo: string;
  branch: string;
  running: string | null;
  /** Ticks that wait for the running session's end. */
  queued: string[];
  questions: (OpenQuestion & { since: string; askedBy: string })[];
  /** Newest first. */
  ticks: TickRecord[];
  /** Why the working branch could not be read or written at the last try. */
  problem: string | null;
}

/** All that a desk takes along when it continues as new. */
export interface DeskState {
  status: DeskStatus;
  /** The worker that has the keys. */
  host: string | null;
  /** The last session's comes first. An answer to a blocking question starts the one that asked it again. */
  plans: SessionPlan[];
  schedules: string[];
  /** Its last schedule has been removed. */
  isClosing?: boolean;
  queue: Tick[];
  /** Those that are not in the file yet. */
  answers: GivenAnswer[];
  handed: HandOff[];
  /** By a plan's name. */
  restsOn: Record<string, string | undefined>;
}

export function newDesk(id: string, host: string | null, plan: SessionPlan): DeskState {
  const status = { id, repo: plan.template.repo.name, branch: plan.branch, running: null, problem: null };
  return {
    status: { ...status, queued: [], questions: [], ticks: [] },
    ...{ host, plans: [plan], schedules: plan.scheduleId ? [plan.scheduleId] : [] },
    ...{ queue: [], answers: [], handed: [], restsOn: {} },
  };
}

/** How a desk is started, by a client or by a tick. */
export function deskOptions(
  workflowId: string,
  state: DeskState,
): Pick<StartOptions, 'taskQueue' | 'typedSearchAttributes' | 'staticSummary'> & {
  workflowId: string;
  args: [DeskState];
  memo: Record<string, DeskStatus>;
} {
  const { status } = state;
  return {
    ...{ workflowId, args: [state], taskQueue: SHARED_QUEUE, memo: { [STATUS_MEMO]: status } },
    typedSearchAttributes: keywords({ run: status.id }),
    staticSummary: oneLine(`${status.repo}: the sessions on ${status.branch}`, 110),
  };
}

/** The argument of a Temporal Schedule's action. */
export interface TickInput {
  desk: { workflowId: string; id: string; host: string | null };
  plan: SessionPlan;
  /** As it was typed, since Temporal keeps only what it compiles that into. */
  when: { cron?: string; every?: string; timeZone: string };
}
