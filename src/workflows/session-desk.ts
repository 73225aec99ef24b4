import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  ActivityFailure,
  condition,
  ParentClosePolicy,
  startChild,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import type { ErrandActivities } from '../activities/errand-activities.ts';
import type { DeskErrands, Sight } from '../activities/session-activities.ts';
import { SESSION_WORKFLOW, STATUS_MEMO } from '../domain/protocol.ts';
import {
  type DeskState,
  sessionInput,
  type SessionPlan,
  type SessionReport,
  sessionOptions,
  type Tick,
  type TickRecord,
} from '../domain/schedule.ts';
import { newRunId } from '../domain/start-options.ts';
import { clip } from '../domain/text.ts';
import { nearHost } from './activities.ts';
import { causeOf } from './run.ts';

const TICKS_KEPT = 30;
const LOOK_MS = { soonest: 5000, blocked: 60_000, otherwise: 15 * 60_000 };

/** Decides, tick by tick, whether a session starts. It never waits for a session or for a person. */
export class Desk {
  private running: Tick | undefined;
  private mustLook = false;
  private woken = false;
  private reportedAt = 0;
  private published = '';

  constructor(private readonly state: DeskState) {}

  get isBusy(): boolean {
    return this.running !== undefined || this.state.queue.length > 0 || this.woken;
  }

  get isNeeded(): boolean {
    const { schedules, answers, handed, status } = this.state;
    return schedules.length + answers.length + handed.length + status.questions.length > 0;
  }

  onTick(tick: Tick): void {
    const { queue } = this.state;
    const isTwin = (other?: Tick): boolean => other?.plan.name === tick.plan.name;
    const isDue = tick.cause === 'schedule' || tick.cause === 'trigger';
    if (isDue && [this.running, ...queue].some(isTwin)) this.record(tick, 'skipped');
    else queue.push(tick);
    this.wake();
  }

  onAnswer(id: string, text: string): void {
    const { status, answers } = this.state;
    const question = status.questions.find((each) => each.id === id);
    if (!question) return;
    answers.push({ id, title: question.title, text });
    status.questions = status.questions.filter((each) => each !== question);
    if (question.blocking) this.startAgain(question.askedBy);
    this.wake(true);
  }

  onReport(name: string, { handed = [], restsOn }: SessionReport): void {
    this.reportedAt = Date.now();
    this.state.handed.push(...handed);
    this.state.restsOn[name] = restsOn;
    this.wake(true);
  }

  /** With its last schedule, its questions leave the inbox. They stay in the file. */
  onListed(listed: SessionPlan, isListed: boolean): void {
    const { state } = this;
    const scheduleId = listed.scheduleId!;
    state.plans = state.plans.map((plan) => (plan.scheduleId === scheduleId ? listed : plan));
    for (const tick of state.queue) if (tick.plan.scheduleId === scheduleId) tick.plan = listed;
    if (isListed) state.status.repo = listed.template.repo.name;
    state.schedules = [
      ...state.schedules.filter((id) => id !== scheduleId),
      ...(isListed ? [scheduleId] : []),
    ];
    state.queue = state.queue.filter(({ plan }) => isListed || plan.scheduleId !== scheduleId);
    state.isClosing = state.schedules.length === 0;
    this.wake();
  }

  /** With no question open and no task handed over, it does nothing between two ticks. */
  async rest(): Promise<void> {
    const { status, handed, answers } = this.state;
    const isWoken = (): boolean => this.woken || (!this.running && this.state.queue.length > 0);
    if (status.questions.length + handed.length + answers.length === 0) return condition(isWoken);
    const longest = status.questions.some(({ blocking }) => blocking) ? LOOK_MS.blocked : LOOK_MS.otherwise;
    const wait = Math.min(Math.max((Date.now() - this.reportedAt) / 4, LOOK_MS.soonest), longest);
    if (!(await condition(isWoken, wait))) this.mustLook = true;
  }

  async tend(): Promise<void> {
    const { state } = this;
    const tick = this.running ? undefined : state.queue[0];
    const mustLook = this.mustLook || tick;
    this.woken = this.mustLook = false;
    const sight = mustLook ? await this.look(tick) : undefined;
    if (tick && state.queue.includes(tick)) {
      await this.decide(tick, sight);
      state.queue = state.queue.filter((each) => each !== tick);
    }
    if (state.isClosing) Object.assign(state, { handed: [], status: { ...state.status, questions: [] } });
    this.publish();
  }

  private async decide(tick: Tick, sight: Sight | undefined): Promise<void> {
    const { status, restsOn } = this.state;
    const { plan, cause } = tick;
    if (!sight) return this.record(tick, 'failed', status.problem!);
    if (cause !== 'demand' && sight.known && sight.known === restsOn[plan.name])
      return this.record(tick, 'idle');
    try {
      if ((cause === 'answer' || cause === 'schedule') && !(await this.isActive(plan))) return;
      await this.start(tick);
      this.record(tick, 'session');
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return this.record(tick, 'skipped');
      if (!(error instanceof ActivityFailure)) throw error;
      this.record(tick, 'failed', causeOf(error).message);
    }
  }

