import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { getForemanStatus, showProgramme } from '../../client/foreman-status.ts';
import { startForeman, stopForeman } from '../../client/foreman.ts';
import { createProgramme, removeProgramme, replaceProgramme } from '../../client/programmes.ts';
import { listSchedules, setSchedulesPaused, triggerSchedule } from '../../client/schedules.ts';
import type { Session } from '../../client/session.ts';
import { findForeman, isAtWork, listProgrammeReports } from '../../client/foremen.ts';
import { type App, Routes } from './route.ts';
import {
  draftSchema,
  foremanSchema,
  programmeReportSchema,
  programmeSchema,
  scheduleSchema,
} from './standing-schemas.ts';

export function addProgrammeRoutes(app: App, session: Session): void {
  const routes = new Routes(app, 'Programmes');
  const one = '/api/programmes/{name}';
  routes.json(
    'GET /api/programmes',
    { summary: 'Every programme that can be read, with its Foreman', reply: z.array(programmeReportSchema) },
    () => listProgrammeReports(session),
  );
  routes.json(
    'POST /api/programmes',
    {
      summary: 'Make a programme',
      body: draftSchema.extend({ name: z.string().trim() }),
      reply: programmeSchema,
      status: 201,
    },
    ({ body: { name, ...draft } }) => createProgramme(session, name, draft),
  );
  routes.json(
    `GET ${one}`,
    { summary: 'One programme, with its Foreman', reply: programmeReportSchema },
    ({ param }) => showProgramme(session, param('name')),
  );
  routes.json(
    `PUT ${one}`,
    {
      summary: 'Replace its description, projects and dependencies',
      body: draftSchema,
      reply: programmeSchema,
    },
    ({ param, body }) => replaceProgramme(session, param('name'), body),
  );
  routes.json(
    `DELETE ${one}`,
    { summary: 'Remove it, and end its Foreman', reply: z.object({ name: z.string() }) },
    ({ param }) => removeProgramme(session, param('name')),
  );

  const which = z.object({
    programme: z.string().optional().describe('Left out: the one whose Foreman is at work.'),
  });
  routes.json(
    'GET /api/foreman/status',
    { summary: 'A Foreman’s state, plan and cascade log', query: which, reply: foremanSchema },
    ({ query }) => findForeman(session, query.programme),
  );
  const body = z.object({
    programme: z.string().trim().min(1),
    budget_usd: z.number().positive().optional().describe('For each run that it starts.'),
  });
  routes.json(
    'POST /api/foreman/start',
    { summary: 'Start a programme’s Foreman; 409 if it is at work', body, reply: foremanSchema },
    async ({ body: { programme, budget_usd } }) => {
      if (isAtWork(await getForemanStatus(session, programme)))
        throw new HTTPException(409, { message: `The Foreman of ${programme} is at work already.` });
      return startForeman(session, { programme, budgetUsd: budget_usd });
    },
  );
  routes.json(
    'POST /api/foreman/stop',
    { summary: 'Stop a Foreman. Its open runs go on', body: which, reply: foremanSchema },
    async ({ body }) => stopForeman(session, (await findForeman(session, body.programme)).plan.programme),
  );
}

export function addScheduleRoutes(app: App, session: Session): void {
  const routes = new Routes(app, 'Schedules');
  const reply = z.array(scheduleSchema);
  const body = z.strictObject({ repo: z.string(), name: z.string().optional() });
  routes.json(
    'GET /api/schedules',
    { summary: 'Every schedule, with its next ticks and its past sessions', reply },
    () => listSchedules(session),
  );
  routes.json('POST /api/schedules/pause', { summary: 'Pause a schedule', body, reply }, ({ body }) =>
    setSchedulesPaused(session, body, true),
  );
  routes.json('POST /api/schedules/resume', { summary: 'Resume a schedule', body, reply }, ({ body }) =>
    setSchedulesPaused(session, body, false),
  );
  const tick = z.object({ id: z.string(), outcome: z.string(), reason: z.string().optional() });
  routes.json('POST /api/schedules/trigger', { summary: 'One tick now', body, reply: tick }, ({ body }) =>
    triggerSchedule(session, body),
  );
}
