import { setTimeout as sleep } from 'node:timers/promises';
import { runningWorker } from '../config/state-files.ts';
import { InputError } from '../domain/errors.ts';
import { isLifecycleEvent, type StoredEvent } from '../domain/events.ts';
import { hasEnded, type RunStatus } from '../domain/status.ts';
import type { Session } from './session.ts';
import { describe, type Located, type RunReport } from './status.ts';
import { askWorker } from './worker-api.ts';

export interface Watcher {
  onEvent(event: StoredEvent): void;
  onStatus?(status: RunReport): void;
}

const POLL_MS = 1000;

/** Follows one run. It can be left and taken up again without missing or repeating an event. */
export class Follower {
  /** Each host that the run has been on has a log of its own. */
  private readonly after = new Map<string, number>();

  constructor(
    private readonly session: Session,
    private readonly located: Located,
    private readonly watcher: Watcher,
  ) {}

  /** Passes on what has happened so far. */
  async catchUp(): Promise<RunReport> {
    const status = await describe(this.session, this.located);
    await this.drain(status);
    return status;
  }

  /** Returns when the run has ended or `enough` holds. A worker that is away only interrupts the events. */
  async until(enough: (status: RunReport) => boolean): Promise<RunReport> {
    for (;;) {
      const status = await describe(this.session, this.located);
      this.watcher.onStatus?.(status);
      if (status.ended_at || enough(status))
        return this.drain(status).then(
          () => status,
          () => status,
        );
      if (hasEnded(status.phase)) await sleep(15);
      else await this.waitForNews(status);
    }
  }

  private async waitForNews(status: RunStatus): Promise<void> {
    for (const end = Date.now() + POLL_MS; Date.now() < end;) {
      const events = await this.read(status, Math.max(1, end - Date.now())).catch(() => undefined);
      if (!events) await sleep(POLL_MS / 4);
      if (!events || events.some(isLifecycleEvent)) return;
    }
  }

  private async drain(status: RunStatus): Promise<void> {
    while (status.host && (await this.read(status, 0)).length > 0);
  }

  private async read({ id, host }: RunStatus, waitMs: number): Promise<StoredEvent[]> {
    // Until the run has a host, this machine's own worker is the likeliest.
    const log = host ?? runningWorker(this.session.config)?.host ?? '';
    const path = `runs/${id}/events?after=${this.after.get(log) ?? 0}&wait=${waitMs}`;
    const events = (await (await askWorker(this.session, log, path)).json()) as StoredEvent[];
    for (const event of events) {
      this.after.set(log, event.seq);
      this.watcher.onEvent(event);
    }
    return events;
  }
}

/** The names of a run's transcripts and test logs. */
export async function listRunFiles(session: Session, { id, host }: RunStatus): Promise<string[]> {
  return host ? ((await (await askWorker(session, host, `runs/${id}/files`)).json()) as string[]) : [];
}

export async function askAboutFile(
  session: Session,
  status: RunStatus,
  name: string,
  route: 'files' | 'pages' = 'files',
  query = '',
): Promise<Response> {
  const names = await listRunFiles(session, status);
  if (!names.includes(name))
    throw new InputError(`The run ${status.id} has no file ${name}. It has: ${names.join(', ')}`);
  return askWorker(session, status.host!, `runs/${status.id}/${route}/${encodeURIComponent(name)}${query}`);
}

export async function readRunFile(session: Session, status: RunStatus, name: string): Promise<string> {
  return (await askAboutFile(session, status, name)).text();
}
