import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { branchSlug } from '../../config/branch-name.ts';
import { isFolder } from '../../config/paths.ts';
import { readTextFile } from '../../config/text-file.ts';
import { InputError } from '../../domain/errors.ts';
import { someOf } from '../../domain/text.ts';
import { digest } from '../../util/digest.ts';
import { parseJsonFile, writeTextFile } from '../edit-file.ts';
import { idField, listField, textField } from '../fields.ts';
import { localPathOf, PATHS, type Project } from '../project.ts';
import { ensureBoardFolder } from './reader.ts';

const draftSchema = z.object({
  /** Empty if the post opens a thread, which then has a title and a topic. */
  thread: textField,
  title: textField,
  topic: textField,
  author: textField,
  created: textField,
  body: textField,
  cites: listField(idField),
  to: listField(idField),
});

export type DraftContent = z.output<typeof draftSchema>;
export interface Draft extends DraftContent {
  id: string;
  file: string;
}

export function slugOf(title: string): string {
  return (
    [...branchSlug(title.toLowerCase().replaceAll('_', ' '))]
      .slice(0, 40)
      .join('')
      .replace(/^\p{M}+|-$/gu, '') || 'thread'
  );
}

function draftsFolder(project: Project): string {
  return localPathOf(project, `${PATHS.board}/drafts`);
}

export async function saveDraft(project: Project, content: DraftContent): Promise<Draft> {
  // Not a counter: a repeated `board post` must never find another draft under the same name.
  const id = `${slugOf(content.title || content.thread.replace(/^[\d-]{11}/, ''))}-${digest(content).slice(0, 6)}`;
  const file = join(draftsFolder(project), `${id}.json`);
  ensureBoardFolder(project);
  await writeTextFile(file, `${JSON.stringify(content, null, 2)}\n`);
  return { id, file, ...content };
}

export function draftIds(project: Project): string[] {
  const folder = draftsFolder(project);
  return (isFolder(folder) ? readdirSync(folder).sort() : []).flatMap(
    (name) => /^(.+)\.json$/.exec(name)?.[1] ?? [],
  );
}

/** By its id, or its file. */
export function readDraft(project: Project, given: string): Draft {
  const id = basename(given.trim(), '.json');
  const file = join(draftsFolder(project), `${id}.json`);
  const text = readTextFile(file);
  if (text !== undefined) return { id, file, ...parseJsonFile(file, text, draftSchema) };
  const ids = draftIds(project);
  throw new InputError(
    `There is no draft "${given}": a draft goes once it is posted. ${ids.length > 0 ? `There are: ${someOf(ids, 5)}.` : 'Write one with `daedalus board open` or `daedalus board draft`.'}`,
  );
}
