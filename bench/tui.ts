import { Dashboard } from '../src/tui/dashboard.ts';
import type { World } from '../tests/support/machine.ts';
import { timeToShow } from './chat.ts';

const OPEN_MS = 400;
const KEY_MS = 16;

/** The runs are made up, and handed to the dashboard as the stream would. */
function timeKeys(): () => number {
  const dashboard = new Dashboard(undefined, { redraw() {} });
  const value = Array.from({ length: 10_000 }, (_, index) => {
    const at = new Date(1e12 + index * 1000).toISOString();
    return {
      id: `r${index}`,
      title: 'A goal',
      repo: 'shop',
      phase: 'done',
      tasks: [],
      cost_usd: 1,
      started_at: at,
      ended_at: at,
    };
  });
  dashboard.live.apply({ type: 'runs', value });
  dashboard.press({ name: '2' });
  dashboard.rows({ width: 160, height: 50 });
  for (let page = 0; page < 200; page++) dashboard.press({ name: 'pagedown' });
  return () => {
    const start = performance.now();
    dashboard.press({ name: 'k' });
    dashboard.rows({ width: 160, height: 50 });
    return performance.now() - start;
  };
}

export async function tui(world: World, report, median) {
  const ms = await median(() => timeToShow(world, 'tui', 'Projects'));
  report(
    '`daedalus tui`, until its first screen',
    `${ms.toFixed(0)} ms`,
    ms,
    OPEN_MS,
    `at most ${OPEN_MS} ms`,
  );
  const key = await median(timeKeys());
  report('A key in its list of 10,000 runs', `${key.toFixed(1)} ms`, key, KEY_MS, `at most ${KEY_MS} ms`);
}
