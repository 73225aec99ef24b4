import { InputError } from '../domain/errors.ts';
import { oneLine } from '../domain/text.ts';
import { sameId } from './fields.ts';
import { findPhase, type Gameplan, tasksOf } from './gameplan.ts';
import { ensureNote } from './notes.ts';
import { type Change, changeSchema, type Proposal, updatePending } from './pending.ts';
import { addPhase, addTask, changeTask, updatePlan } from './plan-edits.ts';
import { PATHS, type Project } from './project.ts';
import { setRoadmapStatus } from './roadmap.ts';

export interface Decided {
  decided: Proposal[];
  /** These still wait. */
  failed: { id: string; problem: string }[];
}

/** Applies or drops proposals, in the order in which they were made. One that fails does not stop the others. */
export function decide(
  project: Project,
  workstream: string,
  verdict: 'apply' | 'drop',
  ids: string[] | 'all',
): Promise<Decided> {
  return updatePending(project, workstream, async (pending) => {
    const unknown =
      ids === 'all'
        ? undefined
        : ids.find((id) => !pending.proposals.some((proposal) => sameId(proposal.id, id)));
    if (unknown !== undefined)
      throw new InputError(`No proposal "${unknown}" is pending. See \`daedalus gameplan pending\`.`);
    const result: Decided = { decided: [], failed: [] };
    for (const proposal of pending.proposals) {
      if (ids !== 'all' && !ids.some((id) => sameId(id, proposal.id))) continue;
      try {
        if (verdict === 'apply') await apply(project, workstream, proposal);
        result.decided.push(proposal);
        if (proposal.key) pending.decidedKeys.push(proposal.key);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        result.failed.push({ id: proposal.id, problem: error.message });
      }
    }
    pending.proposals = pending.proposals.filter((proposal) => !result.decided.includes(proposal));
    return result;
  });
}

/** Safe to repeat, since a crash may come between this and the proposal's removal. */
async function apply(project: Project, workstream: string, proposal: Proposal): Promise<unknown> {
  const { data: change, error } = changeSchema.safeParse(proposal);
  if (!change) {
    const field = error.issues[0]!.path.join('.');
    throw new InputError(
      `Its "${field}" is missing or unknown. Make the change by hand, and drop the proposal.`,
    );
  }
  if (change.kind === 'roadmap-status') return setRoadmapStatus(project, change.item, change.status);
  if (change.kind !== 'lesson') return updatePlan(project, workstream, (plan) => applyToPlan(plan, change));
  const origin = [change.source, ...shortCommits(change)].filter(Boolean).join(', ');
  const lesson = `- ${change.text.trim().replace(/\s*\n\s*/g, '\n  ')}${origin && ` (${origin})`}`;
  return ensureNote(project, PATHS.lessons, 'Lessons', lesson);
}

function shortCommits({ commits = [] }: Change): string[] {
  return commits.map((commit) => commit.slice(0, 10));
}

function applyToPlan(
  plan: Gameplan,
  change: Extract<Change, { kind: 'task-status' | `new-${string}` }>,
): void {
  const evidence = { commits: change.commits, confidence: change.confidence, basis: change.basis };
  if (change.kind === 'new-phase') {
    const { phase: id, title, status, notes, roadmapItems, edict } = change;
    if (findPhase(plan, id)?.title === title.trim()) return;
    return void addPhase(plan, {
      id,
      title,
      status: status || undefined,
      notes,
      roadmapItems,
      edict,
      ...evidence,
    });
  }
  const { task: id, phase, status } = change;
  const cited =
    status === 'done' && change.commits?.length ? `Shipped in ${shortCommits(change).join(', ')}` : undefined;
  const present = tasksOf(plan).find(
    (placed) => sameId(placed.task.id, id) && sameId(placed.phase.id, phase || plan.activePhase?.id || ''),
  )?.task;
  const resolution = change.resolution || cited;
  if (change.kind === 'task-status') {
    // What a person wrote in the meantime stays.
    const written = present?.resolution;
    const both = written?.includes(resolution ?? '')
      ? written
      : [written, resolution].filter(Boolean).join('; ');
    return void changeTask(plan, id, { status, resolution: both || undefined, ...evidence }, phase);
  }
  const { title, details, edict } = change;
  if (present?.title === title.trim()) return;
  addTask(plan, { id, title, status: status || undefined, details, resolution, edict, ...evidence }, phase);
}

/** What applying it would do, in one line. */
export function describeProposal(proposal: Proposal): string {
  const change = changeSchema.safeParse(proposal).data;
  return oneLine(change ? describeChange(change) : JSON.stringify(proposal), 2000);
}

function describeChange(change: Change): string {
  switch (change.kind) {
    case 'task-status':
      return `set task ${change.task} to ${change.status}${change.resolution ? `: ${change.resolution}` : ''}`;
    case 'new-phase':
      return `add phase ${change.phase} "${change.title}" as ${change.status || 'planned'}`;
    case 'new-task':
      return `add task ${change.task} "${change.title}" to ${change.phase || 'the active phase'} as ${change.status || 'pending'}`;
    case 'roadmap-status':
      return `set roadmap item ${change.item} to ${change.status}`;
    case 'lesson':
      return `keep the lesson: ${change.text}`;
  }
}
