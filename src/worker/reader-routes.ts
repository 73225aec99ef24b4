import { Hono } from 'hono';
import { z } from 'zod';
import type { RunReader } from '../temporal/run-reader.ts';

const filterSchema = z
  .object({ ids: z.array(z.string()), open: z.boolean(), paused: z.boolean(), limit: z.number() })
  .partial();
const locatedSchema = z.object({ workflowId: z.string(), runId: z.string() });

/** Lends this worker's connection to Temporal to the CLI, which asks Temporal itself if this fails. */
export function readerRoutes(reader: RunReader): Hono {
  const argument = (text = ''): unknown => JSON.parse(text);
  return new Hono()
    .onError((_error, context) => context.body(null, 502))
    .get('/list', async (context) =>
      context.json(await reader.list(filterSchema.parse(argument(context.req.query('argument'))))),
    )
    .get('/stuckFollowUps', async (context) => context.json(await reader.stuckFollowUps({})))
    .get('/desks', async (context) => context.json(await reader.desks({})))
    .get('/hosts', async (context) => context.json(await reader.hosts({})))
    .get('/describe', async (context) =>
      context.json(await reader.describe(locatedSchema.parse(argument(context.req.query('argument'))))),
    );
}
