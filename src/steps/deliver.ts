import { writeFile } from 'node:fs/promises';
import { FinalError } from '../domain/errors.ts';
import { proofSection } from '../domain/proof-section.ts';
import type { Proof } from '../domain/proof.ts';
import type { PullRequestText, Review } from '../domain/review.ts';
import { maskSecrets, maskSecretsIn } from '../proof/secret-scan.ts';
import { allOrNothing } from '../util/all-or-nothing.ts';
import { openRemote } from './open-remote.ts';
import type { Site } from './site.ts';

export interface DeliveryRequest {
  run: string;
  gate: string;
  reviews: string[];
  /** A round has none, and leaves the pull request's own text alone. */
  description?: string;
  needsProof: boolean;
  accepted: string[];
  derivedCriteria?: string[];
  startedAt: string;
  /** Whether new commits on the remote hold the push back. */
  mayCatchUp: boolean;
  /** What the run may have pushed, from this host or from one that it has left. */
  ownCommits: string[];
}

export interface Delivery {
  url: string | null;
  title: string;
  green: boolean;
}

async function describeChange(
  site: Site,
  request: DeliveryRequest,
  proof: Proof,
): Promise<{ title: string; body: string; footer: string }> {
  const { host, run } = site;
  const { input, base } = site.context;
  const reviews = request.reviews
    .map((step) => site.record(step, 'agent')!)
    .map(({ role, result }) => ({ role, review: result as Review }));
  const written = request.description
    ? (site.record(request.description, 'agent')!.result as PullRequestText)
    : { title: input.intent.title, body: '' };
  const quoted = await maskSecretsIn({
    reviews,
    accepted: request.accepted,
    criteria: input.intent.criteria,
    derivedCriteria: request.derivedCriteria ?? [],
  });
  const section = proofSection({
    ...quoted,
    proof,
    run,
    issueUrl: input.intent.issue?.url,
    needsProof: request.needsProof,
    repins: input.options?.round?.repins,
    baseCommit: base.commit,
    costUsd: host.ledger.spent(run) + (input.options?.round?.spentUsd ?? 0),
    elapsedMs: Date.now() - Date.parse(request.startedAt),
  });
  const [title = '', body = '', footer = ''] = await Promise.all(
    [written.title, written.body, section].map(maskSecrets),
  );
  // Where there is no forge, this file is all that there is of the pull request.
  await writeFile(site.logFile('pull-request.md'), `# ${title}\n\n${body}\n\n${footer}\n`);
  return { title, body, footer };
}

/** Pushes the commit that the gate tested, and opens its pull request. Safe to repeat. Undefined if it must catch up first. */
export async function deliver(
  site: Site,
  request: DeliveryRequest,
  signal: AbortSignal,
  holdsRun: () => Promise<boolean>,
): Promise<Delivery | undefined> {
  const { input, base, lease } = site.context;
  const { proof } = site.record(request.gate, 'gate')!;
  const { round, continues, stackedOn } = input.options ?? {};
  // What someone else pushed gets its proof, whatever that says.
  const pushes = !round || proof.commit !== lease;
  if (pushes && proof.result === 'red') throw new FinalError('The gate is red, so nothing is pushed.');

  const head = input.settings.agentBranch;
  const { forge, remote } = await openRemote(site.host, input, signal);
  const [{ title, body, footer }, { tips }] = await allOrNothing([
    describeChange(site, request, proof),
    remote.survey([base.branch, head]),
  ]);
  const tip = tips.get(head) ?? '';
  const isOwn = request.ownCommits.includes(tip);
  const hasMoved = (branch: string, from: string): boolean => (tips.get(branch) ?? from) !== from;
  // An open pull request is tested against its base by the forge, and gets a merge only for a conflict.
  const isBehind =
    (!round && hasMoved(base.branch, base.commit)) || (continues && !isOwn && hasMoved(head, lease));
  if (pushes && isBehind && request.mayCatchUp && tip !== proof.commit) return undefined;
  const pull = round && (await forge.pulls.get(round.pullRequest));
  if (pull && pull.state !== 'open')
    throw new FinalError(`The pull request is ${pull.state}, so nothing is pushed.`);
  if (!(await holdsRun())) throw new FinalError('The run was abandoned or moved, so nothing is pushed.');
  if (pushes) await remote.push(proof.commit, head, isOwn ? tip : lease);
  signal.throwIfAborted();
  const green = proof.result === 'green';
  if (pull) {
    await forge.pulls.replaceFooter(pull.number, footer);
    return { url: pull.url, title, green };
  }
  // The pull request below may have been merged meanwhile, and its branch deleted.
  const below = stackedOn ? await forge.pulls.get(stackedOn) : undefined;
  const draft = proof.result === 'none';
  const url = await forge.ensurePullRequest({
    head,
    base: below?.state === 'merged' ? below.base : base.branch,
    title,
    body,
    footer,
    draft,
    workItem: input.intent.workItem,
  });
  if (!url)
    site.emit(
      { type: 'note', text: `The description and the proof are in ${site.logFile('pull-request.md')}` },
      'description',
    );
  return { url, title, green };
}
