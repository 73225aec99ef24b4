import { z } from 'zod';
import type { Plan } from './plan.ts';
import type { Check, PullRequest } from './pull-request.ts';
import type { RunInput } from './run-input.ts';
import { oneLine, plural, someOf } from './text.ts';

/** What the proof on a pull request is of. */
export interface Proven {
  commit: string;
  green: boolean;
  /** Doubts of the gate that a person has settled, so that no later round raises them again. */
  settled: string[];
  /** What a person let through, as the proof words it. */
  accepted: string[];
}

/** Makes a run one round of work on an open pull request. With nothing to mend, it only renews the proof. */
export interface Round {
  /** The run that opened it. */
  of: string;
  pullRequest: number;
  /** It has no tasks, and carries the risk and the kind of the change. */
  plan: Plan;
  remarks: string[];
  /** By name. */
  checks: string[];
  conflicts: boolean;
  /** The run's upstreams have merged, so its pins move, and it is tested against those commits. */
  repins?: boolean;
  proven: Proven;
  /** By the run and its earlier rounds. */
  spentUsd: number;
}

export type Work = Pick<Round, 'remarks' | 'checks' | 'conflicts' | 'repins'>;

export function titleOf({ remarks, checks, conflicts, repins }: Work): string {
  const parts = [
    repins && 'pin the merged upstreams',
    remarks.length > 0 && `answer ${plural(remarks.length, 'remark')}`,
    checks.length > 0 && `mend ${someOf(checks, 2)}`,
    conflicts && 'merge the base in',
  ];
  return oneLine(parts.filter(Boolean).join(', ') || 'prove the new head', 100).replace(/^./, (first) =>
    first.toUpperCase(),
  );
}

export const answersSchema = z.object({
  summary: z.string().describe('What you found and what you changed, in a few sentences.'),
  replies: z
    .array(z.object({ remark: z.number(), reply: z.string() }))
    .describe('One for each numbered remark. Empty if there is none.'),
});
export type Answers = z.infer<typeof answersSchema>;

/** Kept in the workflow's memo. `status --json` prints it as it is. */
export interface FollowUpStatus {
  run: string;
  title: string;
  repo: string;
  state: 'watching' | 'working' | 'merged' | 'closed' | 'stopped';
  /** What it cannot go on without a person for, and since when. */
  problem: { reason: string; since: string } | null;
  /** The ids of its rounds' runs, oldest first. */
  rounds: string[];
  rounds_left: number;
  /** With the run's own. */
  cost_usd: number;
  budget_usd: number;
}

export interface FailedCheck {
  id: string;
  name: string;
  /** How the same check stands on the base. */
  onBase?: Check['state'];
}

/** What one look at a pull request showed. It holds no text, since it enters the history. */
export interface Sighting extends Pick<
  PullRequest,
  'state' | 'draft' | 'base' | 'headCommit' | 'conflicts' | 'revision'
> {
  /** The ids of remarks that wait for an answer. */
  requests: string[];
  approved: boolean;
  opposed: boolean;
  failed: FailedCheck[];
  pending: number;
  passed: number;
}

/** What has been done about one head commit. */
export interface HeadMemory {
  commit: string;
  since: number;
  /** By name: the run that failed, and when another was asked for. */
  reruns: Record<string, { id: string; at: number }>;
  /** Checks that have had their round, or their report. */
  checks: string[];
  conflicts: boolean;
}

export interface FollowUpInput {
  run: RunInput;
  host: string | null;
  pullRequest: number;
  plan: Plan;
  status: FollowUpStatus;
  proven: Proven;
  /** The rest is its memory, which it carries into each new history. */
  answered: string[];
  head?: HeadMemory;
  last?: Sighting;
  /** A round that failed, which `resume` has done again. */
  failed?: { round: string; work: Work };
  /** A head whose description says that it has no proof yet. */
  unproven?: string;
  /** Its upstreams have merged, and no round has been started for that yet. */
  mustRepin?: boolean;
  activeAt: number;
  readAt: number;
}

const MINUTE = 60_000;
/** For a check that has failed to wait for the others and for the base's, or for its second run to show. */
const CHECK_PATIENCE_MS = 15 * MINUTE;

/** A forge works out anew whether there are conflicts each time the base moves, which is no news. */
export function gistOf({
  headCommit,
  revision,
  conflicts,
  requests,
  approved,
  failed,
  pending,
  passed,
}: Sighting): string {
  return JSON.stringify([
    headCommit,
    revision,
    conflicts === true,
    requests,
    approved,
    failed,
    pending,
    passed,
  ]);
}

export function waitAfter(quietMs: number): number {
  return Math.min(Math.max(quietMs / 4, 10_000), 10 * MINUTE);
}

/** Otherwise a look is one request, unless that shows a change. Checks can change without a sign. */
export function needsFullLook(
  { last, activeAt, readAt }: Pick<FollowUpInput, 'last' | 'activeAt' | 'readAt'>,
  now: number,
): boolean {
  const quiet = now - activeAt;
  return (
    !last || quiet < 30 * MINUTE || (last.pending > 0 && quiet < 360 * MINUTE) || now - readAt >= 180 * MINUTE
  );
}

/** Sorts the failed checks by what is to be done with them now. */
export function triage(
  { failed, pending }: Sighting,
  head: HeadMemory,
  now: number,
): Record<'report' | 'rerun' | 'mend', FailedCheck[]> {
  const open = failed.filter(({ name }) => !head.checks.includes(name));
  const own = open.filter(({ onBase }) => onBase !== 'failed');
  const rerunOf = ({ name }: FailedCheck): HeadMemory['reruns'][string] | undefined =>
    Object.hasOwn(head.reruns, name) ? head.reruns[name] : undefined;
  // One round for all failures is cheaper than one for each, and some forges run nothing again before all has ended.
  const isSettled = pending === 0 && !own.some(({ onBase }) => onBase === 'pending');
  const ready = isSettled || now - head.since > CHECK_PATIENCE_MS ? own : [];
  const isAwaited = (check: FailedCheck): boolean => {
    const rerun = rerunOf(check);
    return !rerun || (rerun.id === check.id && now - rerun.at < CHECK_PATIENCE_MS);
  };
  return {
    report: open.filter(({ onBase }) => onBase === 'failed'),
    rerun: ready.filter((check) => !rerunOf(check)),
    mend: ready.some(isAwaited) ? [] : ready,
  };
}

/** A repo with no checks at all is never green. */
export function mayMerge(rule: 'never' | 'approved' | 'green', seen: Sighting, proven: Proven): boolean {
  const isSound =
    proven.green &&
    proven.commit === seen.headCommit &&
    !seen.draft &&
    seen.conflicts === false &&
    !seen.opposed;
  const isQuiet = seen.requests.length + seen.failed.length + seen.pending === 0;
  return (
    isSound && isQuiet && ((rule === 'approved' && seen.approved) || (rule === 'green' && seen.passed > 0))
  );
}
