import { defineSearchAttributeKey } from '@temporalio/common';
import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  isCancellation,
  setCurrentDetails,
  upsertMemo,
  upsertSearchAttributes,
} from '@temporalio/workflow';
import type { ControlActivities, Luggage } from '../activities/control-activities.ts';
import type { WorkActivities } from '../activities/work-activities.ts';
import type { LifecycleEvent } from '../domain/events.ts';
import { payloadBytes } from '../domain/payload.ts';
import { type Answer, SEARCH_ATTRIBUTES, STATUS_MEMO } from '../domain/protocol.ts';
import type { RunInput } from '../domain/run-input.ts';
import type { Spend } from '../domain/spend.ts';
import { type Action, type InboxItem, initialStatus, type Phase, type RunStatus } from '../domain/status.ts';
import { steeringRoom } from '../domain/steering.ts';
import type { StepOutcome, StepRequest } from '../domain/step.ts';
import { clip, oneLine } from '../domain/text.ts';
import { controlOn, workOn } from './activities.ts';
import { Courier } from './courier.ts';
import { Funding } from './funding.ts';

export type Job = Omit<StepRequest, 'run' | 'step' | 'steering' | 'budgetUsd' | 'dailyBudgetUsd'> & {
  step?: string;
};

const PHASE_KEY = defineSearchAttributeKey(SEARCH_ATTRIBUTES.phase, 'KEYWORD');
const FIRST_REMINDER_MS = 24 * 3_600_000;
const LONGEST_REMINDER_MS = 7 * FIRST_REMINDER_MS;

export function causeOf(error: unknown): { message: string; type?: string | null; liftsInMs?: number } {
  const cause = error instanceof ActivityFailure && error.cause ? error.cause : error;
  const { type, details } = cause instanceof ApplicationFailure ? cause : ({} as Partial<ApplicationFailure>);
  return { message: (cause as Error).message, type, liftsInMs: details?.[0] as number | undefined };
}

/** The state of one run, and the things that each stage of it does: start steps, tell of them, and ask a person. */
export class Run {
  readonly status: RunStatus;
  readonly courier = new Courier(
    () => this.status.host !== null,
    async (events) => this.noteSpend(await this.control('Record events').recordEvents(this.input.id, events)),
  );
  /** Given to each step that names none of its own. */
  material: string | undefined;
  acceptsRedBase = false;
  readonly funding: Funding | undefined;
  /** Each commit that it has set out to push. */
  readonly pushed: Luggage['pushed'] = [];
  private readonly steering: string[] = [];
  private readonly answers = new Map<string, Answer>();
  private readonly counters = new Map<string, number>();
  private readonly working = new Map<string, string>();
  private steeringSeen = 0;
  private stage: Phase = 'starting';
  private publishing = false;
  private searchablePhase = 'starting';

  constructor(readonly input: RunInput) {
    this.status = initialStatus(input, new Date().toISOString());
    this.funding = input.options?.funder && new Funding(this, input.options.funder);
  }

  work(summary: string): WorkActivities {
    return workOn(this.status.host!, summary);
  }

  control(summary: string): ControlActivities {
    return controlOn(this.status.host!, summary);
  }

  /** `qa-1`, `qa-2` and so on. */
  nextName(kind: string): string {
    this.counters.set(kind, (this.counters.get(kind) ?? 0) + 1);
    return `${kind}-${this.counters.get(kind)}`;
  }

  enter(stage: Phase, taskCount?: number): void {
    if (stage === this.stage) return;
    this.stage = stage;
    this.tell({ type: 'phase_changed', phase: stage, task_count: taskCount });
    this.update();
  }

  tell(event: LifecycleEvent): void {
    this.courier.post(event);
  }

  /** Changes the status. All changes of one moment reach Temporal's history as one. */
  update(changes: Partial<RunStatus> = {}): void {
    const { status } = this;
    Object.assign(status, changes);
    status.phase = status.inbox.length > 0 ? 'awaiting_hitl' : this.stage;
    status.blocked_reason = status.inbox.map(({ reason }) => reason).join('\n\n') || null;
    status.current_task = [...this.working.values()].join(', ') || null;
    status.pending_feedback = this.steering.length - this.steeringSeen;
    if (this.publishing) return;
    this.publishing = true;
    void CancellationScope.nonCancellable(() => condition(() => true)).then(() => this.publish());
  }

  published(): Promise<void> {
    return condition(() => !this.publishing);
  }

  private publish(): void {
    const { status } = this;
    this.publishing = false;
    upsertMemo({ [STATUS_MEMO]: status });
    if (status.phase !== this.searchablePhase)
      upsertSearchAttributes([{ key: PHASE_KEY, value: (this.searchablePhase = status.phase) }]);
    setCurrentDetails(
      clip(
        [status.phase, status.current_task, status.blocked_reason, status.pr_url]
          .filter(Boolean)
          .join('\n\n'),
        4000,
      ),
    );
  }

