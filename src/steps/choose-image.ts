import { spawn } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, posix } from 'node:path';
import type { Readable } from 'node:stream';
import { pack } from 'tar-fs';
import { InputError } from '../domain/errors.ts';
import { SEALED_ENV } from '../git/git.ts';
import type { Mirror } from '../git/mirror.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { packagePath } from '../package-root.ts';
import type { Project } from '../proof/toolchain.ts';
import type { ImageChoice } from '../sandbox/backend.ts';
import { digest } from '../util/digest.ts';

/** It is built alone: its folder could be the user's home. */
export function hostDockerfile(file: string): Extract<ImageChoice, { kind: 'dockerfile' }> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new InputError(`${file} is not a file. Check \`image\` in the repo’s entry.`);
  const context = (): Readable =>
    pack(dirname(file), { entries: [basename(file)], dereference: true }) as unknown as Readable;
  return {
    kind: 'dockerfile',
    dockerfile: basename(file),
    inputs: digest(readFileSync(file, 'utf8')),
    context,
  };
}

/** It is built from the base commit, with the repo's root as its context. */
async function repoDockerfile(
  path: string,
  mirror: Mirror,
  commit: string,
  files: Snapshot,
): Promise<ImageChoice> {
  const text = await files.read(path);
  if (text === undefined)
    throw new InputError(`The base commit has no ${path}. Check \`image\` in the repo’s entry.`);
  // A base image's ONBUILD can copy files unseen, so two repos never share an image.
  const copies = /^[ \t]*(ONBUILD\s+)?(COPY|ADD)\b/im.test(text.replace(/[\\`][ \t]*\r?\n/g, ''));
  const inputs = digest(mirror.dir, text, copies && (await mirror.treeId(commit)));
  // A bare clone has no worktree, so no `export-ignore` leaves a file out.
  const context = (): Readable =>
    spawn('git', [`--git-dir=${mirror.dir}`, 'archive', '--worktree-attributes', commit], {
      env: SEALED_ENV,
      stdio: ['ignore', 'pipe', 'ignore'],
    }).stdout;
  return { kind: 'dockerfile', dockerfile: path, inputs, context };
}

/** The image that the repo's entry names, or the one for its toolchain. */
export async function chooseImage(
  named: string | undefined,
  project: Project,
  mirror: Mirror,
  commit: string,
  files: Snapshot,
): Promise<ImageChoice> {
  if (!named) {
    const { image } = project;
    return image.kind === 'shipped' ? hostDockerfile(packagePath(`images/${basename(image.file)}`)) : image;
  }
  if (isAbsolute(named)) return hostDockerfile(named);
  return named.startsWith('./')
    ? repoDockerfile(posix.normalize(named), mirror, commit, files)
    : { kind: 'named', name: named };
}
