import { setTimeout as sleep } from 'node:timers/promises';
import { EventLines, stamped } from '../cli/event-lines.ts';
import { elapsed, formatFollowUp } from '../cli/format.ts';
import { table } from '../cli/terminal.ts';
import { Follower } from '../client/follow.ts';
import { describe, locate, type Located, type RunReport } from '../client/status.ts';
import { messageOf } from '../domain/errors.ts';
import type { StoredEvent } from '../domain/events.ts';
import { oneLine, usd } from '../domain/text.ts';
import { runBindings } from './decisions.ts';
import { cut, fill, rule } from './layout.ts';
import { reader } from './reader.ts';
import { Pager } from './scroll.ts';
import type { Binding, Host, Size, View } from './view.ts';

const LOG_LINES = 2000;
const LINE_CHARACTERS = 500;
const REST_MS = 150;
const MARKS = { waiting: '○', running: '▸', done: '✓' };

function summaryOf(run: RunReport, costUsd: number): string {
  const tasks = run.tasks.map(({ id, state, description, depends_on }) => [
    `${MARKS[state]} ${id}`,
    state === 'running' && run.ended_at ? 'stopped' : state,
    oneLine(description, LINE_CHARACTERS) +
      (depends_on.length > 0 ? ` (after ${depends_on.join(', ')})` : ''),
  ]);
  const facts = [
    ['Run', `${run.id}: ${run.title}`],
    ['Phase', `${run.phase}, ${elapsed(run)}, ${usd(costUsd)} of ${usd(run.budget_usd)}`],
    ['Repo', `${run.repo}, on ${run.branch}`],
    ['Waiting', run.waiting],
    ['Steering', run.pending_feedback > 0 && `${run.pending_feedback} not yet read`],
    ['Outcome', run.outcome],
    ['Error', run.error],
    ['PR', run.pr_url],
    ['Follow-up', run.follow_up && formatFollowUp(run.follow_up)],
  ].filter((row): row is string[] => Boolean(row[1]));
  const pauses = run.inbox.map(({ reason }) => `Paused: ${reason}`);
  return [table(facts), table(tasks), ...pauses].filter(Boolean).join('\n\n');
}

/** One run: its state and tasks above, and its latest activity below. */
export class RunDetail implements View {
  private readonly pager = new Pager();
  private readonly lines = new EventLines();
  private readonly log: string[] = [];
  private source: { located: Located; follower: Follower } | undefined;
  private report: RunReport | undefined;
  private problem: string | undefined;
  private stale = false;
  private reading = false;

  constructor(
    private readonly host: Host,
    private readonly id: string,
  ) {
    host.live.listeners.add(this.onNews);
    this.onNews();
  }

  close(): void {
    this.host.live.listeners.delete(this.onNews);
  }

  bindings(): Binding[] {
    const log = (): void => this.host.open(reader(() => this.log.join('\n'), { atEnd: true }));
    return [
      ...(this.report ? runBindings(this.host, this.report) : []),
      { names: ['l'], hint: ['l', 'log'], run: log },
      ...this.pager.bindings(),
    ];
  }

  rows({ width, height }: Size): string[] {
    if (!this.report) return [cut(this.problem ?? `Reading ${this.id}…`, width)];
    const activity = this.problem ? [...this.log, this.problem] : this.log;
    const least = Math.min(activity.length + 1, Math.floor(height / 3));
    const summary = summaryOf(this.report, this.host.live.costOf(this.report));
    const above = this.pager.rows(summary, { width, height: height - least });
    const room = height - above.length - 1;
    const latest = room > 0 ? activity.slice(-room).map((line) => cut(line, width)) : [];
    return fill([...above, rule('Activity', width), ...latest], height);
  }

  /** It reads only on news, since asking after `daedalus down` would start the service again. */
  private readonly onNews = (run = this.id): void => {
    if (run !== this.id) return;
    this.stale = true;
    if (!this.reading) void this.keepUp();
  };

  private async keepUp(): Promise<void> {
    for (this.reading = true; this.stale; await sleep(REST_MS)) {
      this.stale = false;
      this.problem = await this.read().then(() => undefined, messageOf);
      this.host.redraw();
    }
    this.reading = false;
  }

  private async read(): Promise<void> {
    const { session } = this.host;
    if (!this.source) {
      const located = await locate(session, this.id);
      const follower = new Follower(session, located, { onEvent: (event) => this.note(event) });
      this.source = { located, follower };
    }
    const { located, follower } = this.source;
    try {
      this.report = await follower.catchUp();
    } catch (error) {
      // Only the log needs the run's worker.
      this.report = await describe(session, located);
      throw error;
    }
  }

  private note(event: StoredEvent): void {
    const line = this.lines.describe(event);
    if (line && this.log.push(stamped(event, oneLine(line, LINE_CHARACTERS))) > LOG_LINES) this.log.shift();
  }
}
