// The web dashboard, in a real browser.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { Session } from '../dist/index.js';
import { PIPELINE_WORKFLOW, STATUS_MEMO } from '../src/domain/protocol.ts';
import { keywords, newRunId } from '../src/domain/start-options.ts';
import { openDashboard } from '../tests/support/browser.ts';
import { eventually, World } from '../tests/support/machine.ts';
import { bash, DOUBLE, latch, say, write } from '../tests/support/script.ts';

const PAST_RUNS = Number(process.env.BENCH_PAST_RUNS ?? 10_000);
const EVENTS = 15;
const TRANSCRIPT_BYTES = 50 * 1024 * 1024;
/** A page that cannot answer a key for longer than this feels stuck. */
const LONGEST_TASK_MS = 200;

type Dashboard = Awaited<ReturnType<typeof openDashboard>>;

const middle = (values: number[]) => values.toSorted((one, other) => one - other)[values.length >> 1];

/** Notes, in each page, when a thing is first drawn, and the longest that the page was busy. */
const OBSERVERS = `
  window.seen = {};
  window.longest = 0;
  new PerformanceObserver((list) => { for (const { duration } of list.getEntries()) longest = Math.max(longest, duration); })
    .observe({ type: 'longtask', buffered: true });
  const note = (name) => requestAnimationFrame(() => (seen[name] ??= { at: Date.now(), sinceLoad: performance.now() }));
  new MutationObserver(() => {
    if (document.querySelectorAll('tbody tr').length >= 50) note('list');
    if (document.querySelector('.entry')) note('transcript');
    const mark = /mark-\\d+/.exec(document.querySelector('.timeline')?.textContent ?? '');
    if (mark) note(mark[0]);
  }).observe(document, { subtree: true, childList: true, characterData: true });`;

async function timeToDraw({ page, url }: Dashboard, path: string, name: string): Promise<number> {
  await page.goto(url + path);
  await page.waitForFunction((key) => globalThis.seen[key], name, { polling: 200 });
  return page.evaluate(`seen.${name}.sinceLoad`);
}

/** From the worker's recording of each event to the frame that shows it. */
async function events({ page, url, api }: Dashboard, id: string, held, report) {
  await page.goto(`${url}/runs/${id}`);
  await held.reached;
  await page.locator('.box').first().waitFor();
  await sleep(2000);
  held.open();
  await page.getByRole('link', { name: 'Pull request' }).waitFor();
  const seen = await page.evaluate('seen');
  const delays = (await api(`/api/runs/${id}/events`)).json.flatMap(({ text = '', timestamp }) => {
    const mark = /mark-\d+/.exec(text)?.[0];
    return mark ? [(seen[mark]?.at ?? Infinity) - Date.parse(timestamp)] : [];
  });
  if (delays.length !== EVENTS) throw new Error(`Only ${delays.length} events were recorded.`);
  const worst = Math.max(...delays);
  report(
    'Web: an event reaches the screen',
    `${middle(delays)} ms, and ${worst} ms at worst`,
    worst,
    250,
    'at most 250 ms',
  );
}

async function transcript(web: Dashboard, world: World, id: string, report) {
  const turn = [
    {
      type: 'assistant',
      message: { content: [{ type: 'tool_use', id: 't', name: 'Bash', input: { command: 'npm test' } }] },
    },
    {
      type: 'user',
      uuid: 'u',
      message: {
        content: [{ type: 'tool_result', tool_use_id: 't', content: 'ok 1 - it adds\n'.repeat(100) }],
      },
    },
  ]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join('');
  mkdirSync(join(world.dataDir, 'logs', id), { recursive: true });
  writeFileSync(
    join(world.dataDir, 'logs', id, 'large.1.jsonl'),
    turn.repeat(Math.ceil(TRANSCRIPT_BYTES / turn.length)),
  );
  const ms = await timeToDraw(web, `/runs/${id}/transcripts?file=large.1.jsonl`, 'transcript');
  for (let page = 0; page < 10; page++) {
    const earlier = web.page.waitForResponse(/before=/);
    await sleep(300);
    await web.page.getByRole('log').evaluate((list) => list.scrollTo(0, 0));
    await earlier;
  }
  const longest = Math.round(await web.page.evaluate('longest'));
  const busy = longest === 0 ? 'under 50' : longest;
  report(
    'Web: a 50 MB transcript is opened and scrolled',
    `shown in ${ms.toFixed(0)} ms; the longest stall is ${busy} ms`,
    longest,
    LONGEST_TASK_MS,
    `no stall above ${LONGEST_TASK_MS} ms`,
  );
}

/** The past runs are copies of a real one's status, in workflows that Temporal ends at once. */
async function list(web: Dashboard, world: World, id: string, report) {
  const { json: status } = await web.api(`/api/runs/${id}`);
  const session = Session.open({ env: world.env });
  const { workflow } = await session.temporal();
  await pLimit(8).map(Array.from({ length: PAST_RUNS }, newRunId), async (run) => {
    const started = await workflow.start(PIPELINE_WORKFLOW, {
      ...{ workflowId: `run-${run}`, taskQueue: 'nobody', memo: { [STATUS_MEMO]: { ...status, id: run } } },
      typedSearchAttributes: keywords({ run, repo: status.repo, phase: 'done' }),
    });
    await started.terminate();
  });
  const ended = `WorkflowType = '${PIPELINE_WORKFLOW}' AND ExecutionStatus != 'Running'`;
  await eventually(async () => (await workflow.count(ended)).count > PAST_RUNS || sleep(1000), 1200);
  await session.close();
  const times = [];
  while (times.length < 5) times.push(await timeToDraw(web, '/runs', 'list'));
  const ms = middle(times);
  report(
    `Web: the list, with ${PAST_RUNS.toLocaleString('en')} past runs`,
    `${ms.toFixed(0)} ms, the page’s load included`,
    ms,
    500,
    'at most 500 ms',
  );
}

/** In a world of its own, since no other row should meet its past runs. */
export async function web({ sandbox, program }: World, report) {
  const world = new World(sandbox, program);
  await world.open();
  try {
    const held = latch();
    const marks = Array.from({ length: EVENTS }, (_, index) => () => sleep(500, bash(`echo mark-${index};`)));
    const implementer = [
      held.before(bash('true')),
      ...marks,
      () => sleep(500, write(DOUBLE)),
      say('Added double.'),
    ];
    const { start } = await world.scenario({ implementer });
    const id = await start();
    await using dashboard = await openDashboard(world);
    await dashboard.page.addInitScript(OBSERVERS);
    await dashboard.page.goto(`${dashboard.url}/?token=${dashboard.token}`);
    await events(dashboard, id, held, report);
    await transcript(dashboard, world, id, report);
    await dashboard.page.goto('about:blank');
    await list(dashboard, world, id, report);
  } finally {
    await world.tidy();
    await world.close();
  }
}
