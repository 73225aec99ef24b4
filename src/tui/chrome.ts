import { color } from '../cli/terminal.ts';
import type { Topic } from '../client/changes.ts';
import { usd } from '../domain/text.ts';
import { cut, flow } from './layout.ts';
import type { Live } from './live.ts';
import type { Binding } from './view.ts';

export const TOPICS = ['projects', 'runs', 'inbox'] as const satisfies Topic[];

const TABS = {
  projects: { title: 'Projects', counts: 'running' },
  runs: { title: 'Runs', counts: 'open' },
  inbox: { title: 'Inbox', counts: 'waiting' },
};

/** The tabs with what each has going on, and the day's cost: in the longest form that fits. */
export function headRow(live: Live, current: Topic, width: number): string {
  const counts = {
    projects: live.projects?.filter(({ state }) => state === 'running').length,
    runs: live.runs?.filter(({ ended_at }) => !ended_at).length,
    inbox: live.inbox?.length,
  };
  const cost = live.todayUsd === undefined ? [] : [`${usd(live.todayUsd)} today`];
  const tabs = (long: boolean): string[] =>
    TOPICS.map((topic, index) => {
      const { title, counts: what } = TABS[topic];
      const count = live.problems.get(topic)
        ? '!'
        : counts[topic] && `${counts[topic]}${long ? ` ${what}` : ''}`;
      const label = `${long ? `${index + 1} ` : ''}${title}${count ? ` (${count})` : ''}`;
      const paint = topic === 'inbox' && count ? color.yellow : String;
      return paint(topic === current ? color.bold(`[${label}]`) : long ? ` ${label} ` : label);
    });
  const forms = [
    [color.bold('Daedalus'), ...tabs(true), ...cost],
    [...tabs(true), ...cost],
    [...tabs(false), ...cost],
    tabs(false),
  ];
  const fitting = forms.map((form) => flow(form, width)).find((rows) => rows.length === 1);
  return fitting?.[0] ?? cut(`[${TABS[current].title}]`, width);
}

/** If they do not all fit, the last stays, since it leads to the others. */
export function hintRows(bindings: Binding[], width: number, most: number): string[] {
  const hints = bindings.flatMap(({ hint }) => (hint ? `${color.bold(hint[0])} ${color.dim(hint[1])}` : []));
  while (hints.length > 1 && flow(hints, width).length > most) hints.splice(-2, 1);
  return flow(hints, width);
}
