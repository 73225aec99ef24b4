import { elapsed } from '../cli/format.ts';
import { color } from '../cli/terminal.ts';
import type { Phase, RunStatus } from '../domain/status.ts';
import { usd } from '../domain/text.ts';
import { runBindings } from './decisions.ts';
import { prompt } from './dialogs.ts';
import { type Column, type Paint, rule, since, wrap } from './layout.ts';
import type { Live } from './live.ts';
import { RunDetail } from './run-detail.ts';
import { List } from './scroll.ts';
import type { Binding, Host, Size, View } from './view.ts';

const PAINTS: Partial<Record<Phase, Paint>> = {
  awaiting_hitl: color.yellow,
  done: color.green,
  failed: color.red,
  abandoned: color.dim,
  no_change: color.dim,
};

function phaseOf({ phase }: RunStatus): string {
  return phase === 'awaiting_hitl' ? 'paused' : phase;
}

function progressOf({ tasks }: RunStatus): string {
  return tasks.length > 0 ? `${tasks.filter(({ state }) => state === 'done').length}/${tasks.length}` : '';
}

function columnsOf(live: Live): Column<RunStatus>[] {
  return [
    { title: 'ID', width: 8, text: ({ id }) => id },
    { title: 'PHASE', width: 9, text: phaseOf, paint: ({ phase }) => PAINTS[phase] ?? color.cyan },
    { title: 'TITLE', width: 17, grows: true, text: ({ title }) => title },
    { title: 'REPO', width: 14, spare: 2, text: ({ repo }) => repo },
    { title: 'TASKS', width: 5, spare: 3, text: progressOf },
    { title: 'COST', width: 7, spare: 1, text: (run) => usd(live.costOf(run)) },
    { title: 'TIME', width: 7, spare: 5, text: elapsed },
    { title: 'AGE', width: 4, spare: 4, text: ({ started_at }) => since(started_at) },
  ];
}

export class RunsTab implements View {
  private readonly list: List<RunStatus>;
  private filter = '';
  private found: { among?: RunStatus[]; runs: RunStatus[] } = { runs: [] };
  private reading = false;

  constructor(private readonly host: Host) {
    this.list = new List(
      () => this.runs(),
      ({ id }) => id,
      columnsOf(host.live),
      () => void this.readOlder(),
    );
  }

  bindings(): Binding[] {
    const { host } = this;
    const run = this.list.chosen();
    const question = 'Show the runs whose id, phase, repo or title has these words:';
    const find = (): void =>
      prompt(host, { question, doing: 'Reading all runs' }, async (text) => {
        if (text) await host.live.readOlderRuns({ all: true });
        this.setFilter(text);
      });
    const ofRun = (run: RunStatus): Binding[] => [
      { names: ['enter'], hint: ['Enter', 'open'], run: () => host.open(new RunDetail(host, run.id)) },
      ...runBindings(host, run),
    ];
    return [
      ...(run ? ofRun(run) : []),
      { names: ['/'], hint: ['/', 'find'], run: find },
      { names: ['escape'], run: () => this.setFilter('') },
      ...this.list.bindings(),
    ];
  }

  rows({ width, height }: Size): string[] {
    if (this.filter) {
      const found = rule(`${this.runs().length} found for "${this.filter}", Esc shows all`, width);
      return [found, ...this.list.rows({ width, height: height - 1 })];
    }
    if (this.runs().length > 0) return this.list.rows({ width, height });
    return wrap('There are no runs yet. Start one with `daedalus run "your goal"`.', width);
  }

  private setFilter(filter: string): void {
    this.filter = filter;
    this.found = { runs: [] };
  }

  private runs(): RunStatus[] {
    const among = this.host.live.runs ?? [];
    if (!this.filter) return among;
    if (this.found.among !== among) {
      const words = this.filter.toLowerCase().split(/\s+/);
      const runs = among.filter((run) => {
        const text = `${run.id} ${phaseOf(run)} ${run.repo} ${run.title}`.toLowerCase();
        return words.every((word) => text.includes(word));
      });
      this.found = { among, runs };
    }
    return this.found.runs;
  }

  private async readOlder(): Promise<void> {
    const { host } = this;
    if (this.reading || !host.live.mayHaveOlderRuns()) return;
    this.reading = true;
    await host.act('Reading older runs', () => host.live.readOlderRuns());
    this.reading = false;
  }
}
