import { setTimeout as sleep } from 'node:timers/promises';
import { createProgramme, Session } from '../dist/index.js';
import type { World } from '../tests/support/machine.ts';
import { result } from '../tests/support/script.ts';
import { timeBareSteps } from './bare.ts';
import { CRITICAL_PATH, repoFiles, script } from './workload.ts';

const REPOS = Number(process.env.BENCH_REPOS ?? 50);
const CONCURRENCY = 5;
const LAYER = 2 * CONCURRENCY;
/** At this pace five runs keep two cores about half busy, so that the row measures the schedule and not the machine. */
const THINKING_MS = Number(process.env.BENCH_THINKING_MS ?? 4000);
const LIMIT = 1.2;

/** Layers of ten, in which each repo depends on two of the layer before. The goal affects them all. */
export async function programme(world: World, report) {
  const projects = Array.from({ length: REPOS }, () => world.repo(repoFiles(20), { follow_up: true }).name);
  const deps = projects
    .slice(LAYER)
    .flatMap((downstream, at) =>
      [at, at - (at % LAYER) + ((at + 1) % LAYER)].map((up) => ({ upstream: projects[up], downstream })),
    );
  const ticket = {
    affected: true,
    reason: 'It is.',
    title: 'Add modules',
    description: 'Add them.',
    criteria: [],
  };
  const look = ['package.json', 'README.md'].map((file_path) => ({ tool: 'Read', input: { file_path } }));
  const foreman = [...look, result({ projects: projects.map((project) => ({ project, ...ticket })) })];
  const replies = script(1, THINKING_MS);
  const model = await world.model({
    ...replies,
    foreman: foreman.map((reply) => () => sleep(THINKING_MS, reply)),
  });
  const session = Session.open({ env: world.env });
  await createProgramme(session, 'bench', { projects, deps });
  await session.close();
  await world.cli(['up'], model.env);

  // No schedule can beat the longest chain, or the number of turns that the concurrency makes.
  const turns = Math.max(Math.ceil(REPOS / LAYER), Math.ceil(REPOS / CONCURRENCY));
  const step = (await timeBareSteps(CRITICAL_PATH, replies)) / CRITICAL_PATH.length;
  const floor = step * (1 + turns * CRITICAL_PATH.length);
  const args = ['programmes', 'run', 'bench', 'Add modules', '--concurrency', String(CONCURRENCY), '--json'];
  const { exitCode, stdout, stderr, durationMs } = await world.spawn(args, model.env);
  const run = exitCode === 0 && JSON.parse(stdout);
  if (!run || run.projects.filter(({ pr_url }) => pr_url).length !== REPOS) throw new Error(stderr);
  report(
    `A programme of ${REPOS} repos, ${CONCURRENCY} at once`,
    `${(durationMs / 1000).toFixed(0)} s, ${(durationMs / floor).toFixed(2)} × its critical path of ${(floor / 1000).toFixed(0)} s`,
    durationMs / floor,
    LIMIT,
    `at most ${LIMIT.toFixed(2)} ×`,
  );
}
