import type { Sighting } from '../domain/follow-up.ts';
import type { MergeMethod } from '../domain/pull-request.ts';
import type { RunInput } from '../domain/run-input.ts';
import type { Forge } from '../forges/forge.ts';
import { type EdictWork, holdOnPullRequest } from '../steps/edicts.ts';
import type { Host } from '../steps/host.ts';
import { openRemote } from '../steps/open-remote.ts';
import { type Look, lookAt } from '../steps/pull-request-watch.ts';
import { digest } from '../util/digest.ts';
import { attempting } from './attempt.ts';

/** A pull request, and the run whose keys reach it. */
export interface Followed extends Pick<RunInput, 'id' | 'repo'> {
  pullRequest: number;
}

export interface FollowUpActivities {
  lookAtPullRequest(followed: Followed, look: Omit<Look, 'pullRequest'>): Promise<Sighting>;
  /** Returns the ids of those that will run again. */
  ensureRerun(followed: Followed, checks: string[]): Promise<string[]>;
  /** Once for each `key`. */
  ensureCommented(followed: Followed, key: string, text: string): Promise<void>;
  ensureMarkedUnproven(followed: Followed, commit: string, round: string): Promise<void>;
  /** Why the edict holds its pull request back, if it does. */
  lookAtEdict(work: EdictWork): Promise<string | undefined>;
  ensureMerged(followed: Followed, commit: string, method: MergeMethod): Promise<boolean>;
  /** Gives it the base of the pull request `below`, once that is merged. Returns whether it is. */
  ensureUnstacked(followed: Followed, below: number): Promise<boolean>;
}

export function followUpActivities(host: Host): FollowUpActivities {
  const onForge = <T>(followed: Followed, work: (forge: Forge, number: number) => Promise<T>): Promise<T> =>
    attempting(host, followed.id, async ({ signal }) =>
      work((await openRemote(host, followed, signal)).forge, followed.pullRequest),
    );

  return {
    lookAtPullRequest: (followed, look) =>
      onForge(followed, (forge, pullRequest) => lookAt(forge, { ...look, pullRequest })),

    ensureRerun: (followed, ids) =>
      onForge(followed, async ({ pulls }, number) => {
        const pull = await pulls.get(number);
        const failed = (await pulls.checks(pull)).filter(({ state }) => state === 'failed');
        const started = [];
        for (const id of ids) {
          const check = failed.find((each) => each.id === id);
          // One that no longer shows as failed was started by an earlier attempt, or by a person.
          if (!check || (await pulls.rerun(pull, check))) started.push(id);
        }
        return started;
      }),

    ensureCommented: (followed, key, text) =>
      onForge(followed, ({ pulls }, number) =>
        pulls.ensureComment(number, { text, marker: `note-${digest(key)}` }),
      ),

    ensureMarkedUnproven: (followed, commit, round) =>
      onForge(followed, ({ pulls }, number) =>
        pulls.replaceFooter(
          number,
          `## Proof\n\n- **Nothing is proven yet** of ${commit}. It is tested when the round \`${round}\` has ended.`,
        ),
      ),

    lookAtEdict: (work) => attempting(host, work.id, ({ signal }) => holdOnPullRequest(host, work, signal)),

    ensureMerged: (followed, commit, method) =>
      onForge(followed, ({ pulls }, number) => pulls.merge(number, commit, method)),

    ensureUnstacked: (followed, below) =>
      onForge(followed, async ({ pulls }, number) => {
        const lower = await pulls.get(below);
        if (lower.state === 'merged' && (await pulls.get(number)).base === lower.head)
          await pulls.retarget(number, lower.base);
        return lower.state === 'merged';
      }),
  };
}
