import { type Cascade, type CascadeMemory, waitsForPerson, type Work } from './cascade.ts';
import { CASCADE_ITEM, type InboxEntry } from './inbox.ts';
import type { Graph, Strategy } from './programme.ts';
import type { Crew } from './programme-run.ts';
import { intentOf } from './programme-tickets.ts';
import type { Intent } from './run-input.ts';
import { plural } from './text.ts';

export const FOREMAN_WORKFLOW = 'foremanWorkflow';
export const ORDERS_SIGNAL = 'orders';
export const ACTIONS = { auto: 'propagate', notify: 'notify', manual: 'skip' } as const satisfies Record<
  Strategy,
  string
>;

export function foremanWorkflowId(programme: string): string {
  return `foreman-${programme.toLowerCase()}`;
}

export interface ForemanOptions {
  intervalSeconds: number;
  settleSeconds: number;
  /** For each run. Left out: its repo's own. */
  budgetUsd?: number;
}

export interface ForemanSettings extends Crew, ForemanOptions {}

/** `once` goes on until nothing is left to do, and then stops. A stopped Foreman only keeps its memory. */
export type Mode = 'running' | 'once' | 'stopped';

export interface Orders {
  /** Comes back in the status, once the orders have been acted on. */
  key: string;
  settings?: ForemanSettings;
  mode?: Mode | 'ended';
  /** Judge what is pending without waiting for quiet. Of a project never seen, the last commit counts. */
  cascade?: boolean;
}

/** What a project's files say of it. Nothing has checked that. */
export interface Standing {
  progressPct: number;
  currentSprint: { number: number; title: string; done: number; items: number } | null;
  gameplan: { phase: string; done: number; tasks: number; next: string | null } | null;
}

export const NO_STANDING: Standing = { progressPct: 0, currentSprint: null, gameplan: null };

/** A project's base, as it was last read. */
export interface Sight {
  base: string;
  tip: string;
  standing: Standing;
}

export interface CascadeEntry {
  at: string;
  /** Several are joined by commas. */
  upstream: string;
  downstream: string;
  action:
    (typeof ACTIONS)[Strategy] | 'unaffected' | 'delivered' | 'merged' | 'closed' | 'rejected' | 'failed';
  message: string;
  run?: string;
}

export interface ForemanMemory {
  mode: Mode;
  members: CascadeMemory;
  sights: Record<string, Sight>;
  /** Why a project cannot be read, and since when. */
  problems: Record<string, { reason: string; since: number; lasting: boolean }>;
  /** The inbox items that people have been told of. */
  told?: string[];
  log: CascadeEntry[];
  ordersDone?: string;
}

export interface ProjectPlan extends Standing {
  name: string;
  /** `waiting` has changes to take in. `unreachable` cannot be read. */
  agentState: Work['stage'] | 'waiting' | 'unreachable' | 'idle';
  tip: string | null;
  /** The upstreams whose changes it has yet to take in. */
  behind: string[];
  waitsFor: string[];
  run: string | null;
  pr_url: string | null;
}

/** Kept in the workflow's memo. */
export interface ForemanStatus {
  id: string | null;
  state: 'idle' | 'planning' | 'monitoring' | 'stopped';
  message: string;
  plan: { programme: string; summary: string; activeProjects: ProjectPlan[] };
  /** Oldest first. */
  cascadeLog: CascadeEntry[];
  inbox: InboxEntry[];
  options?: ForemanOptions;
  ordersDone?: string;
}

export function blankStatus(programme: string): ForemanStatus {
  const message = `Start it with \`daedalus foreman start ${programme}\`.`;
  return {
    id: null,
    state: 'idle',
    message,
    plan: { programme, summary: '', activeProjects: [] },
    cascadeLog: [],
    inbox: [],
  };
}

export function summaryOf(projects: { progressPct: number; agentState: string }[]): string {
  const mean = projects.reduce((sum, { progressPct }) => sum + progressPct, 0) / (projects.length || 1);
  const busy = projects.filter(({ agentState }) => agentState !== 'idle').length;
  return `${plural(projects.length, 'project')}, ${Math.round(mean)}% done on average, ${busy} not at rest`;
}

