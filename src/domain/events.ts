import type { BatchStatus } from './batch.ts';
import type { Phase } from './status.ts';

/** The events that Slack and webhooks receive. */
export type LifecycleEvent =
  | { type: 'workflow_started'; goal: string; repo: string; base: string; branch: string; budget_usd: number }
  | { type: 'phase_changed'; phase: Phase; task_count?: number }
  | {
      type: 'task_completed';
      task_id: string;
      files_changed: string[];
      success: boolean;
      /** These three come with the task `plan`. Counts are null where the runner gives none. */
      phase?: Phase;
      baseline_tests_passed?: number | null;
      baseline_tests_failed?: number | null;
    }
  | { type: 'hitl_required'; blocked_reason: string; phase: Phase; item: string; actions: string[] }
  | {
      type: 'workflow_completed';
      summary: string;
      final_commit: string;
      tasks_completed: number;
      pr_url: string | null;
      cost_usd: number;
    }
  | { type: 'workflow_failed'; error: string }
  | { type: 'question_asked'; item: string; repo: string; question: string; blocking: boolean }
  | { type: 'question_resolved'; item: string; repo: string; question: string }
  | ({ type: 'batch_completed'; programme?: string } & Pick<BatchStatus, 'source' | 'cost_usd' | 'tickets'>);

/** What only the run's own log shows. */
export type ProgressEvent =
  | { type: 'step_started'; step: string; label: string }
  | { type: 'step_activity'; step: string; text: string }
  | { type: 'step_finished'; step: string; ok: boolean; text: string }
  | { type: 'cost'; cost_usd: number }
  | { type: 'note'; text: string };

export type EventBody = LifecycleEvent | ProgressEvent;

export interface EventEnvelope {
  /** The same for every delivery of one event. */
  id: string;
  /** The run's short id, which every command takes. */
  workflow_id: string;
  /** ISO 8601. */
  timestamp: string;
}

export type RunEvent = EventEnvelope & EventBody;

/** `seq` is its place in the worker's log. */
export type StoredEvent = RunEvent & { seq: number };

const LIFECYCLE_TYPES: readonly string[] = [
  'workflow_started',
  'phase_changed',
  'task_completed',
  'hitl_required',
  'workflow_completed',
  'workflow_failed',
  'question_asked',
  'question_resolved',
  'batch_completed',
] satisfies LifecycleEvent['type'][];

export function isLifecycleEvent(event: RunEvent): event is EventEnvelope & LifecycleEvent {
  return LIFECYCLE_TYPES.includes(event.type);
}
