import * as z from 'zod';
import { parseJsonFile, updateJsonFile } from './edit-file.ts';
import { idField, listField, textField, today } from './fields.ts';
import { localPathOf, type MemoryFiles, type Project } from './project.ts';
import { pendingPath } from './workstreams.ts';

const common = {
  /** A proposal with this key is added once, even after it was applied or dropped. */
  key: z.string().optional(),
  /** Who proposes it: `capture`, `reconstruction`, or a run. */
  source: textField.optional(),
  commits: listField(z.string()).optional(),
  confidence: textField.optional(),
  basis: textField.optional(),
  /** What the person who decides should know. */
  reason: textField.optional(),
};
const entry = { status: textField.optional(), edict: z.union([z.string(), z.number()]).nullish() };

export const changeSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('task-status'),
    task: idField,
    phase: idField.nullish(),
    status: z.string(),
    resolution: textField.optional(),
    ...common,
  }),
  z.object({
    kind: z.literal('new-phase'),
    phase: idField,
    title: z.string(),
    notes: textField.optional(),
    roadmapItems: listField(idField).optional(),
    ...entry,
    ...common,
  }),
  z.object({
    kind: z.literal('new-task'),
    task: idField,
    /** The active phase, if left out. */
    phase: idField.nullish(),
    title: z.string(),
    details: textField.optional(),
    resolution: textField.optional(),
    ...entry,
    ...common,
  }),
  z.object({ kind: z.literal('roadmap-status'), item: idField, status: z.string(), ...common }),
  z.object({ kind: z.literal('lesson'), text: z.string(), ...common }),
]);

/** What is proposed. */
export type Change = z.output<typeof changeSchema>;

// An entry is read as a change only to be applied, so that an odd one can still be listed and dropped.
const proposalSchema = z.looseObject({ id: idField, kind: z.string().default('task-status'), ...common });
const pendingSchema = z.looseObject({
  proposals: listField(proposalSchema),
  /** Ids are not used again, so that an id from an old listing cannot apply something else. */
  lastId: z.number().default(0),
  decidedKeys: listField(z.string()),
});

export type Proposal = z.output<typeof proposalSchema>;
export type Pending = z.output<typeof pendingSchema>;

export function readPending(files: MemoryFiles, workstream: string): Proposal[] {
  const path = pendingPath(workstream);
  return parseJsonFile(path, files.read(path), pendingSchema).proposals;
}

export function updatePending<T>(
  project: Project,
  workstream: string,
  change: (pending: Pending) => T | Promise<T>,
): Promise<T> {
  return updateJsonFile(localPathOf(project, pendingPath(workstream)), pendingSchema, (pending) => {
    for (const { id } of pending.proposals)
      pending.lastId = Math.max(pending.lastId, Number(id.slice(1)) || 0);
    return change(pending);
  });
}

/** The only way in which anything automatic reaches the plan. Returns the proposals that were new. */
export function propose(project: Project, workstream: string, changes: Change[]): Promise<Proposal[]> {
  return updatePending(project, workstream, (pending) => {
    const known = new Set([...pending.decidedKeys, ...pending.proposals.map(({ key }) => key)]);
    const added: Proposal[] = [];
    for (const change of changes) {
      if (change.key && known.has(change.key)) continue;
      known.add(change.key);
      added.push({ id: `P${++pending.lastId}`, ...change, proposed: today() });
    }
    pending.proposals.push(...added);
    return added;
  });
}
