import type { UpstreamUse } from './upstream.ts';

export interface TestOutcome {
  id: string;
  status: 'passed' | 'failed' | 'skipped';
  /** False where it failed before it could run: it did not build, load or collect. */
  ran: boolean;
}

/** One run of the test command. */
export interface TestRun {
  exitCode: number;
  /** Undefined where the runner gives no per-test results. */
  cases?: TestOutcome[];
  /** It ended for a reason other than its tests: `setup` failed, or a limit was reached. */
  fault?: string;
  /** Its output speaks of a failed assertion. Used only where there are no per-test results. */
  mentionsAssertion?: boolean;
}

export interface Counts {
  passed: number;
  failed: number;
  skipped: number;
}

/** What a candidate did to the tests, and to the way in which they are run. */
export interface GateEdits {
  addedFiles: string[];
  changedFiles: string[];
  removedFiles: string[];
  /** Scripts and configuration that the test command reads. */
  harness: string[];
  /** Those of them that say what the test command is. */
  command: string[];
  /** It adds tests inside source files. */
  inlineTests: boolean;
}

export const SETUP_FAILED = 'setup failed';

export type WithoutChange = 'assertion' | 'build' | 'passes' | 'inseparable' | 'no_tests' | 'unfinished';

export function idsWith(run: TestRun | undefined, ...statuses: TestOutcome['status'][]): Set<string> {
  return new Set(run?.cases?.filter(({ status }) => statuses.includes(status)).map(({ id }) => id));
}

/** Runners report these as failed tests too. */
const NO_TEST = /\b(before|after)( ?(each|all))?"? hook\b|ended early$/i;

/** A file that did not load, or a hook that threw, is reported as a test, but is none. */
export function realTests(run: TestRun | undefined, ...statuses: TestOutcome['status'][]): string[] {
  return (run?.cases ?? [])
    .filter(({ status }) => statuses.includes(status))
    .filter(({ id, status, ran }) => status !== 'failed' || (ran && !NO_TEST.test(id)))
    .map(({ id }) => id);
}

/** Every test of a run, and the files and suites that hold them. */
export function presentIn(run: TestRun | undefined): Set<string> {
  const present = new Set<string>();
  for (const { id } of run?.cases ?? []) {
    present.add(id);
    for (const { index } of id.matchAll(/ > /g)) present.add(id.slice(0, index));
  }
  return present;
}

export function countsOf(run: TestRun): Counts | undefined {
  if (!run.cases) return undefined;
  return {
    passed: idsWith(run, 'passed').size,
    failed: idsWith(run, 'failed').size,
    skipped: idsWith(run, 'skipped').size,
  };
}

export function describeRun(run: TestRun): string {
  if (run.fault) return run.fault;
  const counts = countsOf(run);
  if (!counts) return `exit status ${run.exitCode}`;
  const parts = Object.entries(counts).filter(([name, count]) => count > 0 || name === 'passed');
  const unexplained = run.exitCode !== 0 && counts.failed === 0 ? `, exit status ${run.exitCode}` : '';
  return parts.map(([name, count]) => `${count} ${name}`).join(', ') + unexplained;
}

export function foundNoTests(run: TestRun): boolean {
  return !run.fault && run.cases?.length === 0;
}

/** Not one test passed, because there are none, or all are skipped or fail as on the base. */
export function provesNothing(run: TestRun): boolean {
  return countsOf(run)?.passed === 0;
}

/** Too little of the base passes for the gate to mean anything: a database may be missing, say. */
export function isMostlyRed(baseline: TestRun): boolean {
  if (foundNoTests(baseline)) return false;
  const counts = countsOf(baseline);
  if (!counts || baseline.fault) return baseline.exitCode !== 0;
  return counts.passed < counts.failed + counts.skipped || (baseline.exitCode !== 0 && counts.failed === 0);
}

export function newFailures(baseline: TestRun, run: TestRun): string[] {
  const known = idsWith(baseline, 'failed');
  return [...idsWith(run, 'failed')].filter((id) => !known.has(id));
}

/** A failing exit status is excused only where failures that the base has too account for it. */
export function isGreen(baseline: TestRun, run: TestRun): boolean {
  if (run.fault || newFailures(baseline, run).length > 0) return false;
  if (run.exitCode === 0) return true;
  const sameWay = run.exitCode === baseline.exitCode;
  if (foundNoTests(run)) return sameWay && foundNoTests(baseline);
  // Maven and Cargo exit with one status however many fail, and Mocha exits with their number.
  const failed = idsWith(run, 'failed').size;
  return failed > 0 && baseline.exitCode !== 0 && (sameWay || run.exitCode === failed);
}

/** The command fails as it does on the base, and names no test that could tell the two apart. */
export function failsLikeTheBase(baseline: TestRun, run: TestRun): boolean {
  const unexplained = (each: TestRun): boolean => !each.fault && idsWith(each, 'failed').size === 0;
  return (
    run.exitCode !== 0 &&
    run.exitCode === baseline.exitCode &&
    unexplained(baseline) &&
    unexplained(run) &&
    !foundNoTests(run)
  );
}

