import { decide, type Decided } from '../memory/decide.ts';
import type { ActivePhase, Gameplan, Phase, Task } from '../memory/gameplan.ts';
import { type Proposal, readPending } from '../memory/pending.ts';
import * as edits from '../memory/plan-edits.ts';
import { filesOf, type Project } from '../memory/project.ts';
import { isOpenItem, readRoadmap, type RoadmapItem } from '../memory/roadmap.ts';
import { readWorkstream, selectWorkstream, type Workstream } from '../memory/workstreams.ts';

export { describeProposal } from '../memory/decide.ts';
export { addRoadmapItem, setRoadmapStatus } from '../memory/roadmap.ts';

/** One workstream's plan, and the proposals that wait for it. Every change is locked and atomic. */
export class Planbook {
  readonly workstream: string;

  constructor(
    readonly project: Project,
    workstream?: string,
  ) {
    this.workstream = selectWorkstream(project, workstream);
  }

  read(): Workstream {
    return readWorkstream(filesOf(this.project), this.workstream);
  }

  addPhase(phase: edits.NewPhase): Promise<Phase> {
    return this.update((plan) => edits.addPhase(plan, phase));
  }

  activatePhase(id: string, fields: { goal?: string; sequencing?: string } = {}): Promise<ActivePhase> {
    return this.update((plan) => edits.activatePhase(plan, id, fields));
  }

  setPhaseStatus(id: string, status: string): Promise<Phase> {
    return this.update((plan) => edits.setPhaseStatus(plan, id, status));
  }

  addTask(task: edits.NewTask, phase?: string): Promise<Task> {
    return this.update((plan) => edits.addTask(plan, task, phase));
  }

  changeTask(id: string, change: edits.TaskChange, phase?: string): Promise<Task> {
    return this.update((plan) => edits.changeTask(plan, id, change, phase));
  }

  deferTask(id: string, reason: string): Promise<Task> {
    return this.update((plan) => edits.deferTask(plan, id, reason));
  }

  pending(): Proposal[] {
    return readPending(filesOf(this.project), this.workstream);
  }

  decide(verdict: 'apply' | 'drop', ids: string[] | 'all'): Promise<Decided> {
    return decide(this.project, this.workstream, verdict, ids);
  }

  private update<T>(change: (plan: Gameplan) => T): Promise<T> {
    return edits.updatePlan(this.project, this.workstream, change);
  }
}

export function listRoadmap(project: Project, options: { open?: boolean } = {}): RoadmapItem[] {
  return readRoadmap(filesOf(project)).filter((item) => !options.open || isOpenItem(item));
}
