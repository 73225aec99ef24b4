import { isFolder } from '../config/paths.ts';
import { loadRepos } from '../config/repos.ts';
import { readUntrustedFile } from '../config/untrusted-file.ts';
import {
  blankStatus,
  type ForemanStatus,
  NO_STANDING,
  type ProjectPlan,
  type Standing,
  summaryOf,
} from '../domain/foreman.ts';
import { Graph, type Programme } from '../domain/programme.ts';
import type { RunStatus } from '../domain/status.ts';
import { filesOf, MAX_MEMORY_FILE_BYTES } from '../memory/project.ts';
import { standingOf } from '../steps/project-standing.ts';
import { ProjectState } from '../workbench/project-state.ts';
import { readForeman } from './foreman-memo.ts';
import { readProgramme } from './programme-files.ts';
import { readProjectOverview } from './project-overview.ts';
import type { Session } from './session.ts';
import { listRuns } from './status.ts';

export interface ProjectReport extends Omit<ProjectPlan, 'agentState'> {
  /** Beyond the Foreman's own: `running` or `paused` for any other run, `session` for an open one. */
  agentState: ProjectPlan['agentState'] | 'paused' | 'session' | 'unregistered';
  /** The open ones, whoever started them. */
  runs: Pick<RunStatus, 'id' | 'title' | 'phase'>[];
}

export interface ForemanReport extends Omit<ForemanStatus, 'plan'> {
  plan: Omit<ForemanStatus['plan'], 'activeProjects'> & { activeProjects: ProjectReport[] };
}

export interface ProgrammeReport extends Programme {
  /** The graph in rows, of which each depends only on earlier ones. */
  stages: string[][];
  foreman: ForemanReport;
}

/** A clone knows what is not pushed, and what it does not say comes from the base. */
function withClone(base: Standing, root: string | undefined): Standing {
  if (!root || !isFolder(root)) return base;
  const { progress, currentSprint } = readProjectOverview(root);
  const own = standingOf(progress, currentSprint, {
    read: (path) => readUntrustedFile(root, path, MAX_MEMORY_FILE_BYTES),
    list: (folder) => filesOf({ root, inGit: true, env: {} }).list(folder),
  });
  const saysAny = progress.progressPct !== undefined || own.currentSprint || own.gameplan;
  return saysAny
    ? {
        ...own,
        currentSprint: own.currentSprint ?? base.currentSprint,
        gameplan: own.gameplan ?? base.gameplan,
      }
    : base;
}

export async function showProgramme(session: Session, name?: string): Promise<ProgrammeReport> {
  const { config } = session;
  const programme = readProgramme(config, name);
  const graph = new Graph(programme);
  const [status = blankStatus(programme.name), open] = await Promise.all([
    readForeman(session, programme.name),
    listRuns(session, { open: true }),
  ]);
  const entries = loadRepos(config);
  const activeProjects = graph.order.map((project): ProjectReport => {
    const plan = status.plan.activeProjects.find((each) => each.name === project) ?? {
      ...{ name: project, ...NO_STANDING, agentState: 'idle' as const },
      ...{ tip: null, behind: [], waitsFor: [], run: null, pr_url: null },
    };
    const runs = open
      .filter(({ repo }) => repo === project)
      .map(({ id, title, phase }) => ({ id, title, phase }));
    const entry = entries.get(project);
    const stateOf = (): ProjectReport['agentState'] => {
      if (!entry) return 'unregistered';
      if (runs.some(({ phase }) => phase === 'awaiting_hitl')) return 'paused';
      if (plan.agentState !== 'idle') return plan.agentState;
      if (runs.length > 0) return 'running';
      return new ProjectState(config, project).unfinished() ? 'session' : 'idle';
    };
    return { ...plan, ...withClone(plan, entry?.path), runs, agentState: stateOf() };
  });
  const plan = { programme: programme.name, summary: summaryOf(activeProjects), activeProjects };
  return { ...programme, stages: graph.stages(), foreman: { ...status, plan } };
}

/** With no name, that of the only programme. */
export async function getForemanStatus(session: Session, programme?: string): Promise<ForemanReport> {
  return (await showProgramme(session, programme)).foreman;
}