  async agent(job: Job, givesUp?: (type?: string | null) => boolean): Promise<StepOutcome> {
    const step = job.step ?? this.nextName(job.assignment === 'fix' ? 'fix' : job.role);
    const summary = oneLine(`${job.role}: ${job.assignment} ${job.taskId ?? ''}`, 100);
    if (this.funding && this.status.budget_usd === 0) await this.funding.topUp();
    this.working.set(step, job.taskId ?? job.role);
    try {
      const outcome = await this.insist(() => {
        this.steeringSeen = this.steering.length;
        this.update();
        return this.work(summary).runAgent({
          material: this.material,
          ...job,
          step,
          run: this.input.id,
          steering: [...this.steering],
          budgetUsd: this.status.budget_usd,
          dailyBudgetUsd: this.status.daily_budget_usd,
        });
      }, givesUp);
      this.noteSpend(outcome.spend);
      return outcome;
    } finally {
      this.working.delete(step);
      this.update();
    }
  }

  /** Whether there is steering that a step has not read. */
  hasSteeringFor({ steeringSeen }: Pick<StepOutcome, 'steeringSeen'>): boolean {
    return steeringSeen < this.steering.length;
  }

  /** An activity that fails for good pauses the run, and `resume` tries it again. */
  async insist<T>(activity: () => Promise<T>, endsTheRun?: (type?: string | null) => boolean): Promise<T> {
    for (;;) {
      const budgets = this.budgets();
      try {
        return await activity();
      } catch (error) {
        if (
          CancellationScope.current().consideredCancelled ||
          isCancellation(error) ||
          !(error instanceof ActivityFailure)
        )
          throw error;
        const { message, type, liftsInMs } = causeOf(error);
        if (endsTheRun?.(type)) throw error;
        // The budget may have been raised for another agent's sake meanwhile.
        if (!type?.endsWith('BudgetError') || this.budgets() === budgets)
          await (type === 'BudgetError' && this.funding
            ? this.funding.topUp()
            : this.pause(message, liftsInMs));
      }
    }
  }

  /** Waits for `resume`, or at most until the cause has passed by itself. */
  async pause(reason: string, liftsInMs?: number): Promise<void> {
    const lifts_at = liftsInMs === undefined ? undefined : new Date(Date.now() + liftsInMs).toISOString();
    await this.ask(reason, ['resume'], { lifts_at });
  }

  /** Waits for the cancelled steps, and lets go of all that lay on the host. */
  async leaveHost(spend: Spend): Promise<void> {
    this.noteSpend(spend);
    this.courier.turnBack();
    this.update({ host: null, inbox: [], tasks: [], delivering: false });
    this.enter('starting');
    await condition(() => this.working.size === 0);
  }

  /** Waits for a person, for as long as it takes. */
  async ask(
    reason: string,
    actions: Action[],
    details: Pick<InboxItem, 'about_plan' | 'about_diff' | 'lifts_at'> = {},
  ): Promise<Answer> {
    if (CancellationScope.current().consideredCancelled) await CancellationScope.current().cancelRequested;
    const twin = this.status.inbox.find((open) => open.reason === reason);
    const item: InboxItem = twin ?? {
      id: `${this.input.id}-${this.nextName('q').slice(2)}`,
      reason,
      actions,
      since: new Date().toISOString(),
      ...details,
    };
    const answered = (): boolean => this.answers.has(item.id);
    // Agents that work side by side often stop for one cause, which is then one question.
    if (twin) await condition(answered);
    else {
      this.update({ inbox: [...this.status.inbox, item] });
      for (let wait = FIRST_REMINDER_MS; !answered(); wait = Math.min(2 * wait, LONGEST_REMINDER_MS)) {
        this.tell({
          type: 'hitl_required',
          blocked_reason: reason,
          phase: this.stage,
          item: item.id,
          actions,
        });
        const limit = item.lifts_at ? Math.max(1, Date.parse(item.lifts_at) - Date.now()) : wait;
        if (!(await condition(answered, limit)) && item.lifts_at)
          this.onAnswer({ item: item.id, action: 'resume' });
      }
    }
    return this.answers.get(item.id)!;
  }

  onAnswer(answer: Answer): void {
    const item = this.status.inbox.find(({ id }) => id === answer?.item);
    if (!item?.actions.includes(answer.action)) return;
    this.answers.set(item.id, answer);
    if (answer.by)
      this.courier.post({ type: 'note', text: `${answer.by} answered ${item.id}: ${answer.action}.` });
    if (answer.plan) this.status.plan_file = answer.planFile;
    // A remark that comes with the approval of a finished change asks for no more work.
    if (answer.text && (answer.action !== 'approve' || item.about_plan)) this.onSteer(answer.text);
    this.update({
      inbox: this.status.inbox.filter((open) => open !== item),
      budget_usd: answer.budgetUsd ?? this.status.budget_usd,
      daily_budget_usd: answer.dailyBudgetUsd ?? this.status.daily_budget_usd,
    });
  }

  onSteer(text: string): void {
    if (
      typeof text !== 'string' ||
      text === this.steering.at(-1) ||
      payloadBytes(text) > steeringRoom(this.steering)
    )
      return;
    const count = this.steering.push(text);
    this.update({ steering_room: steeringRoom(this.steering) });
    if (!this.status.host || this.working.size === 0) return;
    this.control('Hand steering to the live agents')
      .deliverSteering(this.input.id, [...this.steering])
      .then(
        (taken) => {
          if (taken) this.steeringSeen = Math.max(this.steeringSeen, count);
          this.update();
        },
        () => undefined,
      );
  }

  private budgets(): string {
    return `${this.status.budget_usd} ${this.status.daily_budget_usd}`;
  }

  private noteSpend(spend: Spend): void {
    if (spend.cost_usd > this.status.cost_usd) this.update(spend);
  }
}
