import { InputError } from '../../domain/errors.ts';
import { type Claim, claimsOf, judgementOf, type Reconstruction } from '../../domain/reconstruction.ts';
import { digest } from '../../util/digest.ts';
import { foldStatus } from '../fields.ts';
import { findPhase, type Gameplan } from '../gameplan.ts';
import { type Change, type Proposal, propose } from '../pending.ts';
import { filesOf, type Project } from '../project.ts';
import { readWorkstream } from '../workstreams.ts';
import { type Checked, checkProposal, readProposal } from './check.ts';

export interface Imported {
  workstream: string;
  /** The pending entries that are new. */
  added: Proposal[];
  /** What became no entry, and why. */
  left_out: { entry: string; why: string }[];
  conflicts: Reconstruction['conflicts'];
  uncited: Checked['uncited'];
}

function changeOf(claim: Claim, status: string, reason: string): Change {
  const { kind, id, title, text, commits, confidence, basis } = claim;
  const key = `reconstruction:${digest(claim.label, status, commits.map((sha) => sha.slice(0, 7)).sort())}`;
  const common = { status, key, source: 'reconstruction', commits, confidence, basis, reason };
  if (kind === 'update') return { kind: 'task-status', task: id, resolution: text, ...common };
  if (kind === 'phase') return { kind: 'new-phase', phase: id, title, notes: text, ...common };
  if (kind === 'task')
    return { kind: 'new-task', task: id, phase: claim.phase, title, resolution: text, ...common };
  return { kind: 'roadmap-status', item: id, ...common, reason: [text, reason].filter(Boolean).join(' ') };
}

/** Nothing becomes done that the critic doubts, and what it refutes is left out. */
export function changesOf(
  proposal: Reconstruction,
  plan: Gameplan,
): { changes: Change[]; left_out: Imported['left_out'] } {
  const { critique } = proposal;
  const claims = claimsOf(proposal).map((claim) => ({
    claim,
    judged: critique && judgementOf(critique, claim),
  }));
  const [changes, left_out]: [Change[], Imported['left_out']] = [[], []];
  for (const { claim, judged } of claims) {
    const { kind, id, label, cheapest_check } = claim;
    if (kind === 'phase' && findPhase(plan, id)) continue;
    const status = foldStatus(claim.status);
    const doubt =
      judged && judged.verdict !== 'holds' ? `Momus finds it ${judged.verdict}: ${judged.evidence}` : '';
    const isOpenQuestion = ['needs_confirmation', 'unknown'].includes(status);
    const reason = [
      isOpenQuestion && 'How it ended is not shown.',
      cheapest_check && `To confirm: ${cheapest_check}`,
      doubt,
    ]
      .filter(Boolean)
      .join(' ');
    const holdsTasks =
      kind === 'phase' &&
      claims.some((other) => other.claim.phase === id && other.judged?.verdict !== 'refuted');
    const isUnsettled = isOpenQuestion || (status === 'done' && doubt !== '');
    if (
      (judged?.verdict === 'refuted' && !holdsTasks) ||
      (kind === 'roadmap' && isUnsettled) ||
      (kind === 'update' && status === 'unknown')
    )
      left_out.push({ entry: label, why: reason });
    else changes.push(changeOf(claim, isUnsettled ? 'in_progress' : status, reason));
  }
  return { changes, left_out };
}

/** Turns a proposal that passes its check into pending entries. Safe to repeat. */
export async function importProposal(project: Project, file: string, flag?: string): Promise<Imported> {
  const proposal = readProposal(file);
  const { ok, errors, workstream, uncited } = await checkProposal(project, proposal, flag);
  if (!ok) {
    const lines = errors.slice(0, 20).map((error) => `  - ${error}`);
    throw new InputError(
      [
        `${file} fails its check, so nothing was imported:`,
        ...lines,
        'Mend it until `daedalus reconstruct check` passes.',
      ].join('\n'),
    );
  }
  const { changes, left_out } = changesOf(proposal, readWorkstream(filesOf(project), workstream).plan);
  const added = await propose(project, workstream, changes);
  return { workstream, added, left_out, conflicts: proposal.conflicts, uncited };
}
