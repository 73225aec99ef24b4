import { closeSync, constants, fstatSync, lstatSync, openSync, readSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../domain/errors.ts';
import { decodeText, tooLarge } from './text-file.ts';

/** Undefined if nothing is there. */
function statWithoutLinks(folder: string, path: string): Stats | undefined {
  let stats: Stats | undefined;
  let reached = folder;
  for (const part of path.split('/')) {
    if (stats && !stats.isDirectory()) return undefined;
    reached = join(reached, part);
    stats = lstatSync(reached, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (stats.isSymbolicLink())
      throw new InputError(`${reached} is a link, which Daedalus does not follow. Put the real thing there.`);
  }
  return stats;
}

/**
 * Text from a folder that an agent can write to. It follows no link below `folder`, waits on no pipe, and reads
 * no more than `maxBytes`. Undefined if there is no such file.
 */
export function readUntrustedFile(folder: string, path: string, maxBytes: number): string | undefined {
  const file = join(folder, path);
  const before = statWithoutLinks(folder, path);
  if (!before) return undefined;
  if (!before.isFile()) throw new InputError(`${file} is not a plain file. Replace it with one.`);
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { ino, dev, size } = fstatSync(descriptor);
    if (ino !== before.ino || dev !== before.dev)
      throw new InputError(`${file} was replaced while it was read. Try again.`);
    if (size > maxBytes) throw tooLarge(file, maxBytes);
    const bytes = Buffer.alloc(size);
    return decodeText(file, bytes.subarray(0, readSync(descriptor, bytes)));
  } finally {
    closeSync(descriptor);
  }
}
