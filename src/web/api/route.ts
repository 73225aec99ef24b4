import type { IncomingMessage } from 'node:http';
import type { OpenAPIHono } from '@hono/zod-openapi';
import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { WebSocket } from 'ws';
import { z } from 'zod';
import type { Login } from '../logins.ts';
import { keepServing } from '../sockets.ts';
import { errorSchema } from './schemas.ts';

export interface WebEnv {
  Bindings: {
    incoming: IncomingMessage;
    /** Only on a request for a WebSocket. */
    upgrade?: () => Promise<WebSocket>;
  };
  Variables: { login?: Login };
}

export type App = OpenAPIHono<WebEnv>;

interface Route<Query, Body, Reply> {
  summary: string;
  query?: z.ZodType<Query> & z.ZodObject;
  body?: z.ZodType<Body>;
  reply: z.ZodType<unknown, Reply>;
  status?: 200 | 201;
}

interface Asked<Query, Body> {
  param: (name: string) => string;
  query: Query;
  body: Body;
  context: Context<WebEnv>;
}

const MAX_BODY_BYTES = 1024 * 1024;

const json = (schema: z.ZodType): { content: Record<string, { schema: z.ZodType }> } => ({
  content: { 'application/json': { schema } },
});

function paramsOf(path: string): z.ZodObject {
  return z.object(Object.fromEntries([...path.matchAll(/{(\w+)}/g)].map(([, name]) => [name!, z.string()])));
}

function parse<T>(schema: z.ZodType<T> | undefined, value: unknown): T {
  const parsed = schema?.safeParse(value);
  if (parsed?.error) throw new HTTPException(400, { message: z.prettifyError(parsed.error) });
  return parsed?.data as T;
}

/** Whatever its content type says, since `curl -d` says another. */
async function bodyOf({ env }: Context<WebEnv>): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of env.incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MAX_BODY_BYTES)
      throw new HTTPException(413, { message: `A request may have ${MAX_BODY_BYTES / 1024} KB at most.` });
    chunks.push(chunk);
  }
  const text = Buffer.concat(chunks).toString();
  try {
    return JSON.parse(text.trim() || '{}');
  } catch {
    throw new HTTPException(400, { message: 'The body is not JSON.' });
  }
}

/** The routes under one heading. Each one's schemas check its input, type its handler and describe it. */
export class Routes {
  constructor(
    private readonly app: App,
    private readonly tag: string,
  ) {}

  private describe(
    line: string,
    { summary, query, body }: Omit<Route<unknown, unknown, unknown>, 'reply'>,
    replies: object,
  ): [string, string] {
    const [method, path] = line.split(' ') as [string, string];
    this.app.openAPIRegistry.registerPath({
      ...{ method: method.toLowerCase() as 'get', path, summary, tags: [this.tag] },
      request: { params: paramsOf(path), query, body: body && json(body) },
      responses: {
        ...replies,
        default: { description: 'What went wrong, and what to do.', ...json(errorSchema) },
      },
    });
    return [method, path.replace(/{(\w+)}/g, ':$1')];
  }

  /** `line` is such as `GET /api/runs/{id}`. */
  json<Reply, Query = undefined, Body = undefined>(
    line: string,
    route: Route<Query, Body, Reply>,
    handle: (asked: Asked<Query, Body>) => NoInfer<Reply> | Promise<NoInfer<Reply>>,
  ): void {
    const { status = 200, reply } = route;
    this.app.on(
      ...this.describe(line, route, { [status]: { description: route.summary, ...json(reply) } }),
      async (context) => {
        const query = parse<Query>(route.query, context.req.query());
        const body = parse(route.body, route.body && (await bodyOf(context)));
        const param = (name: string): string => context.req.param(name)!;
        return context.json((await handle({ param, query, body, context })) ?? null, status);
      },
    );
  }

  download(line: string, summary: string, open: (context: Context) => Promise<Response>): void {
    const content = { 'text/plain': { schema: z.string() } };
    this.app.on(
      ...this.describe(line, { summary }, { 200: { description: summary, content } }),
      async (context) =>
        context.body((await open(context)).body!, 200, {
          'content-type': 'text/plain; charset=utf-8',
          'content-disposition': 'attachment',
        }),
    );
  }

  /** `serve` returns what to clean up when the socket closes. */
  socket(
    line: string,
    { summary, messages }: { summary: string; messages: z.ZodType },
    serve: (socket: WebSocket, context: Context) => Disposable,
  ): void {
    const replies = { 101: { description: 'A WebSocket, with these text messages.', ...json(messages) } };
    this.app.on(...this.describe(line, { summary }, replies), async (context) => {
      if (!context.env.upgrade) throw new HTTPException(426, { message: 'Open this as a WebSocket.' });
      keepServing(await context.env.upgrade(), context.get('login'), (socket) => serve(socket, context));
      return context.body(null);
    });
  }
}
