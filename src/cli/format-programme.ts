import type { ForemanReport, ProgrammeReport, ProjectReport } from '../client/foreman-status.ts';
import type { CascadeStep } from '../client/foreman.ts';
import { resultOf } from '../domain/batch.ts';
import { Graph } from '../domain/programme.ts';
import type { ProgrammeRunStatus } from '../domain/programme-run.ts';
import { oneLine, someOf, usd } from '../domain/text.ts';
import { table } from './terminal.ts';

const LOG_LINES = 20;
const HEADINGS = ['STATE', 'DONE', 'SPRINT', 'GAMEPLAN', 'NOW'];
const EFFECTS = { propagate: 'starts a run', notify: 'asks in the inbox', skip: 'only logs it' };

function cells(project: ProjectReport): string[] {
  const {
    agentState,
    progressPct,
    currentSprint: sprint,
    gameplan,
    waitsFor,
    behind,
    runs,
    pr_url,
  } = project;
  const now = [
    ...runs.map(({ id, phase }) => `${id} (${phase})`),
    pr_url,
    behind.length > 0 && `behind ${someOf(behind, 3)}`,
    waitsFor.length > 0 && `waits for ${someOf(waitsFor, 3)}`,
  ];
  return [
    agentState,
    `${Math.round(progressPct)}%`,
    sprint ? `${sprint.number}: ${oneLine(sprint.title, 24)} (${sprint.done}/${sprint.items})` : '',
    gameplan ? `${oneLine(gameplan.phase, 24)} (${gameplan.done}/${gameplan.tasks})` : '',
    now.filter(Boolean).join(', '),
  ];
}

/** As a tree from each root. A project with several upstreams is drawn in full under the last of them. */
export function formatProgramme(report: ProgrammeReport): string {
  const { name, description, foreman } = report;
  const graph = new Graph(report);
  const rows: string[][] = [];
  const reached = new Map<string, number>();
  const draw = (project: string, label: string, indent: string): void => {
    reached.set(project, (reached.get(project) ?? 0) + 1);
    if (reached.get(project)! < graph.edgesInto(project).length) return void rows.push([`${label} ↓`]);
    rows.push([label, ...cells(foreman.plan.activeProjects.find((each) => each.name === project)!)]);
    graph.downstreamsOf(project).forEach((next, at, all) => {
      const { strategy } = graph.edgesInto(next).find(({ upstream }) => upstream === project)!;
      const [fork, below] = at === all.length - 1 ? ['└', '   '] : ['├', '│  '];
      draw(next, `${indent}${fork}─ ${next} [${strategy}]`, indent + below);
    });
  };
  for (const root of report.stages[0] ?? []) draw(root, root, '');
  return [
    description ? `${name}: ${oneLine(description, 200)}` : name,
    ...(rows.length > 0 ? [table([['PROJECT', ...HEADINGS], ...rows])] : []),
    `${foreman.plan.summary}. Foreman: ${foreman.state}.`,
  ].join('\n');
}

export function formatForeman({ state, message, plan, cascadeLog }: ForemanReport): string {
  const log = cascadeLog
    .slice(-LOG_LINES)
    .map(({ at, upstream, downstream, action, message: text }) => [
      `${at.slice(0, 16).replace('T', ' ')} UTC`,
      `${upstream} → ${downstream}`,
      action,
      text,
    ]);
  return [
    `The Foreman of ${plan.programme}: ${state}. ${message}\n${plan.summary}.`,
    table([['PROJECT', ...HEADINGS], ...plan.activeProjects.map((each) => [each.name, ...cells(each)])]),
    ...(log.length > 0 ? [table([['WHEN', 'CASCADE', 'ACTION', 'MESSAGE'], ...log])] : []),
  ].join('\n\n');
}

export function formatCascade(steps: CascadeStep[]): string {
  const rows = steps.map(({ upstream, downstream, strategy, action, pending }) => [
    `${upstream} → ${downstream}`,
    strategy,
    `${action}: ${EFFECTS[action]}`,
    pending ? 'yes' : '',
  ]);
  return rows.length > 0
    ? table([['DEPENDENCY', 'STRATEGY', 'IF A CHANGE AFFECTS IT', 'PENDING'], ...rows])
    : 'It has no dependencies, so nothing cascades.';
}

export function formatProgrammeRun(status: ProgrammeRunStatus): string {
  const { id, programme, goal, phase, error, cost_usd, budget_usd, projects, merge_order } = status;
  const rows = projects.map((each) => [
    each.project,
    each.state,
    each.run ?? '',
    usd(each.cost_usd),
    each.pr_url ?? resultOf(each),
  ]);
  return [
    `${id}, ${programme}: ${oneLine(goal, 100)}`,
    rows.length > 0 && table([['PROJECT', 'STATE', 'RUN', 'COST', 'RESULT'], ...rows]),
    merge_order.length > 0 &&
      `Merge order: ${merge_order.map((stage) => stage.join(' and ')).join(', then ')}.`,
    `Phase: ${phase}, for ${usd(cost_usd)} of ${usd(budget_usd)}.`,
    error,
  ]
    .filter(Boolean)
    .join('\n');
}
