import { OpenAPIHono } from '@hono/zod-openapi';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { z } from 'zod';
import type { Session } from '../client/session.ts';
import { FinalError, InputError, messageOf } from '../domain/errors.ts';
import { redact } from '../domain/redact.ts';
import { packagePath } from '../package-root.ts';
import { readJson } from '../util/json-file.ts';
import { addChangeRoutes } from './api/changes.ts';
import { addProjectRoutes } from './api/projects.ts';
import { type App, Routes, type WebEnv } from './api/route.ts';
import { addCostRoutes, addInboxRoutes, addRunRoutes } from './api/runs.ts';
import { addProgrammeRoutes, addScheduleRoutes } from './api/standing.ts';
import { isFromElsewhere, ownPagesOnly, strictHeaders } from './guard.ts';
import { COOKIE, Logins } from './logins.ts';
import { addPages } from './pages.ts';

export interface AppOptions {
  host: string;
  allowedHosts: string[];
  /** Left out: nobody is asked for one. */
  token?: string;
  assets: string;
}

function statusOf(error: Error): ContentfulStatusCode {
  if (error instanceof HTTPException) return error.status;
  if (error instanceof InputError) return 400;
  return error instanceof FinalError ? 503 : 500;
}

function addLogin(app: App, logins: Logins): void {
  const routes = new Routes(app, 'Login');
  const reply = z.object({});
  routes.json(
    'POST /login',
    { summary: 'Exchange the token for a session cookie', body: z.object({ token: z.string() }), reply },
    ({ context, body }) => {
      logins.logIn(context, body.token);
      return {};
    },
  );
  routes.json('POST /logout', { summary: 'End the session', reply }, ({ context }) => {
    logins.logOut(context);
    return {};
  });
  app.use('/api/*', logins.required);
  // The link that `daedalus web` prints. The token leaves the address bar at once.
  app.get('*', async (context, next) => {
    const token = context.req.query('token');
    if (token === undefined || context.req.path.startsWith('/api/')) return next();
    // Another site's page could otherwise use up the wrong tries, and keep the owner out.
    if (!isFromElsewhere(context)) logins.logIn(context, token);
    return context.redirect('/');
  });
}

function addDescription(app: App): void {
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  app.openAPIRegistry.registerComponent('securitySchemes', 'session', {
    type: 'apiKey',
    in: 'cookie',
    name: COOKIE,
  });
  app.doc31('/api/openapi.json', {
    openapi: '3.1.0',
    info: { title: 'Daedalus', version: readJson<{ version: string }>(packagePath('package.json'))!.version },
    security: [{ token: [] }, { session: [] }],
  });
}

export function buildApp(session: Session, { host, allowedHosts, token, assets }: AppOptions): App {
  const { config } = session;
  const app = new OpenAPIHono<WebEnv>();
  app.onError((error, context) =>
    context.json({ error: redact(messageOf(error), config.secrets) }, statusOf(error)),
  );
  app.notFound((context) =>
    context.json({ error: 'There is no such route. /api/openapi.json lists them.' }, 404),
  );
  app.use(strictHeaders, ownPagesOnly(host, allowedHosts));
  app.use((context, next) => {
    context.header('cache-control', 'no-store');
    return next();
  });
  if (token !== undefined) addLogin(app, new Logins(token, config.auth.expiryHours));

  const reply = z.object({ auth: z.boolean().describe('Whether this server asks for the token.') });
  new Routes(app, 'Login').json(
    'GET /api/session',
    { summary: 'Answers only whoever is logged in', reply },
    () => ({ auth: token !== undefined }),
  );
  for (const add of [
    addChangeRoutes,
    addInboxRoutes,
    addRunRoutes,
    addProjectRoutes,
    addProgrammeRoutes,
    addScheduleRoutes,
    addCostRoutes,
  ])
    add(app, session);
  addDescription(app);
  app.all('/api/*', (context) => context.notFound());
  addPages(app, assets);
  return app;
}
