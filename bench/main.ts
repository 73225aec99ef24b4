// Measures what docs/performance.md reports. Names on the command line pick rows: `npm run bench -- four status`.
import { cpus } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { World } from '../tests/support/machine.ts';
import type { Script } from '../tests/support/script.ts';
import { timeBareSteps } from './bare.ts';
import { chat } from './chat.ts';
import { limits } from './limits.ts';
import { paused, queue, recovery } from './load.ts';
import { memory } from './memory.ts';
import { programme } from './programme.ts';
import { startRegistry } from './registry.ts';
import { review } from './review.ts';
import { tui } from './tui.ts';
import { web } from './web.ts';
import { CRITICAL_PATH, repoFiles, script } from './workload.ts';

const THINKING_MS = 2000;
const REPEATS = Number(process.env.BENCH_REPEATS ?? 3);
const CHAIN = 10;
/** Lets the last run's clean-up end, so that it is not counted against the next measurement. */
const QUIET_MS = 1000;

const world = new World(process.env.DAEDALUS_SANDBOX ?? 'docker', resolve('bin/daedalus.js'));
let missed = 0;

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T>;
  return () => (made ??= make());
}

async function median(times: number, measure: () => Promise<number>): Promise<number> {
  const values = [];
  for (let count = 0; count < times; count++) values.push(await measure());
  return values.sort((one, other) => one - other)[Math.floor(times / 2)];
}

async function run(repo: string, replies: Script, env = {}) {
  const model = await world.model(replies);
  const { exitCode, stdout, stderr, durationMs } = await world.spawn(
    ['run', 'Add modules', '--repo', repo, '--json'],
    { ...model.env, ...env },
  );
  if (exitCode !== 0) throw new Error(stderr);
  const { id } = JSON.parse(stdout);
  // The janitor would delete these during the next measurement.
  await execa('sh', ['-c', 'rm -rf "$1"/spent-* && sync', 'sh', join(world.dataDir, 'work', id)], {
    reject: false,
  });
  await sleep(QUIET_MS);
  return { ms: durationMs, calls: model.calls, id };
}

/** The first run on a repo fills the mirror and the caches, as it would have for a user. */
async function warmed(files: Record<string, string>, entry = {}) {
  const { name } = world.repo(files, { setup: undefined, follow_up: true, ...entry });
  return { name, ...(await run(name, script(1, 0))) };
}

const small = once(() => warmed(repoFiles(20)));
const large = once(() => warmed(repoFiles(10_000)));
const largeWithDependencies = once(async () => {
  const { host, dependencies } = await startRegistry(join(world.home, 'registry'));
  return warmed(
    { ...repoFiles(10_000, dependencies), '.npmrc': `registry=http://${host}/\n` },
    { egress: [host] },
  );
});
const floor = once(() => timeBareSteps(CRITICAL_PATH, script(1, THINKING_MS)));
const bareStep = once(() => median(11, () => timeBareSteps(['implementer'], script(1, 0))));

function report(work: string, measured: string, value?: number, limit?: number, target = '') {
  if (value > limit) missed++;
  console.log(`| ${work} | ${measured} | ${target}${value > limit ? ': **missed**' : ''} |`);
}

async function ticket(work: string, repo: typeof small, tasks: number, limit?: number, env = {}) {
  const { name } = await repo();
  const ms = await median(
    limit ? REPEATS : 1,
    async () => (await run(name, script(tasks, THINKING_MS), env)).ms,
  );
  const ratio = ms / (await floor());
  const measured = `${(ms / 1000).toFixed(1)} s, ${ratio.toFixed(2)} × the floor of ${((await floor()) / 1000).toFixed(1)} s`;
  report(work, measured, ratio, limit, limit ? `at most ${limit.toFixed(2)} ×` : 'baseline');
}

