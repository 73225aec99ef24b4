import { z } from 'zod';
import { abandon, steer } from '../../client/control.ts';
import { getCost } from '../../client/cost.ts';
import { askAboutFile, listRunFiles } from '../../client/follow.ts';
import { answerItem, listInbox } from '../../client/inbox.ts';
import {
  getRunDiff,
  getRunResults,
  getTimeline,
  listRunEvents,
  pageRuns,
  readTranscript,
} from '../../client/run-details.ts';
import type { Session } from '../../client/session.ts';
import { startRun } from '../../client/start-run.ts';
import { getStatus, type RunReport } from '../../client/status.ts';
import { INBOX_KINDS } from '../../domain/inbox.ts';
import {
  placeSchema,
  runDiffSchema,
  runResultsSchema,
  spanSchema,
  transcriptPageSchema,
} from '../../domain/run-details.ts';
import { PHASES } from '../../domain/status.ts';
import { type App, Routes } from './route.ts';
import {
  actionSchema,
  costSchema,
  eventSchema,
  inboxEntrySchema,
  messageSchema,
  reportSchema,
  runPageSchema,
} from './schemas.ts';

const budget = z.number().positive().optional();

const startSchema = z
  .strictObject({
    goal: z.string().trim().min(1).optional(),
    ticket: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe('A ticket’s id or file, or an issue’s number or URL.'),
    repo: z.string().optional().describe('A project’s name, a URL or a path.'),
    base_branch: z.string().optional(),
    budget_usd: budget,
    approve_plan: z.boolean().optional(),
    approve_diff: z.boolean().optional(),
    force: z.boolean().optional().describe('Runs a ticket that fails the quality gate.'),
  })
  .refine(({ goal, ticket }) => !goal !== !ticket, 'Give a goal or a ticket, and not both.');

export function addRunRoutes(app: App, session: Session): void {
  const routes = new Routes(app, 'Runs');
  const status = (param: (name: string) => string): Promise<RunReport> => getStatus(session, param('id'));

  const query = z.object({
    repo: z.string().max(200).optional(),
    phase: z.enum(PHASES).optional(),
    open: z.stringbool().optional(),
    limit: z.coerce.number().int().min(1).max(500).default(50),
    cursor: z.string().optional().describe('The `next` of the page before.'),
  });
  routes.json(
    'GET /api/runs',
    { summary: 'A page of runs: the open ones, then those that ended last', query, reply: runPageSchema },
    ({ query }) => pageRuns(session, query),
  );

  const started = z.object({
    id: z.string(),
    attached: z.boolean().describe('The ticket was running already, and this is that run.'),
    notes: z.array(z.string()),
  });
  routes.json(
    'POST /api/runs',
    { summary: 'Start a run', body: startSchema, reply: started, status: 201 },
    async ({ body }) => {
      const { id, attached, notes } = await startRun(session, {
        ...{ goal: body.goal, ticket: body.ticket, repo: body.repo, force: body.force },
        ...{ baseBranch: body.base_branch, budgetUsd: body.budget_usd },
        ...{ approvePlan: body.approve_plan, approveDiff: body.approve_diff },
        ...{ cwd: process.cwd(), onlyTicketFiles: true },
      });
      return { id, attached, notes };
    },
  );

  routes.json('GET /api/runs/{id}', { summary: 'A run’s status', reply: reportSchema }, ({ param }) =>
    status(param),
  );
  routes.json(
    'POST /api/runs/{id}/steer',
    { summary: 'Tell its agents something', body: z.strictObject({ text: z.string() }), reply: reportSchema },
    ({ param, body }) => steer(session, param('id'), body.text),
  );
  routes.json(
    'POST /api/runs/{id}/abandon',
    { summary: 'Stop it, and push nothing', reply: reportSchema },
    ({ param }) => abandon(session, param('id')),
  );
  routes.json(
    'GET /api/runs/{id}/events',
    { summary: 'Its events so far', reply: z.array(eventSchema) },
    async ({ param }) => (await listRunEvents(session, param('id'))).events,
  );
  routes.json(
    'GET /api/runs/{id}/timeline',
    { summary: 'When each step ran', reply: z.array(spanSchema) },
    ({ param }) => getTimeline(session, param('id')),
  );
  routes.json(
    'GET /api/runs/{id}/results',
    { summary: 'Its proof and findings', reply: runResultsSchema },
    async ({ param }) => getRunResults(session, await status(param)),
  );
  routes.json(
    'GET /api/runs/{id}/diff',
    { summary: 'Its change so far, or null', reply: runDiffSchema.nullable() },
    async ({ param }) => getRunDiff(session, await status(param)),
  );
  routes.json(
    'GET /api/runs/{id}/files',
    { summary: 'The names of its transcripts and logs', reply: z.array(z.string()) },
    async ({ param }) => listRunFiles(session, await status(param)),
  );
  routes.json(
    'GET /api/runs/{id}/transcripts/{name}',
    { summary: 'A page of a transcript or a log', query: placeSchema, reply: transcriptPageSchema },
    async ({ param, query }) => readTranscript(session, await status(param), param('name'), query),
  );
  routes.download('GET /api/runs/{id}/files/{name}', 'One of its files, whole', async ({ req }) =>
    askAboutFile(session, await getStatus(session, req.param('id')!), req.param('name')!),
  );
}

export function addInboxRoutes(app: App, session: Session): void {
  const routes = new Routes(app, 'Inbox');
  const query = z.object({ kind: z.enum(INBOX_KINDS).optional() });
  routes.json(
    'GET /api/inbox',
    { summary: 'What waits for a person, oldest first', query, reply: z.array(inboxEntrySchema) },
    ({ query }) => listInbox(session, query),
  );

  const body = z.strictObject({
    action: actionSchema,
    text: z.string().optional().describe('An answer, or what should change.'),
    budget_usd: budget.describe('The run’s new total.'),
  });
  routes.json(
    'POST /api/inbox/{id}',
    { summary: 'Decide on an item', body, reply: messageSchema },
    async ({ param, body: { action, text, budget_usd } }) => {
      const { message } = await answerItem(session, param('id'), {
        action,
        text: text || undefined,
        budgetUsd: budget_usd,
      });
      return { message };
    },
  );
}

export function addCostRoutes(app: App, session: Session): void {
  const query = z.object({
    days: z.coerce.number().int().min(1).max(3660).default(30),
    run: z.string().optional(),
  });
  new Routes(app, 'Cost').json(
    'GET /api/cost',
    { summary: 'What was spent, by day, repo, role and run', query, reply: costSchema },
    ({ query }) => getCost(session, query),
  );
}
