import { Planbook } from '../../client/memory-plan.ts';
import { InputError } from '../../domain/errors.ts';
import { edictNumber } from '../../memory/edicts/edict.ts';
import type { Call } from '../context.ts';
import { formatPlan } from '../format-gameplan.ts';
import { currentProject } from '../project.ts';
import { print } from '../terminal.ts';

type Text =
  | 'workstream'
  | 'notes'
  | 'edict'
  | 'goal'
  | 'sequencing'
  | 'details'
  | 'phase'
  | 'resolution'
  | 'title'
  | 'reason';
type PlanCall = Call<Partial<Record<Text, string>> & { all?: boolean; roadmapItems?: string[] }>;

function open(options: PlanCall['options']): Planbook {
  return new Planbook(currentProject(options), options.workstream);
}

function edictOf({ edict }: PlanCall['options']): number | undefined {
  const number = edictNumber(edict);
  if (edict !== undefined && number === undefined)
    throw new InputError("--edict takes an edict's number, such as 7.");
  return number;
}

export function show({ options }: PlanCall): void {
  const workstream = open(options).read();
  print(options.json, { workstream: workstream.id, ...workstream.plan }, () =>
    formatPlan(workstream, options.all),
  );
}

export async function addPhase({ args: [id = '', title = ''], options }: PlanCall): Promise<void> {
  const { notes, roadmapItems } = options;
  const phase = await open(options).addPhase({ id, title, notes, roadmapItems, edict: edictOf(options) });
  print(options.json, phase, () => `Added phase ${phase.id}.`);
}

export async function activatePhase({ args: [id = ''], options }: PlanCall): Promise<void> {
  const phase = await open(options).activatePhase(id, { goal: options.goal, sequencing: options.sequencing });
  print(options.json, phase, () => `Phase ${phase.id} is active.`);
}

export async function setPhaseStatus({ args: [id = '', status = ''], options }: PlanCall): Promise<void> {
  const phase = await open(options).setPhaseStatus(id, status);
  print(options.json, phase, () => `Phase ${phase.id} is ${phase.status}.`);
}

export async function addTask({ args: [id = '', title = ''], options }: PlanCall): Promise<void> {
  const task = await open(options).addTask(
    { id, title, details: options.details, edict: edictOf(options) },
    options.phase,
  );
  print(options.json, task, () => `Added task ${task.id}.`);
}

export async function changeTask({ args: [id = '', status], options }: PlanCall): Promise<void> {
  const { title, details, resolution, phase } = options;
  const task = await open(options).changeTask(id, { status, title, details, resolution }, phase);
  print(options.json, task, () => `Task ${task.id} (${task.title}) is ${task.status}.`);
}

export async function deferTask({ args: [id = ''], options }: PlanCall): Promise<void> {
  const task = await open(options).deferTask(id, options.reason!);
  print(options.json, task, () => `Deferred task ${task.id}.`);
}
