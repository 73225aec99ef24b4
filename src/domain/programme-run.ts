import { type BatchTicket, type TicketOutcome, wentWrong } from './batch.ts';
import type { Graph, Programme } from './programme.ts';
import { intentOf, type Ticket } from './programme-tickets.ts';
import type { RunTemplate } from './run-template.ts';

export const PROGRAMME_WORKFLOW = 'programmeWorkflow';
export const BUDGET_SIGNAL = 'budget';
/** A follow-up's last word, with the run that it followed and how that ended. */
export const LANDED_SIGNAL = 'landed';

/** A programme, with all that its runs need. */
export interface Crew {
  id: string;
  /** The worker that has the keys. */
  host: string | null;
  programme: Programme;
  /** In the order of `programme.projects`. */
  templates: RunTemplate[];
}

export function templateFor({ programme, templates }: Crew, project: string): RunTemplate {
  return templates[programme.projects.indexOf(project)]!;
}

export interface ProgrammeRunInput extends Crew {
  goal: string;
  budgetUsd: number;
  /** How many of its runs are open at once. */
  concurrency: number;
}

export interface ProjectOutcome extends Omit<TicketOutcome, 'ticket' | 'state'> {
  project: string;
  state: TicketOutcome['state'] | 'unaffected' | 'merged' | 'closed';
}

/** Kept in the workflow's memo. `--json` prints it as it is. */
export interface ProgrammeRunStatus {
  id: string;
  programme: string;
  goal: string;
  /** `merging`: every run has ended, and pull requests are open. */
  phase: 'planning' | 'building' | 'merging' | 'done' | 'failed' | 'abandoned';
  /** The run that splits the goal. */
  survey: string | null;
  error: string | null;
  budget_usd: number;
  /** As far as its runs have reported. */
  cost_usd: number;
  projects: ProjectOutcome[];
  /** In stages, within which any order will do. */
  merge_order: string[][];
}

export function programmeStatus({ id, programme, goal, budgetUsd }: ProgrammeRunInput): ProgrammeRunStatus {
  return {
    ...{
      id,
      programme: programme.name,
      goal: goal.slice(0, 300),
      phase: 'planning',
      survey: null,
      error: null,
    },
    ...{ budget_usd: budgetUsd, cost_usd: 0, projects: [], merge_order: [] },
  };
}

/** Projects whose work is on its way, which a cascade must not do a second time. */
export function engagedIn({ projects }: ProgrammeRunStatus): string[] {
  return projects
    .filter(({ state, pr_url }) => state === 'waiting' || state === 'started' || (state === 'done' && pr_url))
    .map(({ project }) => project);
}

/** The affected projects, those with the longest chain behind them first. */
export function queueTickets(graph: Graph, tickets: Ticket[], input: ProgrammeRunInput): BatchTicket[] {
  const affected = tickets.filter((ticket) => ticket.affected);
  const names = affected.map(({ project }) => project);
  const needsOf = (project: string): string[] =>
    graph.ancestorsOf(project).filter((each) => names.includes(each));
  const chains = new Map(names.map((name) => [name, 0]));
  for (const project of graph.order.filter((each) => names.includes(each)).reverse())
    for (const need of needsOf(project))
      chains.set(need, Math.max(chains.get(need)!, chains.get(project)! + 1));
  const { id, programme, goal } = input;
  const context = `## Background\n\nThis is one repository’s part of a goal for the programme ${programme.name}. Other runs do the other parts. The whole goal:\n\n${goal}`;
  return affected
    .toSorted((one, other) => chains.get(other.project)! - chains.get(one.project)!)
    .map((ticket) => {
      const template = programme.projects.indexOf(ticket.project);
      return {
        ...{ name: ticket.project, template, needs: needsOf(ticket.project) },
        ...{ slug: 'programme', workflowId: `programme-${id}-${template}` },
        intent: intentOf(ticket, context, `programme-${id}`),
      };
    });
}

/** The comment that joins one pull request to the others. */
export function mergeOrderText(status: ProgrammeRunStatus, own: string): string {
  const link = (name: string): string => {
    const { pr_url, branch } = status.projects.find(({ project }) => project === name)!;
    return name === own ? `**${name}** (this one)` : `${name}: ${pr_url ?? `the branch \`${branch}\``}`;
  };
  const missing = status.projects.filter(wentWrong);
  return [
    `This is part of one change to the programme ${status.programme}. Merge order:\n`,
    ...status.merge_order.map((stage, index) => `${index + 1}. ${stage.map(link).join(' and ')}`),
    '\nOnce all that a pull request builds on is merged, Daedalus moves its pins and tests it again. Wait for that before you merge it.',
    ...(missing.length > 0 ? [`\n**Not built:** ${missing.map(({ project }) => project).join(', ')}.`] : []),
  ].join('\n');
}
