import type { RunEvent } from './events.ts';
import type { Span } from './run-details.ts';

/** Each step of a run, in the order of their starts. One that the run's end cut short has `stopped`. */
export function timelineOf(events: readonly RunEvent[], runEndedAt: string | null): Span[] {
  const spans = new Map<string, Span>();
  for (const event of events) {
    if (event.type === 'step_started') {
      const { step, label, timestamp } = event;
      const state = runEndedAt ? 'stopped' : 'running';
      spans.set(step, { step, label, state, started_at: timestamp, ended_at: runEndedAt, text: '' });
    }
    const span = 'step' in event ? spans.get(event.step) : undefined;
    if (!span) continue;
    if (event.type === 'step_activity') span.text = event.text;
    if (event.type === 'step_finished')
      Object.assign(span, {
        state: event.ok ? 'passed' : 'failed',
        ended_at: event.timestamp,
        text: event.text,
      });
  }
  return [...spans.values()];
}
