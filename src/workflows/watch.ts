import {
  ActivityFailure,
  condition,
  defineSignal,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import type { Keyed } from '../activities/ticket-activities.ts';
import { SIGNALS, STATUS_MEMO } from '../domain/protocol.ts';
import { runOf } from '../domain/run-template.ts';
import { newRunId } from '../domain/start-options.ts';
import { RENEW_SIGNAL, type WatchMemory, type WatchSettings, watchStatus } from '../domain/watch.ts';
import { nearHost } from './activities.ts';
import { carryOn } from './carry-on.ts';
import { type Errands, launch } from './launch.ts';
import { causeOf } from './run.ts';

/** A forge's list of events can trail the issue, and its times are only to the second. */
const LOOKS_AT_A_CHANGE = 2;
const MAX_EVENTS = 2000;

function isLong(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength > MAX_EVENTS;
}

class Watch {
  private problem: string | null = null;
  private published = '';

  constructor(
    public settings: WatchSettings,
    readonly memory: WatchMemory,
  ) {}

  async round(): Promise<void> {
    this.problem = null;
    if (!this.memory.stopped) await this.despiteFaults(() => this.look());
    if (this.memory.followed.length > 0) await this.despiteFaults(() => this.report());
    this.publish();
  }

  publish(): void {
    const status = watchStatus(this.settings, this.memory, this.problem);
    if (JSON.stringify(status) !== this.published) upsertMemo({ [STATUS_MEMO]: status });
    this.published = JSON.stringify(status);
  }

  private async look(): Promise<void> {
    const { memory } = this;
    const listed = await this.errand('List the labelled issues', (errands, where) =>
      errands.listLabelled(where, this.settings.label),
    );
    memory.seen = Object.fromEntries(Object.entries(memory.seen).filter(([number]) => number in listed));
    for (const [number, updatedAt] of Object.entries(listed)) {
      if (memory.stopped || isLong()) return;
      await this.despiteFaults(() => this.lookAt(Number(number), updatedAt));
    }
  }

  private async lookAt(issue: number, updatedAt: string): Promise<void> {
    const { memory, settings } = this;
    const last = memory.seen[issue];
    const looks = last?.updatedAt === updatedAt ? last.looks : 0;
    if (looks >= LOOKS_AT_A_CHANGE) return;
    const { marker, ticket } = await this.errand(`Look at issue ${issue}`, (errands, where) =>
      errands.takeIssue(where, issue, settings.label, last?.marker),
    );
    if (memory.stopped) return;
    if (
      marker &&
      ticket &&
      !memory.followed.some((entry) => entry.issue === issue && entry.marker === marker)
    ) {
      const { workflowId } = ticket;
      const child = await launch(settings, workflowId, runOf(settings.template, ticket, newRunId()));
      memory.followed.push({ issue, marker, workflowId, runId: child?.firstExecutionRunId, told: [] });
    }
    memory.seen[issue] = { updatedAt, looks: looks + 1, marker };
  }

  private async report(): Promise<void> {
    const { followed, problem } = await this.errand('Report on the issues', (errands, where) =>
      errands.ensureReported(where, this.memory.followed),
    );
    this.memory.followed = followed;
    this.problem ??= problem ?? null;
  }

  private errand<T>(summary: string, call: (errands: Errands, where: Keyed) => Promise<T>): Promise<T> {
    const { id, host, template } = this.settings;
    return nearHost(host, summary, (errands: Errands) => call(errands, { id, repo: template.repo }));
  }

  /** What fails now is tried again in the next round. */
  private async despiteFaults(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      this.problem = causeOf(error).message;
    }
  }
}

/** Starts a run for each issue that is given a label, and reports on it there. */
export async function watchWorkflow(
  settings: WatchSettings,
  memory: WatchMemory = { seen: {}, followed: [], stopped: false },
): Promise<void> {
  const watch = new Watch(settings, memory);
  let woken = false;
  const wake = (stopped: boolean): void => {
    [memory.stopped, woken] = [stopped, true];
    watch.publish();
  };
  setHandler(defineSignal(SIGNALS.abandon), () => wake(true));
  setHandler(defineSignal<[WatchSettings]>(RENEW_SIGNAL), (renewed) => {
    watch.settings = renewed;
    wake(false);
  });
  while (!isLong()) {
    woken = false;
    await watch.round();
    if (memory.stopped && memory.followed.length === 0) return;
    await condition(() => woken, watch.settings.intervalSeconds * 1000);
  }
  await carryOn<typeof watchWorkflow>(watch.settings, memory);
}
