import * as z from 'zod';
import { idField, listField, sameId, statusField, textField } from './fields.ts';

export const PHASE_STATUSES = ['planned', 'in_progress', 'done'] as const;
export const TASK_STATUSES = ['pending', 'in_progress', 'done'] as const;

const edictField = z.union([z.string(), z.number()]).nullish();

const taskSchema = z.looseObject({
  id: idField,
  title: textField,
  status: statusField('pending'),
  details: textField,
  updated: textField,
  edict: edictField,
  resolution: textField.optional(),
});

const deferredSchema = z.looseObject({ id: idField, title: textField, reason: textField });

const phaseSchema = z.looseObject({
  id: idField,
  title: textField,
  status: statusField('planned'),
  roadmapItems: listField(idField),
  notes: textField,
  edict: edictField,
  /** Those of a phase that is not the active one. */
  tasks: listField(taskSchema).optional(),
});

export const activePhaseSchema = z.looseObject({
  id: idField,
  title: textField,
  started: textField,
  goal: textField,
  sequencing: z.unknown().default(''),
  tasks: listField(taskSchema),
  deferred: listField(deferredSchema),
  edict: edictField,
});

export const gameplanSchema = z.looseObject({
  description: textField,
  owner: z.looseObject({ id: textField, kind: statusField('person'), git_author: textField }).nullish(),
  claims: listField(z.string().trim()).optional(),
  phases: listField(phaseSchema),
  activePhase: activePhaseSchema.nullable().default(null),
});

export type Task = z.output<typeof taskSchema>;
export type Phase = z.output<typeof phaseSchema>;
export type ActivePhase = z.output<typeof activePhaseSchema>;
export type Gameplan = z.output<typeof gameplanSchema>;

export interface PlacedTask {
  task: Task;
  phase: Phase | ActivePhase;
}

/** Every task, those of the active phase first. */
export function tasksOf(plan: Gameplan): PlacedTask[] {
  const phases = plan.activePhase ? [plan.activePhase, ...plan.phases] : plan.phases;
  return phases.flatMap((phase) => (phase.tasks ?? []).map((task) => ({ task, phase })));
}

export function findPhase(plan: Gameplan, id: string): Phase | undefined {
  return plan.phases.find((phase) => sameId(phase.id, id));
}

/** The task in progress, or else the first that waits. */
export function nextTask(plan: Gameplan): Task | undefined {
  const open = plan.activePhase?.tasks.filter((task) => task.status !== 'done') ?? [];
  const first = (status: string): Task | undefined => open.find((task) => task.status === status);
  return first('in_progress') ?? first('pending') ?? open[0];
}

export interface EdictCitation {
  edict: number;
  /** The id of the phase or task. */
  entry: string;
  done: boolean;
}

/** An entry's `edict` may be written as `7`, `"0007"` or `"docs/edicts/0007-slug.md"`. */
export function citedEdict({ edict }: Pick<Task, 'edict'>): number | undefined {
  const digits = /\d+/.exec(String(edict ?? ''))?.[0];
  return digits ? Number(digits) : undefined;
}

export function edictsCited(plan: Gameplan): EdictCitation[] {
  const active = plan.activePhase;
  const entries = [
    ...plan.phases,
    ...(active ? [{ ...active, status: findPhase(plan, active.id)?.status }] : []),
    ...tasksOf(plan).map(({ task }) => task),
  ];
  const citations = entries.flatMap((entry) => {
    const edict = citedEdict(entry);
    return edict === undefined ? [] : [{ edict, entry: entry.id, done: entry.status === 'done' }];
  });
  return [...new Map(citations.map((cited) => [JSON.stringify(cited), cited])).values()];
}

/** There is at least one, and all are done. */
export function isFinished(tasks: Task[] = []): boolean {
  return tasks.length > 0 && tasks.every(({ status }) => status === 'done');
}
