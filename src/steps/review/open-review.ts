import { InputError } from '../../domain/errors.ts';
import type { RunInput } from '../../domain/run-input.ts';
import { NO_MODEL_KEY } from '../../domain/secrets.ts';
import type { PullRequest } from '../../domain/pull-request.ts';
import { allOrNothing } from '../../util/all-or-nothing.ts';
import type { Host } from '../host.ts';
import { openRemote } from '../open-remote.ts';
import { readerEnvironment, readerSite } from '../reader-site.ts';
import type { Site } from '../site.ts';
import { type Posted, readPosted } from './posting.ts';
import { baseOf } from './pull-diff.ts';

export interface Opened {
  site: Site;
  pull: PullRequest;
  forkPoint: string;
  posted: Posted;
}

/** Fetches a pull request, and makes a site whose agent files and conventions are those of its base. */
export async function openReview(host: Host, input: RunInput, signal: AbortSignal): Promise<Opened> {
  const { id, repo, options } = input;
  if (!host.secrets(id).model) throw new InputError(NO_MODEL_KEY);
  const { number } = options!.review!;
  const mirror = host.mirrors.of(repo.url);
  const { forge, remote } = await openRemote(host, input, signal);

  const fetch = async (): Promise<{ pull: PullRequest; commit: string; forkPoint: string }> => {
    const pull = await forge.pulls.get(number);
    const tip = await host.mirrors.inTurn(repo.url, async () => {
      await mirror.ensureCreated();
      return remote.fetchPull(pull, `refs/daedalus/${id}/pull`);
    });
    return { pull, ...(await baseOf(mirror, pull, tip)) };
  };
  const [{ pull, commit, forkPoint }, posted, environment] = await allOrNothing([
    fetch(),
    forge.pulls.remarks(number).then((remarks) => readPosted(remarks, forge)),
    readerEnvironment(host, input),
  ]);
  const base = { branch: pull.base, commit };
  const site = await readerSite(host, { input, environment, base, start: pull.headCommit }, signal);
  return { site, pull, forkPoint, posted };
}
