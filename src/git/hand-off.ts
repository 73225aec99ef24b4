import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { FinalError } from '../domain/errors.ts';
import { GitError } from './git.ts';
import type { Mirror } from './mirror.ts';

export const MAX_BUNDLE_BYTES = 256 * 1024 * 1024;
/** A small bundle can hold a huge file, and the worker reads each changed file whole. */
const MAX_UNPACKED_BYTES = 500 * 1024 * 1024;
const MAX_HEADER_BYTES = 4096;
const TOO_LARGE = `The step’s changes exceed ${MAX_BUNDLE_BYTES >> 20} MB, or ${MAX_UNPACKED_BYTES >> 20} MB unpacked. Have the repo ignore what is generated, and run again.`;

const BUNDLE_THE_INDEX = `tree=$(git write-tree)
[ "$tree" != "$(git rev-parse "$1^{tree}")" ] || exit 0
git -c core.hooksPath=/dev/null update-ref refs/handoff "$(git commit-tree --no-gpg-sign -p "$1" -m handoff "$tree")"
exec git bundle create -q - refs/handoff "^$1"`;

/**
 * Runs in the sandbox, with the commit that the step began at as `$1`. It prints a bundle of the working
 * tree as it stands, committed or not, or nothing if that is unchanged. Git would take a repository that
 * the agent made or cloned as a bare pointer, and lose its files, so any but a submodule becomes a plain folder.
 */
export const BUNDLE_SCRIPT = `set -e
rm -f .git/index.lock
list() { git -c core.quotePath=false "$@"; }
submodules=$(git config -f .gitmodules --get-regexp '[.]path$' | cut -d ' ' -f 2-)
list diff-index --cached --diff-filter=A "$1" | grep '^:000000 160000' | cut -f 2- | while IFS= read -r path; do
  printf '%s\\n' "$submodules" | grep -qxF -- "$path" || git update-index --force-remove -- "$path"
done
while nested=$(list ls-files -o --exclude-standard | grep '/$'); do
  printf '%s\\n' "$nested" | while IFS= read -r path; do rm -r -f -- "./$path.git"; done
done
git add -A
${BUNDLE_THE_INDEX}`;

/** The same for only the files that follow `$1`. It leaves the workspace as it is. */
export const BUNDLE_SOME_SCRIPT = `set -e
export GIT_INDEX_FILE="$(mktemp -d)/index"
git read-tree "$1"
(shift; for path; do [ ! -f "$path" ] || git add -f -- "$path"; done)
${BUNDLE_THE_INDEX}`;

/**
 * `git fetch` checks a bundle's objects only from 2.46 on, so its pack goes straight to a command that always
 * does. That happens in a folder apart, since git leaves a pack that it refused lying where it was written.
 */
async function admit(mirror: Mirror, pack: AsyncIterable<Buffer>, tip: string): Promise<void> {
  const incoming = await mkdtemp(join(mirror.dir, 'incoming-'));
  try {
    await Promise.all(['info', 'pack'].map((name) => mkdir(join(incoming, name))));
    await writeFile(join(incoming, 'info/alternates'), '../objects\n');
    const env = { GIT_OBJECT_DIRECTORY: incoming };
    await mirror.git(['index-pack', '--stdin', '--fix-thin', '--strict'], { input: pack, env });
    await rm(join(incoming, 'info/alternates'));
    const listing = await mirror.git(['cat-file', '--batch-all-objects', '--batch-check'], { env });
    if (!listing.includes(`${tip} commit `)) throw new GitError('The bundle lacks its own commit.');
    const bytes = listing.split('\n').reduce((sum, row) => sum + Number(row.split(' ')[2]), 0);
    if (bytes > MAX_UNPACKED_BYTES) throw new FinalError(TOO_LARGE);
    // Git takes a pack to be complete once its index is there, so `.idx` goes last.
    for (const name of (await readdir(join(incoming, 'pack'))).sort().reverse()) {
      await rename(join(incoming, 'pack', name), join(mirror.dir, 'objects/pack', name));
    }
  } finally {
    await rm(incoming, { recursive: true, force: true });
  }
}

/** Takes a sandbox's bundle into the mirror, and returns its tip. */
export async function receiveBundle(
  mirror: Mirror,
  bundle: AsyncIterable<Buffer>,
): Promise<string | undefined> {
  const chunks = bundle[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (!start.includes('\n\n') && start.length < MAX_HEADER_BYTES) {
    const next = await chunks.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  if (start.length === 0) return undefined;
  const packStart = start.indexOf('\n\n') + 2;
  const tip = /^([0-9a-f]{40}) refs\/handoff$/m.exec(start.toString('latin1', 0, packStart))?.[1];
  if (!tip) throw new FinalError('The sandbox sent something other than a git bundle.');

  async function* pack(): AsyncGenerator<Buffer> {
    yield start.subarray(packStart);
    let size = start.length;
    for await (const chunk of { [Symbol.asyncIterator]: () => chunks }) {
      if ((size += chunk.length) > MAX_BUNDLE_BYTES) throw new FinalError(TOO_LARGE);
      yield chunk;
    }
  }
  try {
    await admit(mirror, pack(), tip);
  } catch (error) {
    if (!(error instanceof GitError) || /No space left/.test(error.message)) throw error;
    throw new FinalError(`Git refused the step’s changes: ${error.message}\nResume to try the step again.`);
  }
  return tip;
}
