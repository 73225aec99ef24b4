import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { FinalError } from '../domain/errors.ts';
import type { RunInput } from '../domain/run-input.ts';
import type { StepRequest } from '../domain/step.ts';
import { openForge } from '../forges/open-forge.ts';
import { SUBMODULE_EDITS_SCRIPT } from '../git/submodule-edits.ts';
import { SubmoduleRemote } from '../git/submodule-remote.ts';
import { type FetchCommit, fetchMovedSubmodules } from '../git/submodules.ts';
import type { Channel } from '../sandbox/channel.ts';
import { INSIDE } from '../sandbox/layout.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { digest } from '../util/digest.ts';
import type { Host } from './host.ts';
import type { Site } from './site.ts';

const MAX_PATCH_BYTES = 64 * 1024 * 1024;

export function submoduleFetcher(
  host: Host,
  { id, repo, options }: RunInput,
  signal?: AbortSignal,
): FetchCommit {
  return async (url, commit, byId) => {
    const { gitCredential } = await openForge(repo, host.secrets(id));
    const mirror = host.mirrors.of(repo.url);
    const remote = new SubmoduleRemote(mirror, repo.url, gitCredential, host.config.variables, signal);
    // An upstream's branch may be gone since its merge.
    const isUpstream =
      options?.upstreams?.some((each) => [each.commit, each.replaces].includes(commit)) ?? false;
    await host.mirrors.inTurn(repo.url, () => remote.fetch(url, commit, byId || isUpstream));
  };
}

/** Fails unless every submodule can be checked out where a step's commit pins it. */
export async function checkGitlinks(
  { host, mirror, context }: Site,
  commit: string,
  changed: string[],
): Promise<void> {
  const { input, submodules } = context;
  const paths = new Set(['.gitmodules', ...submodules.map(({ path }) => path)]);
  if (input.settings.submodules && changed.some((path) => paths.has(path)))
    await fetchMovedSubmodules(mirror, submodules, commit, submoduleFetcher(host, input));
}

/** Keeps what an agent did inside submodules as patches. Edits pause the run, once: a person lets them go. */
export async function saveSubmoduleEdits(
  site: Site,
  { step, role, commit }: StepRequest,
  sandbox: Sandbox,
  channel: Channel,
): Promise<void> {
  const paths = site.context.submodules.map(({ path }) => path);
  const save = async (kind: 'tracked' | 'untracked', what: string): Promise<string | undefined> => {
    const args = [kind, commit, INSIDE.objects, ...paths];
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of sandbox.script(channel, `submodules-${kind}`, SUBMODULE_EDITS_SCRIPT, args)) {
      if ((size += chunk.length) <= MAX_PATCH_BYTES) chunks.push(chunk);
    }
    if (size === 0) return undefined;
    const patch = Buffer.concat(chunks);
    const name = `${step}.${digest(patch.toString('latin1'))}.patch`;
    const file = site.logFile(name);
    const part = size > patch.length ? `The first ${MAX_PATCH_BYTES >> 20} MB` : 'They';
    const text = `The ${role} ${what} inside a submodule, which this repo’s commits cannot carry. ${part} are saved in ${file}`;
    const isNew = !existsSync(file);
    await writeFile(file, patch, { mode: 0o600 });
    site.emit({ type: 'note', text }, name);
    return isNew ? text : undefined;
  };
  const edited = await save('tracked', 'made edits');
  await save('untracked', 'left new files');
  if (edited)
    throw new FinalError(
      `${edited}\nResume to go on without them, with guidance if the agent should find another way.`,
    );
}
