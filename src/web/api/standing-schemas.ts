import { z } from 'zod';
import { STRATEGIES } from '../../domain/programme.ts';
import { runSchema } from './schemas.ts';

const text = z.string().nullable();
const names = z.array(z.string());
const edge = { upstream: z.string(), downstream: z.string() };

export const draftSchema = z.object({
  description: z.string().optional(),
  projects: names.nullish().transform((projects) => projects ?? []),
  deps: z
    .array(z.object({ ...edge, strategy: z.string().optional().describe(STRATEGIES.join(', ')) }))
    .nullish()
    .transform((deps) => deps ?? []),
});

export const programmeSchema = z
  .object({
    name: z.string(),
    description: z.string().optional(),
    projects: names,
    deps: z.array(z.object({ ...edge, strategy: z.enum(STRATEGIES) })),
  })
  .meta({ id: 'Programme' });

export const foremanSchema = z
  .object({
    state: z.enum(['idle', 'planning', 'monitoring', 'stopped']),
    message: z.string(),
    plan: z.object({
      programme: z.string(),
      summary: z.string(),
      activeProjects: z.array(
        z.object({
          name: z.string(),
          progressPct: z.number(),
          currentSprint: z.object({ number: z.number(), title: z.string() }).nullable(),
          agentState: z.string(),
          behind: names.describe('The upstreams whose changes it has yet to take in.'),
          run: text,
          pr_url: text,
        }),
      ),
    }),
    cascadeLog: z
      .array(
        z.object({
          at: z.string(),
          ...edge,
          action: z.string(),
          message: z.string(),
          run: z.string().optional(),
        }),
      )
      .describe('Oldest first.'),
  })
  .meta({ id: 'Foreman' });

export const programmeReportSchema = programmeSchema.extend({ foreman: foremanSchema });
export type Programme = z.infer<typeof programmeReportSchema>;

export const scheduleSchema = z
  .object({
    id: z.string(),
    repo: z.string(),
    name: z.string(),
    branch: z.string(),
    prompt: z.string(),
    cron: text,
    every: text,
    time_zone: z.string(),
    budget_usd: z.number(),
    paused: z.boolean(),
    next: names.describe('The times of its next ticks.'),
    ticks: z
      .array(
        z.object({
          id: z.string(),
          at: z.string(),
          outcome: z.enum(['session', 'skipped', 'idle', 'failed']),
          reason: z.string().optional(),
          count: z.number().describe('How many ticks in a row came to this.'),
        }),
      )
      .describe('Newest first.'),
    missed_ticks: z.number(),
    sessions: z.array(runSchema),
    open_questions: z.number(),
    problem: text,
  })
  .meta({ id: 'Schedule' });
export type Schedule = z.infer<typeof scheduleSchema>;
