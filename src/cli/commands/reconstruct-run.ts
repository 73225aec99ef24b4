import {
  getReconstruction,
  type ReconstructRequest,
  startReconstruction,
} from '../../client/reconstruct-run.ts';
import { oneLine, usd } from '../../domain/text.ts';
import { attendOrDetach, exitCodeOf } from '../attend.ts';
import type { Invocation } from '../context.ts';
import { formatOutcome } from '../format.ts';
import { print, say } from '../terminal.ts';
import { formatUncited, NO_GAP } from './reconstruct.ts';

type Options = Omit<ReconstructRequest, 'cwd'> & { budget?: number; detach?: boolean };

export default async function reconstructRun({ session, options }: Invocation<Options>): Promise<number> {
  const started = await startReconstruction(session, {
    ...options,
    budgetUsd: options.budget,
    cwd: process.cwd(),
  });
  if (!started) {
    print(options.json, { id: null, phase: 'no_change' }, () => NO_GAP);
    return 0;
  }
  const { id, input, attached, notes } = started;
  say(
    attached
      ? `This window is already being reconstructed as ${id}, so this attaches to it.`
      : `${id}: ${input.intent.title} of ${input.repo.url}, with a budget of ${usd(input.settings.budgetUsd)}.`,
  );
  notes.forEach(say);
  const status = await attendOrDetach(session, started, options);
  if (!status) return 0;
  const result = status.phase === 'done' ? await getReconstruction(session, status) : undefined;
  print(options.json, { ...status, ...result }, () =>
    [
      ...(result
        ? [
            `Proposal: ${result.proposal}`,
            `Momus: ${oneLine(result.critique, 1000)}`,
            ...result.left_out.map(({ entry, why }) => `Left out ${entry}. ${oneLine(why, 300)}`),
            ...result.conflicts.map(
              ({ about, sources }) => `Sources disagree (${sources.join(', ')}): ${oneLine(about, 300)}`,
            ),
            ...formatUncited(result.uncited),
          ]
        : []),
      formatOutcome(status),
    ].join('\n'),
  );
  return exitCodeOf(status);
}