/** In a chain of tasks, the time from one step's first request to the next one's is a whole step, with all that surrounds it. */
async function step(work: string, repo: typeof small, limit: number) {
  const { name } = await repo();
  const period = await median(REPEATS, async () => {
    const starts = [];
    const replies = script(CHAIN + 5, 0, true);
    const implementer = (call) => (
      call.turn === 0 && starts.push(performance.now()),
      replies.implementer(call)
    );
    await run(name, { ...replies, implementer });
    // The first tasks are left out, since their sandboxes were warmed during planning.
    return (starts.at(-1) - starts.at(-1 - CHAIN)) / CHAIN;
  });
  const bare = await bareStep();
  const added = period - bare;
  report(
    work,
    `${added.toFixed(0)} ms, ${(added / bare).toFixed(2)} × a bare step of ${bare.toFixed(0)} ms`,
    added / bare,
    limit,
    `at most ${limit} ×`,
  );
}

async function bytes() {
  const { name } = await small();
  const runs = [await run(name, script(4, 0)), await run(name, script(4, 0))];
  const kilobytes = runs[0].calls.reduce((sum, { body }) => sum + Buffer.byteLength(body), 0) / 1000;
  report(
    'Bytes sent to the model, four tasks',
    `${kilobytes.toFixed(0)} KB in ${runs[0].calls.length} requests`,
    kilobytes,
    1000,
    'at most 1,000 KB',
  );
  // The first system block is a billing header, which is no part of what the provider caches.
  const prefixes = runs
    .flatMap(({ calls }) => calls)
    .map(({ role, body }) => {
      const { tools, system } = JSON.parse(body);
      return JSON.stringify([
        role,
        tools,
        system.filter(({ text }) => !text.startsWith('x-anthropic-billing-header')),
      ]);
    });
  const roles = new Set(runs[0].calls.map(({ role }) => role)).size;
  report(
    'Distinct prefixes (tools and system prompt) in two runs',
    `${new Set(prefixes).size}, for ${roles} roles`,
    new Set(prefixes).size,
    roles,
    'one for each role',
  );
}

async function status() {
  const { id } = await small();
  for (const args of [['status'], ['status', id]]) {
    const ms = await median(21, async () => {
      const { exitCode, stderr, durationMs } = await world.spawn(args);
      if (exitCode !== 0) throw new Error(stderr);
      return durationMs;
    });
    report(
      `\`daedalus status${args[1] ? ' ID' : ''}\`, whole process`,
      `${ms.toFixed(0)} ms`,
      ms,
      250,
      'at most 250 ms',
    );
  }
}

const rows = {
  four: () => ticket('Four independent tasks', small, 4, 1.1),
  eight: () => ticket('Eight independent tasks', small, 8, 1.2),
  large: () => ticket('Four tasks, 10,000 files, 200 MB of dependencies', largeWithDependencies, 4, 1.25),
  serial: () => ticket('Four tasks, concurrency 1', small, 4, undefined, { DAEDALUS_CONCURRENCY: '1' }),
  step: () => step('Added to one step, with an instant model', small, 1.5),
  'large-step': () => step('The same, on 10,000 files', large, 3.7),
  review: () => review(world, report, THINKING_MS, (measure) => median(REPEATS, measure)),
  bytes,
  status,
  memory: () => memory(world.home, report),
  chat: () => chat(world, report, (measure) => median(21, measure)),
  tui: () => tui(world, report, (measure) => median(11, measure)),
  web: () => web(world, report),
  limits: () => limits(report),
  programme: () => programme(world, report),
  recovery: () => recovery(world, report),
  queue: () => queue(world, report),
  paused: () => paused(world, report),
};

await world.open();
try {
  console.log(
    `${cpus().length} × ${cpus()[0].model}, Node ${process.version}, ${world.sandbox}\n\n| Work | Measured | Target |\n|---|---|---|`,
  );
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(rows)) await rows[name]();
} finally {
  await world.close();
}
process.exit(missed > 0 ? 1 : 0);
