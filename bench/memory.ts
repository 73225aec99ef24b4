// Times the memory's commands, each as a whole process, on a long history, and counts the git processes that they start.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { cleanEnv, git, writeFiles } from '../tests/support/machine.ts';

type Report = (work: string, measured: string, value?: number, limit?: number, target?: string) => void;

const WORKSTREAMS = ['api', 'web'];

/** The plans go in with the first commit and never change, which makes for the longest search. */
export async function generateRepo(home: string, commits: number, files: number): Promise<string> {
  const root = join(home, `history-${commits}`);
  if (existsSync(root)) return root;
  mkdirSync(root, { recursive: true });
  const options = { cwd: root, env: cleanEnv(home), extendEnv: false };
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const file = (path: string, text: string) => `M 100644 inline ${path}\n${data(text)}`;
  const source = (index: number, version: number) =>
    file(`src/area${index % 20}/part${index % 500}/file${index}.ts`, `export const value = ${version};\n`);
  const plan = (owner?: string) =>
    JSON.stringify({
      owner: owner && { id: owner, git_author: owner },
      claims: owner && [`src/${owner}/`],
      phases: [{ id: 'p1', title: 'Values', status: 'in_progress' }],
      activePhase: {
        id: 'p1',
        title: 'Values',
        tasks: [{ id: 'T1', title: 'Raise them', status: 'pending' }],
      },
    });
  const first = [
    file('.daedalus/roadmap/gameplan.json', plan()),
    ...WORKSTREAMS.map((id) => file(`.daedalus/gameplans/${id}.json`, plan(id))),
    ...Array.from({ length: files }, (_, index) => source(index, 0)),
  ];
  const input = Array.from({ length: commits }, (_, index) => {
    const who = `${WORKSTREAMS[index % 2]} <bench@example.invalid> ${1_600_000_000 + index * 600} +0000`;
    const message = index % 3 ? `Raise value ${index} for T1\n\nThe old one was too low.` : 'fix';
    return `commit refs/heads/main\ncommitter ${who}\n${data(message)}${index ? source((index * 7) % files, index) : first.join('')}`;
  }).join('');
  git(root, 'init', '-q', '-b', 'main');
  await execa('git', ['fast-import', '--quiet'], { ...options, input });
  git(root, 'reset', '-q', '--hard');
  writeFiles(root, { '.daedalus/project-map.md': '- src/area0: the first values\n' });
  await execa(process.execPath, [resolve('bin/daedalus.js'), 'init'], options);
  return root;
}

/** The median time of a command, and how many git processes it starts. Its output must hold `expected`. */
export async function measure(home: string, root: string, args: string[], expected: string) {
  const run = async (env = {}) => {
    const options = { cwd: root, env: { ...cleanEnv(home), ...env }, extendEnv: false, reject: false };
    const { stdout, stderr, durationMs } = await execa(
      process.execPath,
      [resolve('bin/daedalus.js'), ...args],
      options,
    );
    if (!stdout.includes(expected))
      throw new Error(`daedalus ${args.join(' ')} printed no "${expected}".\n${stderr}`);
    return durationMs;
  };
  const trace = join(home, 'git-trace');
  rmSync(trace, { force: true });
  await run({ GIT_TRACE: trace });
  const times = [];
  for (let count = 0; count < 11; count++) times.push(await run());
  return {
    ms: times.sort((one, other) => one - other)[5],
    processes: readFileSync(trace, 'utf8').match(/trace: built-in: git/g).length,
  };
}

export async function memory(home: string, report: Report) {
  const [short, long] = [await generateRepo(home, 500, 100), await generateRepo(home, 50_000, 10_000)];
  for (const [command, limit] of [
    ['brief', 300],
    ['doctor', 1000],
  ] as const) {
    const [few, many] = [
      await measure(home, short, [command], 'commits-after-gameplan'),
      await measure(home, long, [command], 'project-map-missing-packages'),
    ];
    report(
      `\`daedalus ${command}\`, 50,000 commits, 10,000 files, three plans`,
      `${many.ms.toFixed(0)} ms`,
      many.ms,
      limit,
      `at most ${limit} ms`,
    );
    const counts = [few, many].map(({ processes }) => processes);
    report(
      'Its git processes at 500 and 50,000 commits',
      counts.join(' and '),
      Math.max(...counts),
      few.processes,
      'no growth',
    );
  }
  const gather = (root: string, commits: number) =>
    measure(home, root, ['reconstruct', 'gather', '--since', `HEAD~${commits}`], `${commits} commits`);
  const [few, many] = [await gather(short, 100), await gather(long, 1000)];
  report(
    '`daedalus reconstruct gather`, 1,000 of those commits',
    `${many.ms.toFixed(0)} ms`,
    many.ms,
    2000,
    'at most 2 s',
  );
  report(
    'Its git processes for 100 and 1,000 commits',
    `${few.processes} and ${many.processes}`,
    many.processes,
    few.processes,
    'no growth',
  );
}
