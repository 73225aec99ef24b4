import type { ForemanErrands } from '../activities/foreman-activities.ts';
import type { FollowUpInput } from '../domain/follow-up.ts';
import { nearHost } from './activities.ts';

/**
 * Looks at the upstreams that a pull request was built on before their merge. Its pins move once, after the last,
 * since a lockfile must agree with all of them. Returns what only a person can mend.
 */
export async function followUpstreams(state: FollowUpInput): Promise<string | undefined> {
  const { id, options } = state.run;
  const waiting = options?.upstreams?.filter(({ unmerged }) => unmerged) ?? [];
  if (waiting.length === 0) return undefined;
  const look = (some: typeof waiting, known: boolean): ReturnType<ForemanErrands['lookAtProjects']> =>
    nearHost(state.host, 'Look at the upstreams', (errands: ForemanErrands) =>
      errands.lookAtProjects(
        id,
        some.map(({ repo, base, before, commit, unmerged }) => ({
          ...{ repo, base, known: known ? before : undefined },
          offer: { ...unmerged!, commit },
        })),
      ),
    );
  // The last in order is the last to merge, so one look is mostly enough.
  const [last] = await look(waiting.slice(-1), true);
  const [some, seen] =
    last!.landing === 'merged' ? [waiting, await look(waiting, false)] : [waiting.slice(-1), [last!]];
  for (const [at, { landing, problem }] of seen.entries()) {
    const { name, unmerged } = some[at]!;
    if (problem?.lasting) return `Its upstream ${name} cannot be followed. ${problem.reason}`;
    if (landing === 'closed')
      return `It builds on ${unmerged!.pull ?? `the branch ${unmerged!.branch} of ${name}`}, which was closed and not merged. Reopen that, or close this one.`;
  }
  if (seen.some(({ landing }) => landing !== 'merged')) return undefined;
  for (const [at, upstream] of waiting.entries())
    Object.assign(upstream, { replaces: upstream.commit, commit: seen[at]!.sight!.tip, unmerged: undefined });
  state.mustRepin = true;
  return undefined;
}