export function cascadeIntent(programme: string, causes: string[], { ticket, run }: Work): Intent {
  const context = `## Background\n\nThe Foreman of the programme ${programme} wrote this, after a change to ${causes.join(' and ')}.`;
  return intentOf(ticket!, context, `cascade-${run}`);
}

/** It names the run that led to it, so an answer can never reach a later question. */
export function itemIdOf({ id, programme }: Crew, project: string, work?: Work): string {
  return `${CASCADE_ITEM}${id}-${work ? `${work.seat}-${work.run}` : programme.projects.indexOf(project) + 1}`;
}

function inboxOf(
  settings: ForemanSettings,
  memory: ForemanMemory,
  cascade: Cascade,
  repo: string,
): InboxEntry[] {
  const { work } = cascade.of(repo);
  const problem = Object.hasOwn(memory.problems, repo) && memory.problems[repo];
  const entry = (since: number, about?: Work): Pick<InboxEntry, 'id' | 'kind' | 'repo' | 'since'> => ({
    ...{ kind: 'cascade', repo, id: itemIdOf(settings, repo, about) },
    since: new Date(since).toISOString(),
  });
  const entries: InboxEntry[] = [];
  if (problem && problem.lasting) {
    const title = `the Foreman of ${settings.programme.name} cannot read it`;
    entries.push({ ...entry(problem.since), title, reason: problem.reason, actions: ['resume'] });
  }
  if (!work || !waitsForPerson(work)) return entries;
  const causes = cascade.causes(repo, work);
  const title = work.ticket?.title ?? `take in the change to ${causes.join(' and ')}`;
  const failure = `The run ${work.run} did not finish, and all that depends on ${repo} waits. Resume to try again, or reject to go on without it. ${work.error}`;
  entries.push(
    work.stage === 'failed'
      ? { ...entry(work.since, work), title, reason: failure, actions: ['resume', 'reject'] }
      : {
          ...{ ...entry(work.since, work), title, actions: ['approve', 'reject'] },
          reason: `${causes.join(' and ')} changed. ${work.ticket!.reason} Approve to start a run on this ticket.`,
          details: cascadeIntent(settings.programme.name, causes, work).goal,
        },
  );
  return entries;
}

export function foremanStatus(
  settings: ForemanSettings,
  memory: ForemanMemory,
  { graph, cascade, engaged }: { graph: Graph; cascade: Cascade; engaged: string[] },
): ForemanStatus {
  const { id, programme, intervalSeconds, settleSeconds, budgetUsd } = settings;
  const activeProjects = graph.order.map((name): ProjectPlan => {
    const { tip = null, pending, work } = cascade.of(name);
    const atRest = Object.hasOwn(memory.problems, name) ? 'unreachable' : pending ? 'waiting' : 'idle';
    return {
      ...{ name, tip, ...(memory.sights[name]?.standing ?? NO_STANDING) },
      agentState: work?.stage ?? atRest,
      behind: cascade.causes(name, cascade.outstanding(name)),
      waitsFor: cascade.waitsFor(name, engaged),
      ...{ run: work?.run ?? null, pr_url: work?.offer?.pull ?? null },
    };
  });
  const isStopped = memory.mode === 'stopped';
  const inbox = isStopped ? [] : graph.order.flatMap((name) => inboxOf(settings, memory, cascade, name));
  const isJudging = activeProjects.some(({ agentState }) => agentState === 'judging');
  const doing = isJudging ? 'It reads a change.' : `It looks every ${plural(intervalSeconds, 'second')}.`;
  const until = memory.mode === 'once' ? ' It stops when this cascade has ended.' : '';
  const asks = inbox.length > 0 ? ` See \`daedalus inbox\` for ${plural(inbox.length, 'decision')}.` : '';
  return {
    ...{ id, inbox, cascadeLog: memory.log, ordersDone: memory.ordersDone },
    state: isStopped ? 'stopped' : isJudging || !memory.ordersDone ? 'planning' : 'monitoring',
    message: isStopped
      ? 'It starts nothing. When it is started again, it takes up what it missed.'
      : doing + until + asks,
    plan: { programme: programme.name, summary: summaryOf(activeProjects), activeProjects },
    options: { intervalSeconds, settleSeconds, budgetUsd },
  };
}
