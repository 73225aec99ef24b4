import { lstat, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SETUP_FAILED, type TestRun } from '../domain/proof.ts';
import { buildsOnChange } from '../domain/upstream.ts';
import { Snapshot } from '../git/snapshot.ts';
import { detectProject } from '../proof/detect.ts';
import { parseTestResults } from '../proof/reports.ts';
import { REPORT_DIR } from '../proof/toolchain.ts';
import { quote } from '../proof/toolchains/detector.ts';
import { MAX_LOG_BYTES } from '../sandbox/sandbox.ts';
import { type Dependencies, freshStart, setupInputs } from './dependency-cache.ts';
import { JOB_TIMEOUT_MS, limitReached, readLog } from './logs.ts';
import type { Site } from './site.ts';

const SET_UP = '.set-up';

/** The sandbox is gone by now, so what is a plain file here stays one. A link is never followed. */
async function readReports(folder: string): Promise<{ name: string; text: string }[]> {
  const reports = [];
  let room = 4 * MAX_LOG_BYTES;
  for (const name of await readdir(folder)) {
    const stats = await lstat(join(folder, name));
    if (!stats.isFile()) continue;
    room -= stats.size;
    reports.push({ name, text: room < 0 ? 'too large' : await readFile(join(folder, name), 'utf8') });
  }
  return reports;
}

/** The cached dependencies if they still hold for `commit`, and otherwise `setup` again, from warm download caches. */
async function preparation(site: Site, commit: string, dependencies: Dependencies): Promise<string[]> {
  const { project, input, base } = site.context;
  const restore = [dependencies.restoreHome, dependencies.restoreFiles];
  if (commit === base.commit) return restore;
  const [before, files] = await Promise.all([site.baseFiles(), Snapshot.of(site.mirror, commit)]);
  // A manifest that the candidate broke is for `setup` to report.
  const now = await detectProject(files, input.settings).catch(() => project);
  const setup = project.setup ?? now.setup;
  if (setup && buildsOnChange(input)) return [freshStart(dependencies), `sh -c ${quote(setup)}`];
  if (!setup || (project.setup && setupInputs(now, files) === setupInputs(project, before))) return restore;
  return [dependencies.restoreHome, `sh -c ${quote(setup)}`];
}

export interface TestJob {
  /** Names its sandbox and its log. */
  name: string;
  commit: string;
  /** The commit whose manifests decide whether `setup` runs again. A version bump alone does not. */
  setupOf?: string;
  signal: AbortSignal;
}

/** Runs the base's test command on a clean checkout, in a fresh sandbox. */
export async function runTests(
  site: Site,
  { name, commit, setupOf = commit, signal }: TestJob,
): Promise<TestRun> {
  const { instrumented, input, base } = site.context;
  const { command, env } = instrumented!;
  const dependencies = await site.host.dependencies.ensure(site, signal);
  const [prepare] = await Promise.all([
    preparation(site, setupOf, dependencies),
    site.layOut(name, commit, ['reports']),
  ]);
  const script = [
    ...prepare.filter(Boolean).map((line) => `${line} || exit`),
    `: >${REPORT_DIR}/${SET_UP}`,
    ...Object.entries(env).map(([key, value]) => `export ${key}=${quote(value)}`),
    `exec sh -c ${quote(command)}`,
  ].join('\n');
  const reports = { volume: site.volume(`${name}/reports`), target: REPORT_DIR, writable: true };
  const logFile = site.logFile(`${name}.log`);
  const forwards = site.egress({ registries: dependencies.registries, publicInternet: false });
  const sandbox = site.sandbox(
    name,
    [...dependencies.mounts, reports],
    true,
    commit === base.commit ? 'before' : 'after',
  );
  const exit = await sandbox.runJob({ script, logFile, forwards, timeoutMs: JOB_TIMEOUT_MS, signal });

  const folder = site.host.volumes.path(reports.volume);
  const output = await readLog(logFile);
  const setUp = exit.code === 0 || (await readdir(folder)).includes(SET_UP);
  const run: TestRun = {
    exitCode: exit.code,
    cases: setUp ? parseTestResults(output, await readReports(folder)) : undefined,
    fault: limitReached(exit, input.settings.limits) ?? (setUp ? undefined : SETUP_FAILED),
    mentionsAssertion:
      /assert|expected|\bFAIL/i.test(output) &&
      !/cannot find module|ImportError|SyntaxError|error\[E|: error:/i.test(output),
  };
  site.removeLater(name);
  return run;
}
