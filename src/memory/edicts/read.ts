import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readTextFile } from '../../config/text-file.ts';
import { messageOf } from '../../domain/errors.ts';
import { belongsInBook, bookOf, type EdictBook, MAX_EDICT_BYTES } from './book.ts';
import { DISSENTS_FOLDER } from './dissent.ts';
import { EDICTS_FOLDER } from './edict.ts';

/** The edicts and dissents in a working tree. It starts no process, and one bad file does not hide the rest. */
export function readEdicts(root: string): EdictBook {
  const paths = [EDICTS_FOLDER, DISSENTS_FOLDER]
    .filter((folder) => statSync(join(root, folder), { throwIfNoEntry: false })?.isDirectory())
    .flatMap((folder) => readdirSync(join(root, folder)).map((name) => `${folder}/${name}`));
  return bookOf(
    paths.filter(belongsInBook).map((path) => {
      try {
        return { path, text: readTextFile(join(root, path), MAX_EDICT_BYTES) ?? '' };
      } catch (error) {
        return { path, text: '', problem: messageOf(error) };
      }
    }),
  );
}
