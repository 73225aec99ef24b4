import { z } from 'zod';
import { INBOX_KINDS } from '../../domain/inbox.ts';
import { PHASES } from '../../domain/status.ts';

export const errorSchema = z.object({ error: z.string() }).meta({ id: 'Error' });
export const messageSchema = z.object({ message: z.string() });

const text = z.string().nullable();
export const actionSchema = z.enum(['resume', 'approve', 'reject']);

const itemSchema = z.object({
  id: z.string(),
  reason: z.string(),
  actions: z.array(actionSchema),
  since: z.string(),
  about_plan: z.boolean().optional(),
  about_diff: z.boolean().optional(),
  lifts_at: z.string().optional().describe('When the pause ends by itself.'),
});

export const inboxEntrySchema = itemSchema
  .extend({
    kind: z.enum(INBOX_KINDS),
    title: z.string(),
    repo: z.string(),
    run: z.string().optional(),
    blocking: z.boolean().optional().describe('Of a question: a task waits for it.'),
    details: z.string().optional().describe('What is to be decided on, in full.'),
  })
  .meta({ id: 'InboxEntry' });
export type InboxEntry = z.infer<typeof inboxEntrySchema>;

export const runSchema = z
  .object({
    id: z.string(),
    title: z.string(),
    repo: z.string(),
    phase: z.enum(PHASES),
    current_task: text,
    blocked_reason: text,
    current_sha: text,
    pending_feedback: z.number().describe('Steering messages that no agent has seen yet.'),
    base_branch: text,
    branch: z.string(),
    pr_url: text,
    cost_usd: z.number(),
    cost_by_role: z.record(z.string(), z.number()),
    budget_usd: z.number(),
    tasks: z.array(
      z.object({
        id: z.string(),
        description: z.string(),
        depends_on: z.array(z.string()),
        state: z.enum(['waiting', 'running', 'done']),
      }),
    ),
    inbox: z.array(itemSchema),
    error: text,
    outcome: z.string().optional().describe('What a run that delivers no branch came to.'),
    delivering: z.boolean().optional(),
    started_at: z.string(),
    ended_at: text,
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof runSchema>;

export const reportSchema = runSchema
  .extend({
    waiting: text.describe('Why a run that is not paused makes no progress.'),
    temporal_url: text,
    follow_up: z.object({ run: z.string(), state: z.string(), rounds: z.array(z.string()) }).nullable(),
  })
  .meta({ id: 'RunReport' });
export type Report = z.infer<typeof reportSchema>;

export const runPageSchema = z.object({ runs: z.array(runSchema), next: text });
export type RunPage = z.infer<typeof runPageSchema>;

export const eventSchema = z
  .object({
    id: z.string(),
    workflow_id: z.string(),
    timestamp: z.string(),
    seq: z.number(),
    type: z.string(),
  })
  .meta({ id: 'Event', description: 'Each type has fields of its own: see docs/events.md.' });

const totals = z.array(z.object({ name: z.string(), cost_usd: z.number(), requests: z.number() }));
export const costSchema = z.object({
  since: text,
  cost_usd: z.number(),
  today_usd: z.number(),
  ...{ by_day: totals, by_repo: totals, by_role: totals, by_run: totals },
  missing: z.array(z.string()).describe('Why the figures of some workers are left out.'),
});
export type Cost = z.infer<typeof costSchema>;
