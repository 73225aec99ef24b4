import type { InboxEntry } from '../domain/inbox.ts';
import { usd } from '../domain/text.ts';
import { controlBindings, itemBindings } from './decisions.ts';
import { type Column, rule, since, wrap } from './layout.ts';
import type { Live } from './live.ts';
import { reader } from './reader.ts';
import { RunDetail } from './run-detail.ts';
import { List, Pager } from './scroll.ts';
import type { Binding, Host, Size, View } from './view.ts';

const COLUMNS: Column<InboxEntry>[] = [
  { title: 'TITLE', width: 20, grows: true, text: ({ title }) => title },
  { title: 'KIND', width: 8, spare: 3, text: ({ kind }) => kind },
  { title: 'REPO', width: 16, spare: 2, text: ({ repo }) => repo },
  { title: 'WAITING', width: 7, spare: 1, text: (item) => since(item.since) },
];

function contextOf(live: Live, { id, repo, title, reason, details, lifts_at, run }: InboxEntry): string {
  const status = live.runs?.find((each) => each.id === run);
  const spent = status ? `, ${usd(live.costOf(status))} of ${usd(status.budget_usd)} spent` : '';
  const lifts = lifts_at && `It goes on by itself at ${new Date(lifts_at).toLocaleString()}.`;
  return [`${title}\n${id} in ${repo}${spent}`, reason, lifts, details].filter(Boolean).join('\n\n');
}

/** What waits for a person, and below it what the chosen item asks. */
export class InboxTab implements View {
  private readonly list: List<InboxEntry>;
  private readonly preview = new Pager();

  constructor(private readonly host: Host) {
    this.list = new List(
      () => host.live.inbox ?? [],
      ({ id }) => id,
      COLUMNS,
    );
  }

  bindings(): Binding[] {
    const item = this.list.chosen();
    if (!item) return [];
    return [
      { names: ['enter'], hint: ['Enter', 'read'], run: () => this.read(item) },
      ...this.decisions(item),
      ...this.list.bindings(),
    ];
  }

  rows({ width, height }: Size): string[] {
    const item = this.list.chosen();
    if (!item) return wrap('Nothing waits for you.', width);
    const list = this.list.rows({ width, height: Math.max(2, Math.floor(height / 3)) });
    const size = { width, height: height - list.length - 1 };
    return [
      ...list,
      rule('', width),
      ...this.preview.rows(contextOf(this.host.live, item), size, 'Enter shows all'),
    ];
  }

  private decisions(item: InboxEntry): Binding[] {
    const { host } = this;
    const { run, title } = item;
    if (!run) return itemBindings(host, item);
    return [
      ...itemBindings(host, item),
      ...controlBindings(host, run, title),
      { names: ['o'], hint: ['o', 'open the run'], run: () => host.open(new RunDetail(host, run)) },
    ];
  }

  private read(item: InboxEntry): void {
    const { live } = this.host;
    const waits = (): boolean => live.inbox!.some(({ id }) => id === item.id);
    const text = (): string => (waits() ? contextOf(live, item) : `${item.id} waits no longer.`);
    this.host.open(reader(text, { bindings: () => (waits() ? this.decisions(item) : []) }));
  }
}
