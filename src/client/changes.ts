import { setTimeout as sleep } from 'node:timers/promises';
import { runningWorker } from '../config/state-files.ts';
import { FinalError, messageOf } from '../domain/errors.ts';
import type { StoredEvent } from '../domain/events.ts';
import type { InboxEntry } from '../domain/inbox.ts';
import { redact } from '../domain/redact.ts';
import type { RunStatus } from '../domain/status.ts';
import { isEmbedded, runningServer } from '../temporal/server-info.ts';
import { listInbox } from './inbox.ts';
import { listProjects, type ProjectSummary } from './projects.ts';
import { Session } from './session.ts';
import { isBlank, listRuns, listWorkers } from './status.ts';
import { askWorker } from './worker-api.ts';

export interface Views {
  /** Every open run, and the latest that have ended. Newest first. */
  runs: RunStatus[];
  inbox: InboxEntry[];
  projects: ProjectSummary[];
}

export type Topic = keyof Views;

export type Change<All = Views> =
  /** The whole view: once at the start, and then whenever it differs. */
  | { [Name in keyof All]: { type: Name; value: All[Name] } }[keyof All]
  /** Of any run, as it happens. */
  | { type: 'event'; event: StoredEvent }
  /** Why a view is out of date. Null once it no longer is. */
  | { type: 'problem'; topic: keyof All; message: string | null };

export interface ChangeWatch extends Disposable {
  /** Looks at once, as after something was done. */
  refresh(): void;
}

const ENDED_RUNS = 30;
/** Temporal and the files tell nobody of a change, so what comes with no event is looked for this often. */
const SWEEP_MS = 2000;
/** Temporal's index trails an event, so each is followed by a few looks. */
const LOOKS_AFTER_NEWS_MS = [50, 200, 600];
const EVENT_WAIT_MS = 4000;
const STOPPED = 'The service is stopped. Start it with `daedalus up`.';

export type Readers<All> = {
  [Name in keyof All]: (
    session: Session,
    onError: (error: unknown) => void,
  ) => Promise<All[Name]> | All[Name];
};

export const READERS: Readers<Views> = {
  async runs(session) {
    const lists = [{ open: true }, { open: false, limit: ENDED_RUNS }].map((each) => listRuns(session, each));
    const byId = new Map((await Promise.all(lists)).flat().map((run) => [run.id, run]));
    return [...byId.values()].sort((one, other) => other.started_at.localeCompare(one.started_at));
  },
  inbox: (session, onError) => listInbox(session, { onError }),
  projects: listProjects,
};

function isStopped(session: Session): boolean {
  return isEmbedded(session.config) && !runningServer(session.config) && !isBlank(session);
}

/** Shares another's connection, but never starts the embedded server, which would undo `down`. */
class Onlooker extends Session {
  constructor(private readonly owner: Session) {
    super(owner.config, owner.environment, owner.report);
  }

  override temporal(): ReturnType<Session['temporal']> {
    return isStopped(this) ? Promise.reject(new FinalError(STOPPED)) : this.owner.temporal();
  }
}

class Watch<All> implements ChangeWatch {
  private readonly stopping = new AbortController();
  private readonly told = new Map<string, string>();
  /** The workers that are listened to, and how far each one's log has been read. */
  private readonly listening = new Set<string>();
  private readonly after = new Map<string, number>();
  private waits: number[] = [];
  private nap: AbortController | undefined;

  constructor(
    private session: Session,
    private readonly readers: Readers<All>,
    private readonly listener: (change: Change<All>) => void,
  ) {
    void this.keepLooking();
  }

  refresh(): void {
    this.waits = [...LOOKS_AFTER_NEWS_MS];
    this.nap?.abort();
  }

  [Symbol.dispose](): void {
    this.stopping.abort();
    this.nap?.abort();
  }

  private async keepLooking(): Promise<void> {
    const topics = Object.keys(this.readers) as (keyof All & string)[];
    for (let first = true; !this.stopping.signal.aborted; first = false) {
      // The first look starts the embedded server, as any command does.
      const isDown = !first && isStopped(this.session);
      await Promise.all([
        ...topics.map(async (topic) => {
          const message = isDown && topic !== 'projects' ? STOPPED : await this.look(topic);
          this.tellIfNew(`problem ${topic}`, { type: 'problem', topic, message }, message);
        }),
        isDown || this.findWorkers(),
      ]);
      if (this.stopping.signal.aborted) return;
      if (first) this.session = new Onlooker(this.session);
      const wait = this.waits.shift();
      // A flood of news must not turn into a flood of questions, so only the long sleep is cut short.
      this.nap = wait === LOOKS_AFTER_NEWS_MS[0] ? undefined : new AbortController();
      await sleep(wait ?? SWEEP_MS, undefined, { signal: this.nap?.signal }).catch(() => undefined);
    }
  }

  /** Returns what went wrong. */
  private async look(type: keyof All & string): Promise<string | null> {
    let problem = null;
    const onError = (error: unknown): void =>
      void (problem = redact(messageOf(error), this.session.config.secrets));
    try {
      const value = await this.readers[type](this.session, onError);
      this.tellIfNew(type, { type, value } as Change<All>, value);
    } catch (error) {
      onError(error);
    }
    return problem;
  }

  private tellIfNew(key: string, change: Change<All>, value: unknown): void {
    const text = JSON.stringify(value);
    if (text === (this.told.get(key) ?? 'null') || this.stopping.signal.aborted) return;
    this.told.set(key, text);
    this.listener(change);
  }

  private async findWorkers(): Promise<void> {
    const { config } = this.session;
    const others =
      isEmbedded(config) || this.waits.length > 0 ? [] : listWorkers(this.session).catch(() => []);
    const listen = (host: string | undefined): void => {
      if (!host || this.listening.has(host)) return;
      this.listening.add(host);
      // A worker that cannot be reached is tried again at the next look. Its runs still change in the views.
      void this.listenTo(host)
        .catch(() => undefined)
        .finally(() => this.listening.delete(host));
    };
    listen(runningWorker(config)?.host);
    for (const { id, away } of await others) if (!away) listen(id);
  }

  private async listenTo(host: string): Promise<void> {
    const { signal } = this.stopping;
    const ask = async <T>(path: string): Promise<T> =>
      (await (await askWorker(this.session, host, path, signal)).json()) as T;
    if (!this.after.has(host)) this.after.set(host, await ask<number>('events/end'));
    while (!signal.aborted) {
      for (const event of await ask<StoredEvent[]>(
        `events?after=${this.after.get(host)}&wait=${EVENT_WAIT_MS}`,
      )) {
        this.after.set(host, event.seq);
        this.listener({ type: 'event', event });
        if (event.type !== 'step_activity' && event.type !== 'cost') this.refresh();
      }
    }
  }
}

/** Keeps views up to date until it is disposed of. Workers push their events. */
export function watchViews<All>(
  session: Session,
  readers: Readers<All>,
  listener: (change: Change<All>) => void,
): ChangeWatch {
  return new Watch(session, readers, listener);
}

/** The views that every dashboard has. */
export function watchChanges(session: Session, listener: (change: Change) => void): ChangeWatch {
  return watchViews(session, READERS, listener);
}
