import type { Proof } from './proof.ts';
import { describeFinding, type Review } from './review.ts';
import type { Role } from './roles.ts';
import { duration, oneLine, plural, usd } from './text.ts';
import type { UpstreamUse } from './upstream.ts';

export interface ProofFacts {
  proof: Proof;
  baseCommit: string;
  /** False for refactors, docs and the like. */
  needsProof: boolean;
  /** The ticket's acceptance criteria. */
  criteria: string[];
  /** The planner's, which count where the ticket has none. */
  derivedCriteria?: string[];
  issueUrl?: string;
  reviews: { role: Role; review: Review }[];
  /** What a person decided along the way. */
  accepted: string[];
  costUsd: number;
  elapsedMs: number;
  run: string;
  /** The round only moved pins. */
  repins?: boolean;
}

const SHOWN = 25;

/** Tests and models wrote what is quoted here, and none of it may act as Markdown. */
function text(value: string, limit = 300): string {
  return oneLine(value, limit).replace(/[\\`*_[\]<>|~&$]/g, '\\$&');
}

function code(value: string): string {
  const line = oneLine(value, 200);
  const ticks = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

function bounded(items: string[]): string[] {
  return items.length > SHOWN
    ? [...items.slice(0, SHOWN), `and ${items.length - SHOWN} more, in the run’s record`]
    : items;
}

function named(label: string, names: string[]): string[] {
  return names.length > 0 ? [`- **${label}:** ${bounded(names.map(code)).join(', ')}`] : [];
}

function withoutTheChange({ proof, needsProof }: ProofFacts): string {
  if (!needsProof) return 'not applicable, since this change is not meant to alter behaviour.';
  const { outcome, tests } = proof.withoutChange;
  const examples =
    tests.length > 0
      ? ` (${tests.slice(0, 3).map(code).join(', ')}${tests.length > 3 ? `, ${tests.length} in all` : ''})`
      : '';
  return {
    assertion: `fails by assertion${examples}. The tests fail without the change and pass with it.`,
    build: 'fails to build. The tests cannot load without the change, and pass with it.',
    inseparable: 'cannot be separated, since the tests are inline with the source, or run only with it.',
    passes: '**unproven.** The tests pass with the change and without it.',
    unfinished: '**unproven.** The tests did not finish without the change.',
    no_tests: '**unproven.** No test was added or changed.',
  }[outcome];
}

function testLines(facts: ProofFacts): string[] {
  const { proof, baseCommit } = facts;
  if (proof.result === 'none') {
    const command = code(proof.command ?? '');
    const ran = proof.inconclusive
      ? `${command} fails as it does on the base`
      : `no test of ${command} passes`;
    const why = proof.command ? `${ran} (${proof.candidate})` : 'this repo has no test command';
    return [
      `- **Nothing is proven,** so this is a draft: ${why} at ${proof.commit}.`,
      ...named('Failing on the base too', proof.knownFailures),
    ];
  }
  return [
    `- **Tests:** Daedalus ran ${code(proof.command ?? '')} on ${proof.commit}: ${proof.candidate}.`,
    ...named('Failing now, and not on the base', proof.newFailures),
    `- **Baseline:** ${proof.baseline} on ${baseCommit.slice(0, 12)}.`,
    `- **Without the change:** ${withoutTheChange(facts)}`,
    ...named('Failing on the base too', proof.knownFailures),
    ...named('Flaky (failed once, then passed)', proof.flaky),
  ];
}

function useOf({ pinned, floating, stale, direct }: UpstreamUse): string {
  const files = (paths: string[]): string => bounded(paths.map(code)).join(', ');
  if (stale.length > 0)
    return `**Not tested against it:** another commit, branch or version is named in ${files(stale)}`;
  if (pinned.length > 0) return `It is pinned in ${files(pinned)}`;
  if (!direct && floating.length === 0) return 'It comes only through other dependencies';
  return floating.length > 0
    ? `It is named by its branch or its folder in ${files(floating)}, and both stood at that commit`
    : '**No manifest names it**, so the tests used it only if they read that folder';
}

function upstreamLines({ upstreams = [] }: Proof): string[] {
  const first = upstreams.flatMap(({ name, unmerged }) => {
    const url = unmerged?.pull?.replace(/[<>\s]/g, encodeURIComponent);
    return unmerged ? [url ? `<${url}>` : `the branch ${code(unmerged.branch)} of ${code(name)}`] : [];
  });
  const lines = upstreams.map((use) => {
    const state = use.unmerged ? 'not merged yet' : 'merged';
    return `- **Upstream** ${code(use.name)} was mounted read-only at ${use.commit} (${state}). ${useOf(use)}.`;
  });
  return [
    ...(first.length > 0
      ? [`- **Merge order:** first ${bounded(first).join(', then ')}, and then this one.`]
      : []),
    ...lines.slice(-SHOWN),
  ];
}

function editLines({ removed, skipped, changed, edits }: Proof): string[] {
  const lines = [
    ...named('Tests removed', removed),
    ...named('Tests skipped', skipped),
    ...named('Tests changed', changed),
    ...named('Test files removed', edits.removedFiles),
    ...named('Test files edited', edits.changedFiles),
    ...named('Test scripts or configuration edited', edits.harness),
  ];
  return lines.length > 0
    ? lines
    : ['- **Existing tests:** none removed, skipped or changed, and their configuration is untouched.'];
}

function derivedOf({ criteria, derivedCriteria = [] }: ProofFacts): string[] {
  return criteria.length > 0 ? [] : derivedCriteria;
}

function derivedLines(facts: ProofFacts): string[] {
  const lines = derivedOf(facts).map((criterion) => `- Derived: ${text(criterion, 500)}`);
  return lines.length > 0
    ? [
        '**Derived criteria.** The request lists none, so the planner wrote these. Check that they are what was meant.\n',
        ...lines,
        '',
      ]
    : [];
}

function reviewLines(facts: ProofFacts): string[] {
  const { reviews } = facts;
  const asked = [...facts.criteria, ...derivedOf(facts)];
  if (reviews.length === 0 && facts.repins)
    return ['**Review:** Daedalus only moved the pins in this round, and no model has reviewed that.'];
  if (reviews.length === 0)
    return ['**Review:** someone else pushed this commit, and no model has reviewed it.'];
  const criteria = reviews.find(({ role }) => role === 'reviewer')?.review.criteria ?? [];
  // A reviewer may reword a criterion, so only a short list shows that some were left out.
  const unjudged = asked.filter(
    (each) => criteria.length < asked.length && !criteria.some(({ criterion }) => criterion.includes(each)),
  );
  const findings = reviews.flatMap(({ role, review }) =>
    review.findings.map((finding) => `${role}, ${describeFinding(finding)}`),
  );
  const verdicts = reviews.map(({ role, review }) => `${role}: ${review.verdict}`).join(', ');
  return [
    `**Review**, which is a model’s judgement and not proof (${text(verdicts)})\n`,
    ...criteria.map(
      ({ criterion, met, evidence }) =>
        `- ${met ? 'Met' : '**Not met**'}: ${text(criterion)} — ${text(evidence)}`,
    ),
    ...unjudged.map((criterion) => `- **No evidence given**: ${text(criterion)}`),
    ...bounded(findings).map((finding) => `- Finding: ${text(finding, 500)}`),
  ];
}

/** The end of every pull request. Code writes it, and no model. What matters most comes first, in case a host cuts it. */
export function proofSection(facts: ProofFacts): string {
  const { proof, accepted, costUsd, elapsedMs, run, issueUrl } = facts;
  return [
    '## Proof\n',
    ...(issueUrl ? [`- **Ticket:** <${issueUrl.replace(/[<>\s]/g, encodeURIComponent)}>`] : []),
    ...testLines(facts),
    ...upstreamLines(proof),
    ...accepted.map((decision) => `- **Accepted by a person:** ${text(decision, 600)}`),
    ...editLines(proof),
    `- **Cost and time:** ${usd(costUsd)} and ${duration(elapsedMs)}, in run ${code(run)}.\n`,
    ...derivedLines(facts),
    ...reviewLines(facts),
  ].join('\n');
}

export function describeProof({ result, candidate, weakening, newFailures }: Proof): string {
  if (weakening.length > 0) return `passes only by weakening the gate: ${weakening.join('; ')}`;
  if (result === 'none') return 'no test passes, so nothing is proven';
  const more = newFailures.length > 3 ? ` and ${plural(newFailures.length - 3, 'other')}` : '';
  return newFailures.length > 0 ? `${candidate} (${newFailures.slice(0, 3).join('; ')}${more})` : candidate;
}
