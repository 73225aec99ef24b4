import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, existsSync, readdirSync } from 'node:fs';
import type { Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { bearerAuth } from 'hono/bearer-auth';
import type { Registry } from 'prom-client';
import { z } from 'zod';
import { FinalError, messageOf } from '../domain/errors.ts';
import { HOST_HEADER } from '../domain/protocol.ts';
import { placeSchema } from '../domain/run-details.ts';
import type { Host } from '../steps/host.ts';
import { diffOf, resultsOf } from '../steps/run-results.ts';
import { readPage } from '../steps/transcript-pages.ts';
import type { RunReader } from '../temporal/run-reader.ts';
import { readerRoutes } from './reader-routes.ts';

export interface Api {
  /** For this machine, and for others. */
  apiUrl: string;
  publicUrl: string;
  token: string;
  close: () => void;
}

const RUN = ':run{[a-z0-9]+}';
const pageSchema = z.object({
  after: z.coerce.number().catch(0),
  wait: z.coerce.number().int().min(0).max(30_000).catch(0),
});

const spendSchema = z.object({ since: z.string().default(''), run: z.string().optional() });

function routes(host: Host, reader: RunReader, token: string, isHealthy: () => boolean): Hono {
  const filesOf = (run: string): string[] => {
    const folder = join(host.config.logDir, run);
    return existsSync(folder) ? readdirSync(folder).sort() : [];
  };
  let metrics: Promise<Registry> | undefined;
  const app = new Hono();
  app.get('/health', (context) => (isHealthy() ? context.text('ok\n') : context.text('no Temporal\n', 503)));
  app.use(bearerAuth({ token }));
  // Two machines can give the same address, such as a loopback one.
  app.use(async (context, next) =>
    (context.req.header(HOST_HEADER) ?? host.id) === host.id ? next() : context.body(null, 421),
  );
  app.get('/metrics', async (context) => {
    const registry = await (metrics ??= import('./metrics.ts').then(({ metricsOf }) =>
      metricsOf(host, isHealthy),
    ));
    return context.text(await registry.metrics(), 200, { 'content-type': registry.contentType });
  });
  app.get('/spend', (context) => context.json(host.ledger.lines(spendSchema.parse(context.req.query()))));
  app.get('/events/end', (context) => context.json(host.events.end()));
  app.on('GET', ['/events', `/runs/${RUN}/events`], async (context) => {
    const { after, wait } = pageSchema.parse(context.req.query());
    return context.json(await host.events.read(context.req.param('run'), after, wait));
  });
  app.get(`/runs/${RUN}/files`, (context) => context.json(filesOf(context.req.param('run'))));
  app.get(`/runs/${RUN}/files/:name`, (context) => {
    const { run, name } = context.req.param();
    if (!filesOf(run).includes(name)) return context.notFound();
    return context.body(
      Readable.toWeb(createReadStream(join(host.config.logDir, run, name))) as ReadableStream,
    );
  });
  app.get(`/runs/${RUN}/pages/:name`, async (context) => {
    const { run, name } = context.req.param();
    if (!filesOf(run).includes(name)) return context.notFound();
    return context.json(
      await readPage(join(host.config.logDir, run, name), placeSchema.parse(context.req.query())),
    );
  });
  app.get(`/runs/${RUN}/results`, (context) => context.json(resultsOf(host, context.req.param('run'))));
  app.get(`/runs/${RUN}/diff/:commit{[0-9a-f]{40,64}}`, async (context) =>
    context.json(await diffOf(host, context.req.param('run'), context.req.param('commit'))),
  );
  return app.route('/temporal', readerRoutes(reader));
}

const EVERY_ADDRESS = ['0.0.0.0', '::'];

/** Serves this worker's store to whoever has its token. */
export async function startApi(host: Host, reader: RunReader, isHealthy: () => boolean): Promise<Api> {
  const { host: address, port, url, token = randomBytes(24).toString('hex') } = host.config.api;
  const { fetch } = routes(host, reader, token, isHealthy);
  const server = serve({ fetch, hostname: address, port, overrideGlobalObjects: false }) as Server;
  await once(server, 'listening').catch((error: unknown) => {
    throw new FinalError(`The worker cannot listen: ${messageOf(error)}. Check DAEDALUS_API_ADDRESS.`);
  });
  const urlOf = (anywhere: string): string => {
    const name = EVERY_ADDRESS.includes(address) ? anywhere : address;
    return `http://${isIPv6(name) ? `[${name}]` : name}:${(server.address() as AddressInfo).port}`;
  };
  return {
    apiUrl: urlOf('127.0.0.1'),
    publicUrl: url ?? urlOf(hostname()),
    token,
    close: () => server.close().closeAllConnections(),
  };
}
