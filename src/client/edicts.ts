import { existsSync } from 'node:fs';
import { InputError } from '../domain/errors.ts';
import {
  type EdictBook,
  findEdict,
  MAX_EDICT_BYTES,
  obstacleTo,
  openDissents,
} from '../memory/edicts/book.ts';
import {
  type Dissent,
  DISSENTS_FOLDER,
  dissentText,
  type Objection,
  type Outcome,
  parseDissent,
  resolvedText,
} from '../memory/edicts/dissent.ts';
import { type Edict, edictId, edictNumber, fileStem } from '../memory/edicts/edict.ts';
import { readEdicts } from '../memory/edicts/read.ts';
import { updateTextFile, withLock, writeTextFile } from '../memory/edit-file.ts';
import { sameId, today } from '../memory/fields.ts';
import { edictsCited } from '../memory/gameplan.ts';
import { filesOf, pathOf, type Project } from '../memory/project.ts';
import { readSettings } from '../memory/settings.ts';
import { readWorkstreams, WORKSTREAM_ID } from '../memory/workstreams.ts';

/** Each of a dissent's four texts, so that the file stays readable. */
const MAX_TEXT_BYTES = MAX_EDICT_BYTES / 8;

export interface EdictStanding {
  tracked_in: { workstream: string; entry: string; done: boolean }[];
  open_dissents: string[];
  /** Why it may not be built now. */
  obstacle: string | null;
}

export type EdictSummary = Pick<Edict, 'number' | 'path' | 'title' | 'status' | 'depends_on'> & EdictStanding;

function bookOfProject(project: Project): EdictBook {
  if (readSettings(project)['edicts.enabled']) return readEdicts(project.root);
  throw new InputError('Edicts are off in this project. Turn them on with `daedalus init --edicts`.');
}

function numberOf(given: string | number): number {
  const number = edictNumber(typeof given === 'string' ? fileStem(given) : given);
  if (number === undefined) throw new InputError(`"${given}" is not an edict's number. Give one such as 7.`);
  return number;
}

function standingIn(project: Project, book: EdictBook): (edict: Edict) => EdictStanding {
  const citations = readWorkstreams(filesOf(project)).workstreams.flatMap(({ id, plan }) =>
    edictsCited(plan).map((cited) => ({ workstream: id, ...cited })),
  );
  return (edict) => ({
    tracked_in: citations.flatMap(({ edict: number, ...place }) => (number === edict.number ? [place] : [])),
    open_dissents: openDissents(book, edict.number).map(({ id }) => id),
    obstacle: obstacleTo(book, edict)?.message ?? null,
  });
}

function refuseLong(texts: Record<string, string>): void {
  for (const [name, text] of Object.entries(texts)) {
    if (Buffer.byteLength(text) > MAX_TEXT_BYTES)
      throw new InputError(`--${name} is larger than the limit of ${MAX_TEXT_BYTES / 1024} KB. Shorten it.`);
  }
}

export function listEdicts(project: Project): EdictSummary[] {
  const book = bookOfProject(project);
  const standingOf = standingIn(project, book);
  return book.edicts.map((edict) => {
    const { number, path, title, status, depends_on } = edict;
    return { number, path, title, status, depends_on, ...standingOf(edict) };
  });
}

export function getEdict(project: Project, given: string | number): Edict & EdictStanding {
  const book = bookOfProject(project);
  const edict = findEdict(book, numberOf(given));
  return { ...edict, ...standingIn(project, book)(edict) };
}

export function listDissents(
  project: Project,
  { edict, all }: { edict?: string | number; all?: boolean } = {},
): Dissent[] {
  const number = edict === undefined ? undefined : numberOf(edict);
  return bookOfProject(project).dissents.filter(
    (dissent) => (all || dissent.status === 'open') && (number ?? dissent.edict) === dissent.edict,
  );
}

/** Writes the dissent to the working tree. It never changes the edict. */
export async function fileDissent(
  project: Project,
  given: string | number,
  { agent = 'daedalus', objection, why, instead }: Objection & { agent?: string },
): Promise<Dissent> {
  const { number } = findEdict(bookOfProject(project), numberOf(given));
  const said = { objection, why, instead };
  const blank = Object.entries(said).find(([, text]) => !text.trim());
  if (blank)
    throw new InputError(
      `--${blank[0]} is empty. A dissent says what is wrong, why, and what to do instead.`,
    );
  refuseLong(said);
  if (!WORKSTREAM_ID.test(agent))
    throw new InputError('--agent must be one word of letters, digits, dots and dashes.');

  const stem = `${DISSENTS_FOLDER}/${edictId(number)}-${agent.toLowerCase()}`;
  const text = dissentText(number, agent, today(), said);
  return withLock(pathOf(project, `${DISSENTS_FOLDER}/.filing`), async () => {
    let path = `${stem}.md`;
    for (let count = 2; existsSync(pathOf(project, path)); count++) path = `${stem}-${count}.md`;
    await writeTextFile(pathOf(project, path), text);
    return parseDissent(text, path);
  });
}

/** The caller must have the owner's yes. An edict's number serves as the id where it has one open dissent. */
export async function resolveDissent(
  project: Project,
  id: string,
  { outcome, note = '' }: { outcome: Outcome; note?: string },
): Promise<Dissent> {
  const book = bookOfProject(project);
  const open = /^\d+$/.test(id) ? openDissents(book, Number(id)) : [];
  const found =
    book.dissents.find((dissent) => sameId(dissent.id, fileStem(id))) ??
    (open.length === 1 ? open[0] : undefined);
  if (!found)
    throw new InputError(`"${id}" names no single dissent. \`daedalus edict dissents\` shows their ids.`);
  refuseLong({ note });
  let resolved = '';
  await updateTextFile(pathOf(project, found.path), (text = '') => {
    if (parseDissent(text, found.path).status === 'resolved') {
      throw new InputError(`${found.id} is resolved already. To object again, file a new dissent.`);
    }
    return (resolved = resolvedText(text, outcome, note, today()));
  });
  return parseDissent(resolved, found.path);
}
