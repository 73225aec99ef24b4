import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Config } from '../config/config.ts';
import type { RepoEntry } from '../config/repos.ts';
import { ensureDataDir } from '../config/state-files.ts';
import { InputError } from '../domain/errors.ts';
import { openForge } from '../forges/open-forge.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { Mirror } from '../git/mirror.ts';
import { Remote } from '../git/remote.ts';
import { Snapshot } from '../git/snapshot.ts';
import type { RepoFiles } from '../proof/toolchain.ts';
import { exclusively } from '../util/background.ts';
import { digest } from '../util/digest.ts';
import { resolveTarget, type Target } from './run-target.ts';

export interface BaseTip {
  mirror: Mirror;
  branch: string;
  commit: string;
}

/** Reads the commit that a run would start from now, with no worker. Only that tip is fetched, into a cache. */
export async function atBaseTip<T>(
  config: Config,
  { found, repo, secrets, settings }: Target,
  read: (tip: BaseTip) => Promise<T>,
): Promise<T> {
  if (!found) throw new InputError('No repo was named. Pass --repo, or run this inside a clone.');
  const { baseBranch } = settings('agent/any');
  const mirror = new Mirror(join(config.dataDir, 'cache/tips', `${digest(remoteKey(repo.url))}.git`));
  const { gitCredential } = await openForge(repo, secrets);
  const remote = new Remote(mirror, repo.url, gitCredential, config.variables);
  ensureDataDir(config);
  mkdirSync(dirname(mirror.dir), { recursive: true });
  return exclusively(mirror.dir, async () => {
    await mirror.ensureCreated();
    const { defaultBranch, tips } = await remote.survey(baseBranch ? [baseBranch] : []);
    const branch = baseBranch ?? defaultBranch;
    if (!branch || !tips.has(branch))
      throw new InputError(`${repo.url} has no branch ${branch ?? 'to start from'}. Check the base branch.`);
    return read({ mirror, branch, commit: await remote.fetch(branch, tips.get(branch), ['--depth=1']) });
  });
}

/** The files and the entry that a run on `repo` would get. */
export async function fetchBase(
  config: Config,
  repo: string,
): Promise<{ files: RepoFiles; entry?: RepoEntry }> {
  const target = await resolveTarget(config, { repo, cwd: process.cwd() }, '');
  return {
    entry: target.found?.entry,
    files: await atBaseTip(config, target, ({ mirror, commit }) => Snapshot.of(mirror, commit)),
  };
}
