import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { messageOf } from '../domain/errors.ts';
import type { RunStatus } from '../domain/status.ts';
import { clearSite } from '../steps/clear-site.ts';
import {
  dropRefs,
  ENDED_MARK,
  namesIn,
  pruneCaches,
  pruneLogs,
  removeStaleLocks,
  tidyMirrors,
} from '../steps/garbage.ts';
import type { Host } from '../steps/host.ts';
import { runRecordFile, writeRunRecord } from '../steps/run-record.ts';
import { workVolume } from '../steps/site.ts';
import {
  type Execution,
  executionOf,
  inBatches,
  listExecutions,
  type RunFilter,
} from '../temporal/read-status.ts';
import { serverLog } from '../temporal/server-info.ts';
import type { KeySweeper } from './key-sweeper.ts';
import { rotateLog } from './rotate-logs.ts';
import { untilStopped } from './until-stopped.ts';

const ROUND_MS = 15_000;
const ROUNDS_BETWEEN_PRUNINGS = 40;
const UNUSED_CACHE_DAYS = 14;

/** Cleans up what runs could not: those that were terminated or moved, and what a dead worker left. */
export class Janitor {
  private hasLooked = false;
  private unknown: string[] = [];

  constructor(
    private readonly host: Host,
    private readonly client: Client,
    private readonly keys: KeySweeper,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    await this.attempt(() => removeStaleLocks(this.host.volumes));
    for (let round = 0; !signal.aborted; round++) {
      await this.attempt(() => this.host.disk.ensureReserve());
      for (const sweep of [() => this.sweep(), () => this.keys.sweep()])
        await this.attempt(() => untilStopped(this.client, signal, sweep));
      if (round % ROUNDS_BETWEEN_PRUNINGS === 0) await this.attempt(() => this.prune());
      await sleep(ROUND_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  private async sweep(): Promise<void> {
    const { volumes, admission, backends } = this.host;
    const working = namesIn(volumes.path('work')).filter(
      (run) => !existsSync(volumes.path(`${workVolume(run)}/${ENDED_MARK}`)),
    );
    // A new worker has used no back end yet, and a dead one's sandboxes may be on any.
    for (const run of this.hasLooked ? [] : working) await this.attempt(() => this.findBackendOf(run));
    this.hasLooked = true;
    const occupying = [
      ...admission.runs(),
      ...(await backends.sandboxes()).map((name) => name.split('-')[0]!),
    ];
    const ended = await this.find([...working, ...occupying], { open: false });
    for (const { status } of ended) await this.attempt(() => this.cleanUp(status));
    const open = await this.find(occupying, { open: true });
    for (const execution of open) await this.attempt(() => this.evictIfIdle(execution));

    // Temporal has lost these, or is another server now. Its index can also trail, hence the second sighting.
    const known = new Set([...ended, ...open].map(({ status }) => status.id));
    const unknown = occupying.filter((run) => !known.has(run));
    for (const run of unknown.filter((each) => this.unknown.includes(each) && !admission.isBusy(each))) {
      admission.release(run);
      await this.attempt(() => backends.removeSandboxesOf(run));
    }
    this.unknown = unknown;
  }

  private async findBackendOf(run: string): Promise<void> {
    const kind = this.host.sites.contextOf(run)?.environment.backend;
    if (kind) await this.host.backends.get(kind);
  }

  private find(ids: string[], filter: RunFilter): Promise<Execution[]> {
    return inBatches(ids, (some) => listExecutions(this.client, { ...filter, ids: some }));
  }

  /** A run that is paused, or has moved on, keeps its files here and nothing else. */
  private async evictIfIdle({ workflowId, runId, status: listed }: Execution): Promise<void> {
    const { id, sites, admission } = this.host;
    if (listed.host === id && listed.phase !== 'awaiting_hitl') return;
    // The list trails behind.
    const description = await this.client.workflow.getHandle(workflowId, runId).describe();
    const { status } = executionOf(description);
    const pending = description.raw.pendingActivities ?? [];
    const isArriving = pending.some(({ activityType }) => activityType?.name === 'pickHost');
    const isIdle =
      status.host === id ? status.phase === 'awaiting_hitl' && pending.length === 0 : !isArriving;
    if (!isIdle) return;
    admission.release(status.id);
    if (sites.contextOf(status.id)) await clearSite(await sites.open(status.id));
  }

  private async cleanUp(status: RunStatus): Promise<void> {
    const { sites, volumes, admission } = this.host;
    const { id, phase } = status;
    admission.release(id);
    const site = sites.contextOf(id) && (await sites.open(id));
    if (site) {
      if (!existsSync(runRecordFile(site))) await writeRunRecord(site, status);
      await clearSite(site);
      // Work that was never pushed is never collected unasked.
      if (phase !== 'done' && phase !== 'no_change') return writeFile(site.path(ENDED_MARK), '');
      await dropRefs(site.mirror, id);
    } else await this.host.backends.removeSandboxesOf(id);
    await volumes.remove(workVolume(id));
  }

  private async prune(): Promise<void> {
    const { volumes, config, events, admission } = this.host;
    await pruneCaches(volumes, UNUSED_CACHE_DAYS);
    for (const run of await pruneLogs(volumes, config.logDir)) events.forget(run);
    for (const log of [config.logFile, serverLog(config)]) await rotateLog(log);
    if (admission.runs().length === 0) await tidyMirrors(volumes);
  }

  private async attempt(work: () => Promise<unknown>): Promise<void> {
    await work().catch((error: unknown) => this.host.log.warn(`Could not clean up: ${messageOf(error)}`));
  }
}
