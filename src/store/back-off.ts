import type { Secrets } from '../domain/secrets.ts';
import type { ProviderFault } from '../gateway/model-gateway.ts';
import { digest } from '../util/digest.ts';
import type { Store } from './database.ts';

interface Row {
  until: number;
  failures: number;
  status: number;
  message: string;
}

const FIRST_WAIT_MS = 500;
const LONGEST_OWN_WAIT_MS = 5 * 60_000;
const LONGEST_ASKED_WAIT_MS = 24 * 3_600_000;

/** How long all of this worker's agents leave one provider alone. It outlives the worker. */
export class BackOff {
  private readonly provider: string;

  /** Rate limits belong to an account, so another key does not wait. */
  constructor(
    private readonly store: Store,
    access: NonNullable<Secrets['model']>,
  ) {
    this.provider = digest(access);
  }

  /** The fault that is being waited out, with the time that is left. */
  pending(): (ProviderFault & { retryAfterMs: number }) | undefined {
    const row = this.row();
    const retryAfterMs = (row?.until ?? 0) - Date.now();
    return row && retryAfterMs > 0
      ? { kind: 'status', status: row.status, message: row.message, retryAfterMs }
      : undefined;
  }

  failed({ status, message, retryAfterMs }: ProviderFault): void {
    const { until = 0, failures: earlier = 0 } = this.row() ?? {};
    const now = Date.now();
    // Requests that were under way together fail together, and count as one.
    const failures = now < until ? earlier : earlier + 1;
    const own = Math.min(FIRST_WAIT_MS * 2 ** (failures - 1), LONGEST_OWN_WAIT_MS);
    const next = Math.ceil(now + Math.max(own, Math.min(retryAfterMs ?? 0, LONGEST_ASKED_WAIT_MS)));
    if (next <= until) return;
    const insert = 'INSERT OR REPLACE INTO back_offs VALUES (?, ?, ?, ?, ?)';
    this.store.run(insert, this.provider, next, failures, status, message.slice(0, 2000));
  }

  /** A reply to a request from before the fault does not cut the wait short. */
  succeeded(): void {
    this.store.run('DELETE FROM back_offs WHERE provider = ? AND until <= ?', this.provider, Date.now());
  }

  private row(): Row | undefined {
    return this.store.all<Row>('SELECT * FROM back_offs WHERE provider = ?', this.provider)[0];
  }
}