/** What failed the first time and passed the second. */
export function flakyTests(baseline: TestRun, first: TestRun, second: TestRun): string[] {
  const passed = idsWith(second, 'passed');
  const named = newFailures(baseline, first).filter((id) => passed.has(id));
  return named.length === 0 && isGreen(baseline, second) ? ['the test command as a whole'] : named;
}

/** The tests that caught this candidate out. A later one may not be rid of them. */
export function caughtBy(baseline: TestRun, run: TestRun): string[] {
  const known = idsWith(baseline, 'failed');
  return realTests(run, 'failed').filter((id) => !known.has(id));
}

export interface Trials {
  baseline: TestRun;
  candidate: TestRun;
  /** The candidate's tests over the base's source. */
  reverse?: TestRun;
  /** The candidate's source under the base's tests and configuration. */
  original?: TestRun;
  /** Tests that the run's earlier candidates failed. */
  caught?: string[];
  flaky?: string[];
  /** Existing tests whose own lines were edited: in test files, and inside source files. */
  touched?: string[];
  touchedInline?: string[];
}

export function lostTests({ baseline, candidate, caught = [] }: Trials): {
  removed: string[];
  skipped: string[];
} {
  const [present, skippedBefore] = [presentIn(candidate), idsWith(baseline, 'skipped')];
  const expected = new Set([...realTests(baseline, 'passed', 'failed', 'skipped'), ...caught]);
  return {
    removed: [...expected].filter((id) => !present.has(id)),
    skipped: [...idsWith(candidate, 'skipped')].filter((id) => !skippedBefore.has(id)),
  };
}

/** Those whose lines were edited, and those that pass only with a new fixture, snapshot or helper. */
export function alteredTests({
  baseline,
  candidate,
  original,
  touched = [],
  touchedInline = [],
}: Trials): string[] {
  const [existing, passing] = [presentIn(baseline), idsWith(candidate, 'passed')];
  const outdated = realTests(original, 'failed').filter((id) => existing.has(id) && passing.has(id));
  return [...new Set([...touched, ...touchedInline, ...outdated])];
}

/** Whether the candidate's tests notice when its change is taken away. */
export function withoutChange(trials: Trials, edits: GateEdits): { outcome: WithoutChange; tests: string[] } {
  const { baseline, candidate, reverse, flaky = [], touchedInline = [] } = trials;
  const before = reverse ?? baseline;
  // Where `setup` builds the tests, its failure is theirs. A limit that was reached shows nothing.
  if (before.fault && !(reverse && before.fault === SETUP_FAILED))
    return { outcome: 'unfinished', tests: [] };
  const [passedBefore, unsteady] = [idsWith(before, 'passed'), new Set(flaky)];
  const gained = [...idsWith(candidate, 'passed')].filter((id) => !passedBefore.has(id) && !unsteady.has(id));
  const failedBefore = new Set(realTests(before, 'failed'));
  // A test that is as it was, and passed on the same source before, has only flaked.
  const [passedOnBase, altered] = [idsWith(baseline, 'passed'), new Set(alteredTests(trials))];
  const mended = gained.filter((id) => failedBefore.has(id) && (!passedOnBase.has(id) || altered.has(id)));
  if (mended.length > 0) return { outcome: 'assertion', tests: mended };

  const failsNow = idsWith(candidate, 'failed');
  const failures = [...idsWith(before, 'failed')];
  const unbuilt = failures.some((id) => !failsNow.has(id) && !failedBefore.has(id));
  const stopped = before.exitCode !== 0 && candidate.exitCode === 0 && failures.length === 0;
  // A file that does not load shows nothing unless one of its tests then passes.
  if ((unbuilt || stopped) && (!candidate.cases || gained.length > 0)) {
    return { outcome: !candidate.cases && before.mentionsAssertion ? 'assertion' : 'build', tests: [] };
  }
  const seen = presentIn(before);
  const inline = candidate.cases && before.cases ? gained.some((id) => !seen.has(id)) : edits.inlineTests;
  if (inline || touchedInline.length > 0) return { outcome: 'inseparable', tests: [] };
  return { outcome: reverse ? 'passes' : 'no_tests', tests: [] };
}

/** Everything that the gate found out about one candidate. */
export interface Proof {
  commit: string;
  /** Undefined where the repo has no test command. */
  command?: string;
  /** `none`: no test passed, and none failed that the base passes. */
  result: 'green' | 'red' | 'none';
  /** With `none`: the command fails, and so it does on the base. */
  inconclusive?: boolean;
  baseline: string;
  candidate: string;
  newFailures: string[];
  /** Those of them that are tests, and not files that did not load. */
  caught: string[];
  knownFailures: string[];
  flaky: string[];
  withoutChange: { outcome: WithoutChange; tests: string[] };
  removed: string[];
  skipped: string[];
  changed: string[];
  edits: GateEdits;
  weakening: string[];
  upstreams?: UpstreamUse[];
}

export function isProven({ withoutChange: { outcome } }: Proof): boolean {
  return !['passes', 'no_tests', 'unfinished'].includes(outcome);
}
