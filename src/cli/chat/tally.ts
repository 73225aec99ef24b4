import { costOf, type Usage } from '../../domain/pricing.ts';

export function tokens(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1000).toFixed(1)}K` : `${(count / 1e6).toFixed(1)}M`;
}

/** Tokens, and their list price. `sent` leaves out what was read from the cache. */
export class Tally {
  sent = 0;
  cached = 0;
  received = 0;
  costUsd = 0;

  add(model: string, usage: Usage): void {
    this.sent += (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
    this.cached += usage.cache_read_input_tokens ?? 0;
    this.received += usage.output_tokens ?? 0;
    this.costUsd += costOf(model, usage);
  }

  get arrows(): string {
    return `↑${tokens(this.sent)} ↓${tokens(this.received)}`;
  }
}
