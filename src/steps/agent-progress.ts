import type { Site } from './site.ts';
import type { Slot } from './slots.ts';

/** Saved before each launch of the agent program, so that any later attempt can find it or replace it. */
export interface Progress {
  slot: Slot;
  startedAt: string;
  sessionId: string;
  launch: number;
  resume: boolean;
  steeringInOpening: number;
}

export function progressFileOf(site: Site, step: string): string {
  return site.path(`progress/${step}.json`);
}
