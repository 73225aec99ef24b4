import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isFolder } from '../config/paths.ts';
import { InputError } from '../domain/errors.ts';

/** The names of the folders in one, the hidden ones last. */
export function listFolders(parent: string): string[] {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  return readdirSync(parent, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() || (entry.isSymbolicLink() && isFolder(join(parent, entry.name))))
    .map(({ name }) => name)
    .sort((one, other) => Number(one[0] === '.') - Number(other[0] === '.') || compare(one, other));
}

/** One that is there already will do. */
export function ensureSubfolder(parent: string, name: string): void {
  if (/^\.{0,2}$|[/\p{Cc}]/u.test(name)) throw new InputError('Type the name of one folder, with no "/".');
  mkdirSync(join(parent, name), { recursive: true });
}
