import { setTimeout as sleep } from 'node:timers/promises';
import {
  alteredTests,
  caughtBy,
  describeRun,
  failsLikeTheBase,
  flakyTests,
  isGreen,
  lostTests,
  newFailures,
  type Proof,
  provesNothing,
  type TestRun,
  withoutChange,
} from '../domain/proof.ts';
import { stalePins } from '../domain/upstream.ts';
import { findWeakening } from '../domain/weakening.ts';
import { changedTests } from '../proof/test-files.ts';
import { allOrNothing } from '../util/all-or-nothing.ts';
import { BASELINE_STEP } from './brief.ts';
import type { CandidateRecord, GateRecord } from './records.ts';
import type { Site } from './site.ts';
import { runTests } from './test-job.ts';
import { prepareTrials } from './trials.ts';
import { readUses } from './upstream-pins.ts';

/** The reviewers start at the same moment and take longer, so they get the processor first. */
const REVIEWERS_HEAD_START_MS = 300;
const NOT_RUN: TestRun = { exitCode: 0, cases: [] };

async function touchedTests(
  site: Site,
  commit: string,
  files: string[],
  baseline: TestRun,
  candidate: TestRun,
): Promise<string[]> {
  const before = new Set(baseline.cases?.map(({ id }) => id));
  const now = candidate.cases?.map(({ id }) => id) ?? [];
  const [kept, added] = [now.filter((id) => before.has(id)), now.filter((id) => !before.has(id))];
  const touched: string[] = [];
  for (const path of kept.length > 0 ? files : []) {
    const diff = await site.mirror.git([
      '--literal-pathspecs',
      'diff',
      '--unified=1000000',
      site.context.base.commit,
      commit,
      '--',
      path,
    ]);
    touched.push(...changedTests(path, diff, kept, added));
  }
  return touched;
}

/** Tests the candidate's exact commit, and beside it the two trials that show what its tests are worth. */
export async function runGate(
  site: Site,
  step: string,
  { commit, work, step: made }: CandidateRecord,
  signal: AbortSignal,
): Promise<GateRecord> {
  const startedAt = new Date().toISOString();
  await sleep(REVIEWERS_HEAD_START_MS);
  const command = site.context.project.test;
  const baseline = site.record(BASELINE_STEP, 'baseline')?.run ?? NOT_RUN;
  // Daedalus's own changelog commit is no part of the change that is on trial.
  const trials = await prepareTrials(site, step, work);
  const test = async (
    name: string,
    tested: string | undefined,
    setupOf = tested,
  ): Promise<TestRun | undefined> =>
    command && tested ? runTests(site, { name, commit: tested, setupOf, signal }) : undefined;

  const tested = async (): Promise<{ candidate: TestRun; flaky: string[]; log: string }> => {
    const first = (await test(step, commit, work)) ?? NOT_RUN;
    if (isGreen(baseline, first) || first.fault?.startsWith('stopped'))
      return { candidate: first, flaky: [], log: step };
    site.emit({ type: 'step_activity', step, text: `${describeRun(first)}: running once more` });
    const second = (await test(`${step}-again`, commit, work))!;
    return { candidate: second, flaky: flakyTests(baseline, first, second), log: `${step}-again` };
  };
  const [{ candidate, flaky, log }, reverse, original] = await allOrNothing([
    tested(),
    test(`${step}-reverse`, trials.reverse),
    test(`${step}-original`, trials.original),
  ]);

  const earlier = site.records().flatMap((record) => (record.kind === 'gate' ? [record.proof] : []));
  // The request may be to mend that very failure, so the implementer hears of it once.
  const inconclusive = earlier.length > 0 && failsLikeTheBase(baseline, candidate);
  const green = inconclusive || isGreen(baseline, candidate);
  const [touched, touchedInline] = await Promise.all([
    touchedTests(site, work, trials.edits.changedFiles, baseline, candidate),
    touchedTests(site, work, trials.inlineFiles, baseline, candidate),
  ]);
  const caught = earlier.flatMap((proof) => proof.caught);
  const results = { baseline, candidate, reverse, original, caught, flaky, touched, touchedInline };
  let weakening = green ? findWeakening(results, trials.edits) : [];
  if (weakening.length > 0 && original && !isGreen(baseline, original)) {
    // The failure that accuses the candidate may be a flaky one too.
    results.original = await test(`${step}-original-again`, trials.original);
    weakening = findWeakening(results, trials.edits);
  }
  const upstreams = await readUses(site, commit);
  if (green) weakening.push(...stalePins(upstreams));
  site.host.disk.check();
  const failures = newFailures(baseline, candidate);
  const fresh = new Set(failures);
  const proof: Proof = {
    ...{ commit, command, flaky, weakening, upstreams, inconclusive, edits: trials.edits },
    result: !green ? 'red' : inconclusive || provesNothing(candidate) ? 'none' : 'green',
    baseline: describeRun(baseline),
    candidate: describeRun(candidate),
    newFailures: failures,
    caught: caughtBy(baseline, candidate),
    knownFailures: newFailures(NOT_RUN, candidate).filter((id) => !fresh.has(id)),
    withoutChange: withoutChange(results, trials.edits),
    ...(green ? lostTests(results) : { removed: [], skipped: [] }),
    changed: alteredTests(results),
  };
  const logFile = command ? site.logFile(`${log}.log`) : undefined;
  const record: GateRecord = {
    kind: 'gate',
    step,
    after: [made],
    proof,
    logFile,
    startedAt,
    endedAt: new Date().toISOString(),
  };
  await site.saveRecord(record);
  return record;
}
