import { once } from 'node:events';
import type { Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { serve } from '@hono/node-server';
import type { Session } from '../client/session.ts';
import { type AccessToken, ensureAccessToken } from '../client/web-token.ts';
import { InputError, messageOf } from '../domain/errors.ts';
import { packagePath } from '../package-root.ts';
import { buildApp } from './app.ts';
import { isLoopback } from './guard.ts';
import { acceptSockets } from './sockets.ts';

export interface WebOptions {
  host: string;
  port: number;
  auth: boolean;
  /** Further names by which it is reached, such as a proxy's. */
  allowedHosts?: string[];
  /** The folder of the browser's bundle. */
  assets?: string;
}

export interface WebServer {
  url: string;
  /** Undefined without `auth`. */
  access?: AccessToken;
  /** Other machines can reach it. */
  exposed: boolean;
  close(): void;
}

export async function startWeb(session: Session, options: WebOptions): Promise<WebServer> {
  const { port, auth, allowedHosts = [], assets = packagePath('dist/web') } = options;
  const host = options.host.trim().replace(/^\[(.*)\]$/, '$1');
  if (host === '') throw new InputError('--host is empty. Name an address, such as 127.0.0.1.');
  const exposed = !isLoopback(host);
  if (!auth && (exposed || allowedHosts.length > 0)) {
    throw new InputError(
      '--no-auth works on loopback only, and not with --allow-host: whoever reaches the dashboard can run agents on your code.',
    );
  }
  const access = auth ? await ensureAccessToken(session) : undefined;
  const app = buildApp(session, { host, allowedHosts, token: access?.token, assets });
  const server = serve({ fetch: app.fetch, hostname: host, port, overrideGlobalObjects: false }) as Server;
  const sockets = acceptSockets(server, app);
  await once(server, 'listening').catch((error: unknown) => {
    throw new InputError(
      `The dashboard cannot listen: ${messageOf(error)}. Choose another --port or --host.`,
    );
  });
  const name = ['0.0.0.0', '::'].includes(host) ? 'localhost' : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    access,
    exposed,
    close(): void {
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  };
}
