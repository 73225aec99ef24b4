import { resultOf, tally, wentWrong } from '../domain/batch.ts';
import type { EventEnvelope, LifecycleEvent } from '../domain/events.ts';
import { clip, plural, someOf, usd } from '../domain/text.ts';

const FILES_SHOWN = 10;

/** An event in words, for people. */
interface Content {
  mood: 'progress' | 'good' | 'waiting' | 'bad';
  title: string;
  /** Facts come before free text, which is what a cut takes. */
  lines: string[];
}

export function headingOf(event: EventEnvelope & LifecycleEvent): string {
  const subject = event.type === 'batch_completed' ? (event.programme ? 'Programme run' : 'Batch') : 'Run';
  return clip(`${subject} ${event.workflow_id}: ${contentOf(event).title}`, 200);
}

export function contentOf(event: LifecycleEvent): Content {
  switch (event.type) {
    case 'workflow_started': {
      const where = `${event.repo}: ${event.branch} into ${event.base}, with a budget of ${usd(event.budget_usd)}`;
      return { mood: 'progress', title: 'started', lines: [where, event.goal] };
    }
    case 'phase_changed': {
      const lines = event.task_count === undefined ? [] : [plural(event.task_count, 'task')];
      return { mood: 'progress', title: event.phase.replace('_', ' '), lines };
    }
    case 'task_completed': {
      const { baseline_tests_passed: passed, baseline_tests_failed: failed, files_changed: files } = event;
      return {
        mood: event.success ? 'good' : 'bad',
        title: `task ${event.task_id} ${event.success ? 'is done' : 'failed'}`,
        lines: [
          typeof passed === 'number'
            ? `Tests before the change: ${passed} passed, ${failed ?? 0} failed`
            : '',
          files.length > 0 ? `Changed: ${someOf(files, FILES_SHOWN)}` : '',
        ],
      };
    }
    case 'hitl_required':
      return { mood: 'waiting', title: 'waits for you', lines: [event.blocked_reason] };
    case 'workflow_completed': {
      const facts = `${plural(event.tasks_completed, 'task')}, ${usd(event.cost_usd)}, commit ${event.final_commit.slice(0, 12)}`;
      return { mood: 'good', title: 'completed', lines: [facts, event.summary] };
    }
    case 'question_asked': {
      const title = `${event.repo} ${event.blocking ? 'waits for your answer' : 'has a question'}`;
      return { mood: 'waiting', title, lines: [event.question] };
    }
    case 'question_resolved':
      return { mood: 'good', title: `a question on ${event.repo} is resolved`, lines: [event.question] };
    case 'workflow_failed':
      return { mood: 'bad', title: 'failed', lines: [event.error] };
    case 'batch_completed': {
      const wrong = event.tickets.filter(wentWrong);
      const lines = [...wrong, ...event.tickets.filter((each) => !wentWrong(each))].map((each) =>
        `${each.ticket}: ${each.state.replace('_', ' ')} ${resultOf(each)}`.trim(),
      );
      return { mood: wrong.length > 0 ? 'bad' : 'good', title: tally(event), lines };
    }
  }
}
