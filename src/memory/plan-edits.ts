import { InputError } from '../domain/errors.ts';
import { someOf } from '../domain/text.ts';
import { isRecord, updateJsonFile } from './edit-file.ts';
import { checkedId, checkedStatus, checkedTitle, sameId, today } from './fields.ts';
import {
  type ActivePhase,
  activePhaseSchema,
  findPhase,
  type Gameplan,
  gameplanSchema,
  isFinished,
  type Phase,
  PHASE_STATUSES,
  type PlacedTask,
  type Task,
  TASK_STATUSES,
  tasksOf,
} from './gameplan.ts';
import { pathOf, type Project } from './project.ts';
import { planPath } from './workstreams.ts';

/** Only for what a person asked for. Anything automatic calls `propose`. */
export function updatePlan<T>(
  project: Project,
  workstream: string,
  change: (plan: Gameplan) => T,
): Promise<T> {
  return updateJsonFile(pathOf(project, planPath(workstream)), gameplanSchema, change);
}

/** Where a claim came from, which an applied proposal leaves on its entry. */
interface Evidence {
  commits?: string[];
  confidence?: string;
  basis?: string;
}

interface NewEntry extends Evidence {
  id: string;
  title: string;
  status?: string;
  edict?: string | number | null;
}

export type NewPhase = NewEntry & { notes?: string; roadmapItems?: string[] };
export type NewTask = NewEntry & { details?: string; resolution?: string };
export type TaskChange = Evidence & {
  status?: string;
  resolution?: string;
  title?: string;
  details?: string;
};

function given<T extends object>(fields: T): Partial<T> {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => (value ?? null) !== null),
  ) as Partial<T>;
}

function isActive(plan: Gameplan, id: string): boolean {
  return plan.activePhase !== null && sameId(plan.activePhase.id, id);
}

/** An active phase that was typed in by hand may be missing from the list, and is added to it. */
function listedPhase(plan: Gameplan, id: string): Phase {
  const phase = findPhase(plan, id);
  if (phase) return phase;
  if (isActive(plan, id)) {
    const { id, title } = plan.activePhase!;
    plan.phases.push({ id, title, status: 'in_progress', roadmapItems: [], notes: '' });
    return plan.phases.at(-1)!;
  }
  const known =
    someOf(
      plan.phases.map(({ id }) => id),
      10,
    ) || 'none';
  throw new InputError(
    `There is no phase "${id}" (the plan has ${known}). Add it with \`daedalus gameplan phase add\`.`,
  );
}

export function addPhase(plan: Gameplan, { id, title, status = 'planned', ...rest }: NewPhase): Phase {
  if (findPhase(plan, id)) throw new InputError(`There is a phase "${id}" already. Choose another id.`);
  plan.phases.push({
    id: checkedId(id, 'phase'),
    title: checkedTitle(title),
    status: checkedStatus(status, PHASE_STATUSES),
    roadmapItems: [],
    notes: '',
    ...given(rest),
  });
  return plan.phases.at(-1)!;
}

/** Moves all that the active phase holds into its entry in the list, from where it can be activated again. */
function setAside(plan: Gameplan): void {
  if (!plan.activePhase) return;
  const { id, title, tasks, ...whileActive } = plan.activePhase;
  const phase = listedPhase(plan, id);
  phase.tasks = [...(phase.tasks ?? []), ...tasks];
  phase.edict ??= whileActive.edict;
  phase.whileActive = { ...(title !== phase.title && { title }), ...whileActive };
  if (isFinished(phase.tasks)) phase.status = 'done';
  plan.activePhase = null;
}

export function activatePhase(
  plan: Gameplan,
  id: string,
  fields: { goal?: string; sequencing?: string },
): ActivePhase {
  const phase = listedPhase(plan, id);
  if (!isActive(plan, id)) {
    setAside(plan);
    const { title, tasks, edict, whileActive } = phase;
    const earlier = isRecord(whileActive) ? whileActive : {};
    plan.activePhase = activePhaseSchema.parse({
      id: phase.id,
      title,
      started: today(),
      edict,
      ...earlier,
      tasks,
    });
    delete phase.tasks;
    delete phase.whileActive;
  }
  phase.status = 'in_progress';
  return Object.assign(plan.activePhase!, given(fields));
}

/** A phase that is done, or planned again, is no longer the active one. */
export function setPhaseStatus(plan: Gameplan, id: string, typed: string): Phase {
  const status = checkedStatus(typed, PHASE_STATUSES);
  if (status !== 'in_progress' && isActive(plan, id)) setAside(plan);
  return Object.assign(listedPhase(plan, id), { status });
}

export function addTask(plan: Gameplan, task: NewTask, phaseId?: string | null): Task {
  const { id, title, status = 'pending', ...rest } = task;
  const phase = !phaseId || isActive(plan, phaseId) ? plan.activePhase : listedPhase(plan, phaseId);
  if (!phase)
    throw new InputError(
      'No phase is active. Run `daedalus gameplan phase activate`, or name one with --phase.',
    );
  const tasks = (phase.tasks ??= []);
  if (tasks.some((other) => sameId(other.id, id))) {
    throw new InputError(`Phase ${phase.id} has a task "${id}" already. Choose another id.`);
  }
  tasks.push({
    id: checkedId(id, 'task'),
    title: checkedTitle(title),
    status: checkedStatus(status, TASK_STATUSES),
    details: '',
    updated: today(),
    ...given(rest),
  });
  return tasks.at(-1)!;
}

/** Phases may use the same ids. Unless one is named, the active phase's task is meant. */
function placeOf(plan: Gameplan, id: string, phaseId?: string | null): PlacedTask {
  const found = tasksOf(plan).filter(
    ({ task, phase }) => sameId(task.id, id) && sameId(phase.id, phaseId || phase.id),
  );
  if (!found[0]) {
    throw new InputError(
      `There is no task "${id}"${phaseId ? ` in phase ${phaseId}` : ''}. See \`daedalus gameplan show --all\`.`,
    );
  }
  if (found.length === 1 || phaseId || found[0].phase === plan.activePhase) return found[0];
  const phases = found.map(({ phase }) => phase.id).join(', ');
  throw new InputError(`The phases ${phases} each have a task "${id}". Name one with --phase.`);
}

export function changeTask(plan: Gameplan, id: string, change: TaskChange, phaseId?: string | null): Task {
  const status = change.status === undefined ? undefined : checkedStatus(change.status, TASK_STATUSES);
  const title = change.title === undefined ? undefined : checkedTitle(change.title);
  return Object.assign(placeOf(plan, id, phaseId).task, given({ ...change, status, title }), {
    updated: today(),
  });
}

/** The task keeps its fields, in the active phase's list of what was put off. */
export function deferTask(plan: Gameplan, id: string, reason: string): Task {
  const { task, phase } = placeOf(plan, id);
  const active = plan.activePhase;
  if (!active || phase !== active)
    throw new InputError(`Task ${task.id} is not in the active phase. Activate ${phase.id} first.`);
  active.tasks = active.tasks.filter((other) => other !== task);
  active.deferred.push({ ...task, reason });
  return task;
}
