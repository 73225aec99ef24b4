import { objectionsOf, type Review, verdictOf } from '../domain/review.ts';
import type { RunStatus } from '../domain/status.ts';
import type { Block } from '../store/block-history.ts';
import { writeJson } from '../util/json-file.ts';
import type { CandidateRecord, StepRecord } from './records.ts';
import type { Site } from './site.ts';

const RECORD_VERSION = 1;

export function reviewIn(record: StepRecord): Review | undefined {
  return record.kind === 'agent' && record.assignment.startsWith('review')
    ? (record.result as Review)
    : undefined;
}

const FILES_BLAMED = 10;

/** What a step held against which files, if it stopped the change. */
export async function blocksIn(site: Site, record: StepRecord): Promise<Block[]> {
  const againstAll = async (commit: string, reason: string): Promise<Block[]> => {
    const work = candidateOf(site.records(), commit)?.work ?? commit;
    const files = await site.mirror.changedFiles(site.context.start, work);
    return files.slice(0, FILES_BLAMED).map((file) => ({ file, reason }));
  };
  if (record.kind === 'gate') {
    const { commit, result, newFailures, candidate, weakening } = record.proof;
    if (weakening.length > 0) return againstAll(commit, `The gate was weakened: ${weakening.join('; ')}`);
    return result === 'red'
      ? againstAll(commit, `The tests failed: ${newFailures.join('; ') || candidate}`)
      : [];
  }
  const review = reviewIn(record);
  if (record.kind !== 'agent' || !review || verdictOf(review) !== 'block') return [];
  const placed = review.findings.flatMap(({ file, message, severity }) => {
    return file && !/minor|suggestion/i.test(severity)
      ? [{ file: file.replace(/^(\/workspace|\.)\//, ''), reason: message }]
      : [];
  });
  return placed.length > 0
    ? placed
    : againstAll(record.commit, objectionsOf(review).join('; ') || review.summary);
}

/** The candidate with this commit that was made last. */
function candidateOf(records: StepRecord[], commit: string): CandidateRecord | undefined {
  return records
    .filter((record) => record.kind === 'candidate')
    .findLast((record) => record.commit === commit);
}

function edgesOf(records: StepRecord[]): { from: string; to: string }[] {
  return records.flatMap((record, index) => {
    const sources = [...record.after];
    if (record.kind === 'gate')
      sources.push(...records.filter(({ kind }) => kind === 'baseline').map(({ step }) => step));
    if (record.kind === 'agent' && ['review', 'describe'].includes(record.assignment))
      sources.push(candidateOf(records.slice(0, index), record.commit)?.step ?? '');
    return [...new Set(sources)].filter(Boolean).map((from) => ({ from, to: record.step }));
  });
}

export function runRecordFile({ host, run }: Site): string {
  return host.volumes.path(`runs/${run}.json`);
}

/** Writes `runs/<id>.json`: the steps, what each built on, verdicts, tokens, cost and time. */
export async function writeRunRecord(site: Site, status: RunStatus): Promise<void> {
  const records = site.records();
  const spend = new Map(
    site.host.ledger.byStep(site.run).map(({ step, usd, ...tokens }) => [step, { cost_usd: usd, tokens }]),
  );
  const steps = records.map((record) => {
    const { step, kind, startedAt, endedAt } = record;
    const review = reviewIn(record);
    return {
      ...{
        id: step,
        kind,
        started_at: startedAt,
        ended_at: endedAt,
        seconds: (Date.parse(endedAt) - Date.parse(startedAt)) / 1000,
      },
      ...spend.get(step),
      ...(record.kind === 'agent' && {
        role: record.role,
        task: record.taskId,
        model: record.model,
        files: record.filesChanged,
        result: record.result,
      }),
      ...(review && { verdict: verdictOf(review) }),
      ...(record.kind === 'gate' && {
        verdict: record.proof.weakening.length > 0 ? 'weakened' : record.proof.result,
        proof: record.proof,
      }),
      ...('commit' in record && { commit: record.commit }),
    };
  });
  const { input, base } = site.context;
  await writeJson(runRecordFile(site), {
    version: RECORD_VERSION,
    ...status,
    ...site.host.ledger.spendOf(site.run),
    seconds: (Date.parse(status.ended_at ?? new Date().toISOString()) - Date.parse(status.started_at)) / 1000,
    goal: input.intent.goal,
    url: input.repo.url,
    base_commit: base.commit,
    start_commit: site.context.start,
    steps,
    edges: edgesOf(records),
  });
}
