import { isAbsolute, relative, resolve } from 'node:path';
import { InputError } from '../domain/errors.ts';
import { otherWorkstreams, standingOf } from '../memory/brief.ts';
import type { Finding } from '../memory/doctor/finding.ts';
import { collisions } from '../memory/doctor/plans.ts';
import { updateTextFile } from '../memory/edit-file.ts';
import { sameId } from '../memory/fields.ts';
import { nextTask, type Task } from '../memory/gameplan.ts';
import { EMPTY_PLAN } from '../memory/hydrate/starters.ts';
import { updatePlan } from '../memory/plan-edits.ts';
import { filesOf, pathOf, type Project } from '../memory/project.ts';
import {
  planPath,
  readWorkstream,
  readWorkstreams,
  selectWorkstream,
  type Workstream,
  WORKSTREAM_ID,
  workstreamIds,
} from '../memory/workstreams.ts';
import { setSetting } from './memory-config.ts';

export interface WorkstreamSummary {
  id: string;
  current: boolean;
  path: string;
  owner: Workstream['plan']['owner'];
  claims: string[];
  active_phase: { id: string; title: string } | null;
  next_task: Task | null;
  /** The above in one line, or why the plan cannot be read. */
  standing: string;
}

function summaryOf({ id, path, plan }: Workstream, current: string): WorkstreamSummary {
  const { owner = null, claims = [], activePhase } = plan;
  const active_phase = activePhase && { id: activePhase.id, title: activePhase.title };
  return {
    id,
    current: id === current,
    path,
    owner,
    claims,
    active_phase,
    next_task: nextTask(plan) ?? null,
    standing: standingOf(plan),
  };
}

/** With `others`, only those with whom the current one shares the project. */
export function listWorkstreams(
  project: Project,
  options: { others?: boolean; workstream?: string } = {},
): WorkstreamSummary[] {
  const current = selectWorkstream(project, options.workstream);
  const { workstreams, unreadable } = readWorkstreams(filesOf(project));
  const broken = unreadable.map(({ id, path, problem }) => ({
    ...summaryOf({ id, path, plan: EMPTY_PLAN }, current),
    standing: problem,
  }));
  const readable = options.others ? otherWorkstreams(workstreams, current) : workstreams;
  return [
    ...readable.map((workstream) => summaryOf(workstream, current)),
    ...broken.filter(({ id }) => !options.others || id !== current),
  ];
}

export async function createWorkstream(
  project: Project,
  id: string,
  options: { author?: string; kind?: 'person' | 'session'; description?: string; use?: boolean } = {},
): Promise<Workstream> {
  if (!WORKSTREAM_ID.test(id)) {
    throw new InputError(
      `"${id}" cannot name a workstream. Use up to 64 letters, digits, dots, dashes and underscores.`,
    );
  }
  const { author = '', kind = 'person', description = '' } = options;
  await updateTextFile(pathOf(project, planPath(id)), () => {
    const taken = workstreamIds(filesOf(project)).find((other) => sameId(other, id));
    if (taken)
      throw new InputError(
        `There is a workstream "${taken}" already. Switch to it with \`daedalus workstream use ${taken}\`.`,
      );
    const plan = { ...EMPTY_PLAN, description, owner: { id, kind, git_author: author }, claims: [] };
    return `${JSON.stringify(plan, null, 2)}\n`;
  });
  if (options.use) await useWorkstream(project, id);
  return readWorkstream(filesOf(project), id);
}

/** For this checkout only, so that each worktree can have its own. */
export async function useWorkstream(project: Project, id: string): Promise<string> {
  const workstream = selectWorkstream(project, id);
  await setSetting(project, 'workstream.current', workstream, 'project');
  return workstream;
}

/** A path or glob as typed in `cwd`, from the project's root. */
function claimOf(project: Project, typed: string, cwd: string): string {
  const path = typed.trim().replaceAll('\\', '/');
  const claim = relative(project.root, resolve(cwd, path));
  if (!path || /^\.\.(\/|$)/.test(claim) || isAbsolute(claim)) {
    throw new InputError(
      `"${typed}" is not a path in ${project.root}. Name a file, a folder or a glob there.`,
    );
  }
  return `${claim || '.'}${path.endsWith('/') ? '/' : ''}`;
}

/** A claim is no lock: it succeeds, and says with whom it collides. */
export async function claimPaths(
  project: Project,
  paths: string[],
  options: { release?: boolean; workstream?: string; cwd?: string } = {},
): Promise<{ workstream: string; claims: string[]; collisions: Finding[] }> {
  const workstream = selectWorkstream(project, options.workstream);
  const named = paths.map((path) => claimOf(project, path, options.cwd ?? project.root));
  const claims = await updatePlan(project, workstream, (plan) => {
    const held = plan.claims ?? [];
    if (!options.release) return (plan.claims = [...new Set([...held, ...named])]);
    const isSame = (one: string, other: string): boolean => resolve('/', one) === resolve('/', other);
    const unheld = named.find((claim) => !held.some((other) => isSame(claim, other)));
    if (unheld)
      throw new InputError(
        `${workstream} does not claim ${unheld}. It claims ${held.join(', ') || 'nothing'}.`,
      );
    return (plan.claims = held.filter((claim) => !named.some((other) => isSame(claim, other))));
  });
  const found = collisions(readWorkstreams(filesOf(project)));
  return {
    workstream,
    claims,
    collisions: found.filter(
      ({ name, workstreams }) => name === 'collision-claims' && workstreams.includes(workstream),
    ),
  };
}
