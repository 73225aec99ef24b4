import { z } from 'zod';

export const PROPOSAL_SCHEMA = 'daedalus.reconstruction/1';
/** What `reconstruct run` leaves among the run's files. */
export const RECONSTRUCTION_FILE = 'reconstruction.json';

const id = z.string().trim().min(1);
const words = z.array(z.string()).default([]);
const prose = z.string().nullish();
const UNSETTLED = ['needs-confirmation', 'unknown'] as const;

const evidence = {
  confidence: z.enum(['shown', 'inferred', 'unknown']),
  basis: z.enum(['messages', 'diffs', 'both', 'outside-git']),
  commits: words.describe('Hashes of 7 characters or more.'),
  files: words.describe('Paths from the repository’s root.'),
  cheapest_check: prose.describe(
    'Required with needs-confirmation: what a person could do in a minute to settle it.',
  ),
};
const taskStatus = z.enum(['pending', 'in_progress', 'done', ...UNSETTLED]);

/** What mnemosyne gives. */
export const draftSchema = z.object({
  updates: z
    .array(z.object({ task: id, proposed_status: taskStatus, resolution: prose, ...evidence }))
    .default([])
    .describe('New statuses for tasks that the plan has.'),
  phases: z
    .array(
      z.object({
        id,
        title: id,
        status: z.enum(['planned', 'in_progress', 'done', ...UNSETTLED]),
        ...{ goal: prose, notes: prose, dates: prose },
        ...evidence,
        tasks: z
          .array(z.object({ id, title: id, status: taskStatus, resolution: prose, ...evidence }))
          .default([]),
      }),
    )
    .default([])
    .describe('Work that the plan lacks. With the id of a phase that it has, only the tasks are added.'),
  roadmap: z
    .array(z.object({ item: id, current_status: prose, proposed_status: id, resolution: prose, ...evidence }))
    .default([]),
  roadmap_unchanged: words.describe('The ids of all other open roadmap items.'),
  conflicts: z
    .array(z.object({ about: z.string(), sources: words.describe('Two or more, each a hash or path:line.') }))
    .default([]),
  context_commits: words.describe('Cited commits that lie outside the window.'),
  files: words,
});

/** What momus gives. */
export const critiqueSchema = z.object({
  summary: z.string(),
  verdicts: z.array(
    z.object({
      entry: z.string().describe('Its label, such as task:T3.'),
      verdict: z.enum(['holds', 'unproven', 'refuted']),
      evidence: z.string().describe('What would show it false, where you looked, and what you found.'),
    }),
  ),
});

export const windowSchema = z.looseObject({
  /** The last commit before the window. Null where a date, or the start of history, opens it. */
  from: z.string().nullish(),
  from_date: z.string().nullish(),
  to: z.string(),
  until: z.string().nullish(),
  author: z.string().nullish(),
  workstream: z.string().nullish(),
});

export const proposalSchema = draftSchema.extend({
  schema: z.literal(PROPOSAL_SCHEMA),
  /** The evidence that it was made from, whose window then counts. */
  bundle: z.string().nullish(),
  window: windowSchema.optional(),
  evidence_scope: z.string().default('git'),
  critique: critiqueSchema.optional(),
});

export type Draft = z.output<typeof draftSchema>;
export type Critique = z.output<typeof critiqueSchema>;
export type Window = z.output<typeof windowSchema>;
export type Reconstruction = z.output<typeof proposalSchema>;

/** One entry of a proposal, of whichever kind. */
export interface Claim extends z.output<z.ZodObject<typeof evidence>> {
  kind: 'update' | 'phase' | 'task' | 'roadmap';
  id: string;
  /** `task:T3`. */
  label: string;
  status: string;
  title: string;
  text: string;
  /** A new task's. */
  phase?: string;
}

export function claimsOf({ updates, phases, roadmap }: Draft): Claim[] {
  const claim = (
    kind: Claim['kind'],
    id: string,
    status: string,
    entry: z.output<z.ZodObject<typeof evidence>> & { title?: string },
    ...texts: (string | null | undefined)[]
  ): Claim => {
    const { confidence, basis, commits, files, cheapest_check, title = '' } = entry;
    const text = texts.filter(Boolean).join('\n');
    return {
      kind,
      id,
      label: `${kind}:${id}`,
      status,
      title,
      text,
      confidence,
      basis,
      commits,
      files,
      cheapest_check,
    };
  };
  return [
    ...updates.map((each) => claim('update', each.task, each.proposed_status, each, each.resolution)),
    ...phases.flatMap((phase) => [
      claim('phase', phase.id, phase.status, phase, phase.goal, phase.dates, phase.notes),
      ...phase.tasks.map((task) => ({
        ...claim('task', task.id, task.status, task, task.resolution),
        phase: phase.id,
      })),
    ]),
    ...roadmap.map((each) => claim('roadmap', each.item, each.proposed_status, each, each.resolution)),
  ];
}

export type Judgement = Critique['verdicts'][number];

/** It fails closed: the hardest verdict counts, and an entry that the critic passed over is unproven. */
export function judgementOf({ verdicts }: Critique, { label }: Claim): Judgement {
  const own = verdicts.filter(({ entry }) => entry.trim().toLowerCase() === label.toLowerCase());
  const [hardest] = ['refuted', 'unproven', 'holds'].flatMap((wanted) =>
    own.filter(({ verdict }) => verdict === wanted),
  );
  return hardest ?? { entry: label, verdict: 'unproven', evidence: 'The critic gave no verdict on it.' };
}
