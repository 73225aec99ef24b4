import type { WebSocket } from 'ws';
import { z } from 'zod';
import { type Change, type ChangeWatch, READERS, watchViews } from '../../client/changes.ts';
import { listProgrammeReports } from '../../client/foremen.ts';
import { listSchedules } from '../../client/schedules.ts';
import type { Session } from '../../client/session.ts';
import { send } from '../sockets.ts';
import { projectSchema } from './project-schemas.ts';
import { type App, Routes } from './route.ts';
import { eventSchema, inboxEntrySchema, runSchema } from './schemas.ts';
import { programmeReportSchema, scheduleSchema } from './standing-schemas.ts';

const VIEWS = {
  ...READERS,
  programmes: listProgrammeReports,
  schedules: (session: Session) => listSchedules(session),
};
type WebChange = Change<Record<keyof typeof VIEWS, unknown>>;

const view = (type: string, item: z.ZodType): z.ZodType =>
  z.object({ type: z.literal(type), value: z.array(item) });
const changeSchema = z.union([
  view('runs', runSchema),
  view('inbox', inboxEntrySchema),
  view('projects', projectSchema),
  view('programmes', programmeReportSchema),
  view('schedules', scheduleSchema),
  z.object({ type: z.literal('event'), event: eventSchema }),
  z.object({ type: z.literal('problem'), topic: z.string(), message: z.string().nullable() }),
]);

/** One watch serves every open page, and none runs while there is no page. */
export function addChangeRoutes(app: App, session: Session): void {
  const readers = new Set<WebSocket>();
  const latest = new Map<string, WebChange>();
  let watch: ChangeWatch | undefined;

  function broadcast(change: WebChange): void {
    if (change.type !== 'event')
      latest.set(`${change.type} ${'topic' in change ? change.topic : ''}`, change);
    for (const reader of readers) send(reader, change);
  }

  app.use('/api/*', async (context, next) => {
    await next();
    if (context.req.method !== 'GET') watch?.refresh();
  });
  const summary = 'Each view at once and whenever it changes, and every run’s events as they happen';
  new Routes(app, 'Changes').socket('GET /api/changes', { summary, messages: changeSchema }, (socket) => {
    readers.add(socket);
    for (const change of latest.values()) send(socket, change);
    watch ??= watchViews(session, VIEWS, broadcast);
    return {
      [Symbol.dispose](): void {
        readers.delete(socket);
        if (readers.size > 0) return;
        watch?.[Symbol.dispose]();
        watch = undefined;
        latest.clear();
      },
    };
  });
}
