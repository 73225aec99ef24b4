import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../domain/errors.ts';
import type { HostState } from '../domain/hosts.ts';
import { RUN_ID } from '../domain/protocol.ts';
import type { RunStatus } from '../domain/status.ts';
import type { RunFilter } from '../temporal/read-status.ts';
import type { Located, RunReport } from '../temporal/run-reader.ts';
import { databaseFile, isEmbedded } from '../temporal/server-info.ts';
import { read } from './read-runs.ts';
import type { Session } from './session.ts';

export type { Located, RunReport };

/** Temporal's index trails a new run by a moment. */
const INDEX_WAITS_MS = [0, 100, 400, 1000];

export function isBlank({ config }: Session): boolean {
  return isEmbedded(config) && !existsSync(databaseFile(config));
}

/** `id` may also be an inbox item's, which starts with its run's. */
export async function locate(session: Session, id: string): Promise<Located> {
  const run = id.trim().split('-')[0]!;
  for (const wait of RUN_ID.test(run) && !isBlank(session) ? INDEX_WAITS_MS : []) {
    if (wait > 0) await sleep(wait);
    const [found] = await read(session, 'list', { ids: [run] });
    if (found) return found;
  }
  throw new InputError(`There is no run ${id}. \`daedalus runs\` lists them.`);
}

export function describe(session: Session, { workflowId, runId }: Located): Promise<RunReport> {
  return read(session, 'describe', { workflowId, runId });
}

export async function getStatus(session: Session, id: string): Promise<RunReport> {
  return describe(session, await locate(session, id));
}

export async function listRuns(session: Session, filter: RunFilter = {}): Promise<RunStatus[]> {
  if (isBlank(session)) return [];
  return (await read(session, 'list', filter)).map(({ status }) => status);
}

/** Those of the whole namespace, also the ones that are away. */
export async function listWorkers(session: Session): Promise<HostState[]> {
  return isBlank(session) ? [] : read(session, 'hosts', {});
}
