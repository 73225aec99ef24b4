import { ActivityFailure, ApplicationFailure, CancellationScope, isCancellation } from '@temporalio/workflow';
import type { SessionActivities } from '../activities/session-activities.ts';
import type { StepOutcome } from '../domain/step.ts';
import { controlOn } from './activities.ts';
import { causeOf, type Job, Run } from './run.ts';

const SAVE_AGAIN_MS = 3_600_000;
const HELD = 'Held';
/** The next session simply goes on after these. */
const ORDINARY = /^(Held|TurnLimitError|RetryLaterError|(Daily)?BudgetError)$/;
const ADVICE_TO_RESUME = /(?<=^|[.\n] ?)[^.\n]*\b(resume|goes on by itself)\b[^.\n]*\.?/gi;

/** A session cannot be resumed. */
export function withoutAdvice(message: string): string {
  return message.replace(ADVICE_TO_RESUME, '').trim();
}

/** Why a session cannot go on. */
export interface Stop {
  text: string;
  isFault: boolean;
}

/** A run that never waits for a person, since that would hold up every later session. Where another would pause, it stops. */
export class SessionRun extends Run {
  host(summary: string): SessionActivities {
    return controlOn<SessionActivities>(this.status.host!, summary);
  }

  override agent(job: Job): Promise<StepOutcome> {
    return super.agent({ ...job, impatient: true });
  }

  override insist<T>(activity: () => Promise<T>): Promise<T> {
    return activity();
  }

  override ask(reason: string): Promise<never> {
    return Promise.reject(ApplicationFailure.nonRetryable(reason, HELD));
  }

  /** Runs `work`, and ends whatever it leaves under way. */
  async untilStopped(work: () => Promise<unknown>): Promise<Stop | undefined> {
    const scope = new CancellationScope();
    try {
      await scope.run(work);
      return undefined;
    } catch (error) {
      const isStop = error instanceof ActivityFailure || error instanceof ApplicationFailure;
      if (!isStop || isCancellation(error) || CancellationScope.current().consideredCancelled) throw error;
      const { message, type } = causeOf(error);
      return {
        text: type === HELD ? message : withoutAdvice(message),
        isFault: !ORDINARY.test(type ?? ''),
      };
    } finally {
      scope.cancel();
    }
  }

  /** The one wait: work that cannot be pushed would be lost to the next session, which could not push either. */
  async save<T>(summary: string, call: (host: SessionActivities) => Promise<T>): Promise<T> {
    for (;;) {
      let saved: T | undefined;
      const stop = await this.untilStopped(async () => (saved = await call(this.host(summary))));
      if (!stop) return saved!;
      const lifts_at = new Date(Date.now() + SAVE_AGAIN_MS).toISOString();
      await super.ask(`The session cannot be saved. ${stop.text}`, ['resume'], { lifts_at });
    }
  }
}
