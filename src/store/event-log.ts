import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { type EventBody, isLifecycleEvent, type RunEvent, type StoredEvent } from '../domain/events.ts';
import type { Store } from './database.ts';

const PAGE = 500;

/** The one stream of events. Lifecycle events enter the outbox in the same transaction. */
export class EventLog {
  private readonly news = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly store: Store,
    private readonly channelsOf: (run: string) => string[],
  ) {}

  /** An event is recorded once for each `key`, so that a retried step does not tell its story twice. */
  record(
    run: string,
    body: EventBody,
    key: string = randomUUID(),
    timestamp = new Date().toISOString(),
  ): void {
    const event: RunEvent = { id: `${run}-${key}`, workflow_id: run, timestamp, ...body };
    if (isLifecycleEvent(event)) return this.insert(event, this.channelsOf(run));
    try {
      this.insert(event, []);
    } catch {
      // Progress is told from within callbacks, and a full disk must not end the worker there.
    }
  }

  private insert(event: RunEvent, channels: string[]): void {
    const run = event.workflow_id;
    this.store.transaction(() => {
      const insert = 'INSERT OR IGNORE INTO events (id, run, json) VALUES (?, ?, ?)';
      const { changes, lastInsertRowid } = this.store.run(insert, event.id, run, JSON.stringify(event));
      for (const channel of changes > 0 ? channels : []) {
        this.store.run(
          'INSERT INTO deliveries (seq, run, channel) VALUES (?, ?, ?)',
          Number(lastInsertRowid),
          run,
          channel,
        );
      }
    });
    this.news.emit(`run ${run}`);
    this.news.emit('any run');
    if (channels.length > 0) this.news.emit('delivery');
  }

  forget(run: string): void {
    this.store.run('DELETE FROM events WHERE run = ?', run);
  }

  onDelivery(listener: () => void): void {
    this.news.on('delivery', listener);
  }

  /** The place of the latest event. */
  end(): number {
    return this.store.all<{ seq: number | null }>('SELECT max(seq) AS seq FROM events')[0]!.seq ?? 0;
  }

  /** The next page of one run's events, or of all. If there is none yet, it waits for up to `waitMs`. */
  async read(run: string | undefined, after: number, waitMs = 0): Promise<StoredEvent[]> {
    const query = `SELECT seq, json FROM events WHERE ${run ? 'run = ? AND' : ''} seq > ? ORDER BY seq LIMIT ?`;
    const rows = this.store.all<{ seq: number; json: string }>(query, ...(run ? [run] : []), after, PAGE);
    if (rows.length > 0 || waitMs === 0)
      return rows.map(({ seq, json }) => ({ ...(JSON.parse(json) as RunEvent), seq }));
    const signal = AbortSignal.timeout(waitMs);
    await once(this.news, run ? `run ${run}` : 'any run', { signal }).catch(() => undefined);
    return this.read(run, after);
  }
}
