import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import split from 'split2';
import { type Dispatcher, request } from 'undici';
import type { HttpServer } from '../domain/mcp.ts';

export const SECRET_NAME = /auth|token|key|secret|passw|cookie|credential/i;

const METHODS = ['GET', 'POST', 'DELETE'];
const PASSED = /^(accept|content-type|last-event-id|mcp-.*)$/;
const MIN_SECRET_LENGTH = 6;
const MAX_LINE_LENGTH = 32 * 1024 * 1024;

function passed(headers: IncomingMessage['headers']): IncomingMessage['headers'] {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => PASSED.test(name)));
}

/** Some servers quote the key that they were sent. */
function concealer({ url, headers }: HttpServer): (line: string) => string {
  const secrets = [...Object.entries(headers), ...new URL(url).searchParams]
    .filter(([name]) => SECRET_NAME.test(name))
    .map(([, value]) => value.trim().split(' ').at(-1)!)
    .filter((value) => value.length >= MIN_SECRET_LENGTH)
    .flatMap((value) => [value, encodeURIComponent(value)]);
  return (line) => `${secrets.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), line)}\n`;
}

/**
 * Carries a sandbox's requests for `/<name>` to that server's one URL, and adds its headers here on the host.
 * It listens nowhere: connections are handed to it.
 */
export class McpRelay {
  private readonly server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (asked, reply) => {
    this.relay(asked, reply).catch((error: NodeJS.ErrnoException) => {
      // The error's message may hold the URL.
      if (reply.headersSent) reply.destroy();
      else reply.writeHead(502).end(`Daedalus could not reach this MCP server (${error.code}).\n`);
    });
  });

  constructor(
    private readonly upstreams: Map<string, HttpServer>,
    private readonly dispatcher: Dispatcher,
    /** Told when a server cannot be used, since an agent would go on without it in silence. */
    private readonly onFault: (text: string) => void,
  ) {}

  accept(connection: Duplex): void {
    this.server.emit('connection', connection);
  }

  private async relay(asked: IncomingMessage, reply: ServerResponse): Promise<void> {
    const [name, method] = [asked.url!.slice(1), asked.method!];
    const upstream = this.upstreams.get(name);
    if (!upstream || !METHODS.includes(method)) return void reply.writeHead(404).end();
    const gone = new AbortController();
    reply.on('close', () => gone.abort());
    const own = Object.entries(upstream.headers).map(([key, value]) => [key.toLowerCase(), value] as const);
    const answer = await request(upstream.url, {
      ...{ method, dispatcher: this.dispatcher, signal: gone.signal, headersTimeout: 0, bodyTimeout: 0 },
      headers: { ...passed(asked.headers), ...Object.fromEntries(own) },
      body: method === 'POST' ? asked : undefined,
    }).catch((error: NodeJS.ErrnoException) => {
      if (!gone.signal.aborted)
        this.onFault(`The MCP server ${name} cannot be reached (${error.code}). Check its url.`);
      throw error;
    });
    const status = answer.statusCode;
    if (method === 'POST' && status >= 300 && status !== 400)
      this.onFault(`The MCP server ${name} answered ${status}. Check its url and its headers.`);
    reply.writeHead(status, passed(answer.headers)).flushHeaders();
    await pipeline(answer.body, split(concealer(upstream), { maxLength: MAX_LINE_LENGTH }), reply);
  }
}
