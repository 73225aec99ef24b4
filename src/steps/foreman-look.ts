import { InputError } from '../domain/errors.ts';
import type { Sight } from '../domain/foreman.ts';
import { parsePullRequestUrl } from '../domain/pull-request.ts';
import type { RepoRef } from '../domain/run-input.ts';
import type { Landing, Offer } from '../domain/upstream.ts';
import { Snapshot } from '../git/snapshot.ts';
import type { Host } from './host.ts';
import { openRemote } from './open-remote.ts';
import { standingAt } from './project-standing.ts';

export interface Target {
  repo: RepoRef;
  /** Left out: the remote's default branch. */
  base?: string;
  /** Nothing is fetched while the base stands here. */
  known?: string;
  offer?: Offer & { commit: string };
}

export interface Seen {
  /** Left out: the base has not moved. `parent` is the commit before its tip. */
  sight?: Sight & { parent?: string };
  landing?: Landing;
}

/** One project's base, and what has become of the work that was offered to it. */
export async function lookAtProject(
  host: Host,
  id: string,
  target: Target,
  signal: AbortSignal,
): Promise<Seen> {
  const { repo, known, offer } = target;
  const mirror = host.mirrors.of(repo.url);
  const inTurn = <T>(work: () => Promise<T>): Promise<T> => host.mirrors.inTurn(repo.url, work);
  const [{ forge, remote }] = await Promise.all([
    openRemote(host, { id, repo }, signal),
    inTurn(() => mirror.ensureCreated()),
  ]);
  // Before the base is read, so that a merge is never seen without its commit.
  const pull = offer?.pull ? await forge.pulls.get(parsePullRequestUrl(offer.pull)!.number) : undefined;
  const { defaultBranch, tips } = await remote.survey(
    [target.base, offer?.branch].filter((name) => name !== undefined),
  );
  const base = target.base ?? defaultBranch;
  if (!base || !tips.has(base))
    throw new InputError(`${repo.url} has no branch ${base ?? 'yet'}. Check its entry.`);
  const isBranch = offer && !pull;
  if (tips.get(base) === known && !isBranch) return { landing: pull?.state };

  const tip = await inTurn(() => remote.fetch(base, tips.get(base)));
  const landingOf = async ({ branch, commit }: Offer & { commit: string }): Promise<Landing> => {
    const head = tips.has(branch) ? await inTurn(() => remote.fetch(branch, tips.get(branch))) : commit;
    // With no forge to ask, a branch is merged when it would add nothing, which also holds after a squash.
    const isKnown = await mirror.isAncestor(head, head);
    if (isKnown && (await mirror.merge(tip, head)).tree === (await mirror.treeId(tip))) return 'merged';
    return tips.has(branch) ? 'open' : 'closed';
  };
  const landing = isBranch ? await landingOf(offer) : pull?.state;
  if (tip === known) return { landing };
  const [standing, parent] = await Promise.all([
    Snapshot.of(mirror, tip).then(standingAt),
    mirror.git(['rev-parse', '--quiet', '--verify', `${tip}^`], { accept: [1] }),
  ]);
  return { landing, sight: { base, tip, standing, parent: parent || undefined } };
}
