import { describeProposal, Planbook } from '../../client/memory-plan.ts';
import { InputError } from '../../domain/errors.ts';
import { oneLine, someOf } from '../../domain/text.ts';
import type { Proposal } from '../../memory/pending.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, say, table } from '../terminal.ts';

type PendingCall = Call<{ workstream?: string; all?: boolean }>;

function listing(proposals: Proposal[]): string {
  return table(
    proposals.map((proposal) => {
      const { id, source, confidence, basis, reason, commits = [] } = proposal;
      const hashes = someOf(
        commits.map((commit) => commit.slice(0, 10)),
        8,
      );
      const origin = [source, confidence, basis, hashes, reason].filter(Boolean).join('; ');
      return [id, `${describeProposal(proposal)}${origin && `\n(${oneLine(origin, 1000)})`}`];
    }),
  );
}

export function list({ options }: PendingCall): void {
  const proposals = new Planbook(currentProject(options), options.workstream).pending();
  print(options.json, { proposals }, () => listing(proposals) || 'Nothing is pending.');
}

async function decide(verdict: 'apply' | 'drop', { args, options }: PendingCall): Promise<number> {
  if (args.length > 0 === Boolean(options.all))
    throw new InputError(`Name the proposals to ${verdict}, such as P1, or else give --all.`);
  const result = await new Planbook(currentProject(options), options.workstream).decide(
    verdict,
    options.all ? 'all' : (args as string[]),
  );
  const verb = verdict === 'apply' ? 'Applied' : 'Dropped';
  const lines = result.decided.map((proposal) => `${verb} ${proposal.id}: ${describeProposal(proposal)}`);
  print(options.json, result, () => lines.join('\n') || 'Nothing has changed.');
  for (const { id, problem } of result.failed) say(`${id} is still pending. ${problem}`);
  return result.failed.length > 0 ? 2 : 0;
}

export function apply(call: PendingCall): Promise<number> {
  return decide('apply', call);
}

export function drop(call: PendingCall): Promise<number> {
  return decide('drop', call);
}

export async function importFile({ args: [file], options }: PendingCall): Promise<void> {
  const { importReconstruction } = await import('../../client/reconstruct.ts');
  const imported = await importReconstruction(file!, { ...options, cwd: process.cwd() });
  const leftOut = imported.left_out.map(({ entry, why }) => `Left out ${entry}. ${oneLine(why, 300)}`);
  print(options.json, imported, () =>
    [listing(imported.added) || 'Nothing in it is new.', ...leftOut].join('\n'),
  );
}