  /** A tick can outlive its schedule, on its way here or in the queue. */
  private async isActive(plan: SessionPlan): Promise<boolean> {
    const { scheduleId } = plan;
    if (!scheduleId) return true;
    const found = await this.errand('Read the schedule', (on) =>
      on.readSchedule(this.state.status.id, scheduleId),
    );
    if (found === 'removed') this.onListed(plan, false);
    return found === 'active';
  }

  private async start(tick: Tick): Promise<void> {
    const { state } = this;
    const { workflowId } = workflowInfo();
    await this.errand('Share the keys', (on) => on.ensureKeysShared(state.status.id, tick.id));
    const child = await startChild(SESSION_WORKFLOW, {
      ...sessionOptions(`${workflowId}-session`, sessionInput(tick.plan, tick.id, workflowId)),
      parentClosePolicy: ParentClosePolicy.ABANDON,
    });
    this.running = tick;
    const askers = state.status.questions.map(({ askedBy }) => askedBy);
    state.plans = [
      tick.plan,
      ...state.plans.filter(({ name }) => name !== tick.plan.name && askers.includes(name)),
    ];
    state.restsOn[tick.plan.name] = undefined;
    void child
      .result()
      .catch(() => undefined)
      .then(() => {
        this.running = undefined;
        this.wake();
      });
  }

  /** Undefined if it failed. People are told once for each cause. */
  private async look(tick: Tick | undefined): Promise<Sight | undefined> {
    const { state } = this;
    const { status } = state;
    const news = {
      scope: workflowInfo().workflowId,
      answers: [...state.answers],
      handed: state.handed,
      isBetweenSessions: !this.running,
    };
    try {
      const sight = await this.errand('Look at the working branch', (on) =>
        on.lookAtBranch(status.id, tick?.plan ?? state.plans[0]!, news),
      );
      state.answers = state.answers.slice(news.answers.length);
      state.handed = state.handed.filter(({ run }) => !sight.ended.includes(run));
      for (const { id, blocking, askedBy } of status.questions)
        if (blocking && sight.answered.includes(id)) this.startAgain(askedBy);
      const fresh = { since: new Date().toISOString(), askedBy: state.plans[0]!.name };
      status.questions = sight.questions
        .filter(({ id }) => !state.answers.some((answer) => answer.id === id))
        .map((question) => ({
          ...fresh,
          ...status.questions.find(({ id }) => id === question.id),
          ...question,
        }));
      status.problem = null;
      return sight;
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      const problem = clip(causeOf(error).message, 600);
      const event = {
        type: 'workflow_failed' as const,
        error: clip(`No session can start on ${status.repo}. ${problem}`, 300),
      };
      if (!status.problem)
        await this.errand('Tell people', (on) => on.ensureTold(status.id, `desk-${Date.now()}`, event)).catch(
          () => undefined,
        );
      status.problem = problem;
      return undefined;
    }
  }

  /** For an answer to a blocking question. It follows a session that is running, which has not read it. */
  private startAgain(name: string): void {
    const { queue, plans } = this.state;
    const plan = plans.find((each) => each.name === name) ?? plans[0]!;
    if (!queue.some((tick) => tick.cause === 'answer' && tick.plan.name === plan.name))
      queue.push({ plan, id: newRunId(), cause: 'answer' });
  }

  private record({ id, cause, plan: { name } }: Tick, outcome: TickRecord['outcome'], reason?: string): void {
    const { status } = this.state;
    const last = status.ticks.find((tick) => tick.name === name);
    const repeats = outcome !== 'session' && last?.outcome === outcome && last.cause === 'schedule';
    const tick = {
      id,
      cause,
      name,
      outcome,
      reason,
      at: new Date().toISOString(),
      count: repeats ? last.count + 1 : 1,
    };
    status.ticks = [tick, ...status.ticks.filter((each) => !repeats || each !== last)].slice(0, TICKS_KEPT);
  }

  private wake(mustLook = false): void {
    this.woken = true;
    this.mustLook ||= mustLook;
    this.publish();
  }

  private publish(): void {
    const { status, queue } = this.state;
    Object.assign(status, { running: this.running?.id ?? null, queued: queue.map(({ id }) => id) });
    if (JSON.stringify(status) !== this.published) upsertMemo({ [STATUS_MEMO]: status });
    this.published = JSON.stringify(status);
  }

  private errand<T>(
    summary: string,
    call: (errands: DeskErrands & ErrandActivities) => Promise<T>,
  ): Promise<T> {
    return nearHost(this.state.host, summary, call);
  }
}
