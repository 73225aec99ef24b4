import type { RawData, WebSocket } from 'ws';
import { z } from 'zod';
import { ensureProject } from '../../client/open-project.ts';
import { startProject, stopProject } from '../../client/open-session.ts';
import { getProject, getProjectMemory, overviewOf } from '../../client/project-details.ts';
import type { ProjectOverview } from '../../client/project-overview.ts';
import { joinTerminal } from '../../client/project-terminal.ts';
import { listProjects } from '../../client/projects.ts';
import { renameRepo } from '../../client/repos.ts';
import type { Session } from '../../client/session.ts';
import { send } from '../sockets.ts';
import {
  backlogSchema,
  dashboardSchema,
  memorySchema,
  projectSchema,
  resizeSchema,
  sprintsSchema,
  terminalMessageSchema,
} from './project-schemas.ts';
import { type App, Routes } from './route.ts';
import { CLOSED } from './closed.ts';

function serveTerminal(session: Session, name: string, socket: WebSocket): Disposable {
  const terminal = joinTerminal(session, name, {
    onReset: (size) => send(socket, { type: 'reset', ...size }),
    onOutput: (bytes) => send(socket, bytes),
    onEnd: () => socket.close(CLOSED.ended),
  });
  socket.on('message', (data: RawData, isBinary) => {
    const bytes = data as Buffer;
    if (isBinary) return terminal.type(bytes);
    try {
      terminal.resize(resizeSchema.parse(JSON.parse(bytes.toString())));
    } catch {
      send(socket, { type: 'error', message: 'A text message must be a resize. Send keys as binary ones.' });
    }
  });
  return terminal;
}

export function addProjectRoutes(app: App, session: Session): void {
  const routes = new Routes(app, 'Projects');
  const one = '/api/projects/{name}';
  const overview = (name: string): ProjectOverview => overviewOf(getProject(session, name));
  const withNotes = projectSchema.extend({ notes: z.array(z.string()) });

  routes.json('GET /api/projects', { summary: 'Every project', reply: z.array(projectSchema) }, () =>
    listProjects(session),
  );
  routes.json(`GET ${one}/state`, { summary: 'One project', reply: projectSchema }, ({ param }) =>
    getProject(session, param('name')),
  );
  routes.json(
    `GET ${one}/dashboard`,
    { summary: 'Its progress, vision, sprints and backlog', reply: dashboardSchema },
    ({ param }) => {
      const project = getProject(session, param('name'));
      return { ...project, ...overviewOf(project) };
    },
  );
  for (const name of ['sprints', 'roadmap'])
    routes.json(
      `GET ${one}/${name}`,
      { summary: 'Its sprints', reply: z.object({ sprints: sprintsSchema }) },
      ({ param }) => ({ sprints: overview(param('name')).sprints }),
    );
  routes.json(
    `GET ${one}/backlog`,
    { summary: 'Its backlog', reply: z.object({ items: backlogSchema }) },
    ({ param }) => ({ items: overview(param('name')).backlog }),
  );
  routes.json(
    `GET ${one}/strategic-roadmap`,
    { summary: 'The text of its ROADMAP.md', reply: z.object({ content: z.string() }) },
    ({ param }) => ({ content: overview(param('name')).roadmap }),
  );
  routes.json(
    `GET ${one}/memory`,
    { summary: 'Its gameplans, roadmap items and the doctor’s findings', reply: memorySchema },
    ({ param }) => getProjectMemory(session, param('name')),
  );

  routes.json(
    `POST ${one}/start`,
    { summary: 'Start its session, unless it has one', reply: projectSchema },
    async ({ param }) => {
      const { name } = getProject(session, param('name'));
      await startProject(session, await ensureProject(session, { name }));
      return getProject(session, name);
    },
  );
  routes.json(`POST ${one}/stop`, { summary: 'End its session', reply: withNotes }, async ({ param }) => {
    const { notes } = await stopProject(session, param('name'));
    return { ...getProject(session, param('name')), notes };
  });
  routes.json(
    `POST ${one}/rename`,
    { summary: 'Rename it', body: z.object({ newName: z.string().trim() }), reply: projectSchema },
    async ({ param, body }) =>
      getProject(session, (await renameRepo(session, param('name'), body.newName)).name),
  );
  routes.socket(
    `GET ${one}/terminal`,
    { summary: 'Its live terminal. Keys and output are binary messages', messages: terminalMessageSchema },
    (socket, { req }) => serveTerminal(session, req.param('name')!, socket),
  );
}
