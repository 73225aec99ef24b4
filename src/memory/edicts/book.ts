import { InputError } from '../../domain/errors.ts';
import { type Dissent, isDissentPath, parseDissent } from './dissent.ts';
import { type Edict, edictId, EDICTS_FOLDER, isEdictPath, parseEdict } from './edict.ts';

export const MAX_EDICT_BYTES = 256 * 1024;

/** A project's edicts and dissents, in order of number. */
export interface EdictBook {
  edicts: Edict[];
  dissents: Dissent[];
  /** Each of these is listed above too: an edict as having no status, and a dissent as open. */
  unreadable: { path: string; reason: string }[];
}

export function belongsInBook(path: string): boolean {
  return isEdictPath(path) || isDissentPath(path);
}

/** From files of a folder or of a commit, with their paths from the repository's root. Other files are ignored. */
export function bookOf(files: { path: string; text: string; problem?: string }[]): EdictBook {
  const sorted = files.toSorted((one, other) => (one.path < other.path ? -1 : 1));
  return {
    edicts: sorted
      .flatMap(({ path, text }) => (isEdictPath(path) ? [parseEdict(text, path)] : []))
      .sort((one, other) => one.number - other.number),
    dissents: sorted
      .flatMap(({ path, text }) => (isDissentPath(path) ? [parseDissent(text, path)] : []))
      .sort((one, other) => one.edict - other.edict),
    unreadable: sorted.flatMap(({ path, problem }) => (problem ? [{ path, reason: problem }] : [])),
  };
}

export function findEdict({ edicts, unreadable }: EdictBook, number: number): Edict {
  const found = edicts.filter((edict) => edict.number === number);
  if (found.length > 1) {
    const paths = found.map(({ path }) => path).join(' and ');
    throw new InputError(`${paths} share the number ${edictId(number)}. Renumber one of them.`);
  }
  if (!found[0]) {
    throw new InputError(
      `There is no edict ${edictId(number)} in ${EDICTS_FOLDER}/. \`daedalus edict list\` shows those that there are.`,
    );
  }
  const problem = unreadable.find(({ path }) => path === found[0]!.path);
  if (problem) throw new InputError(problem.reason);
  return found[0];
}

export function openDissents({ dissents }: EdictBook, number: number): Dissent[] {
  return dissents.filter(({ edict, status }) => edict === number && status === 'open');
}

function isDone({ edicts }: EdictBook, wanted: number): boolean {
  const found = edicts.filter(({ number }) => number === wanted);
  return found.length > 0 && found.every(({ status }) => status === 'done');
}

export interface Obstacle {
  /** A dissent pauses the work. The others refuse it. */
  kind: 'status' | 'incomplete' | 'dissent';
  message: string;
}

/** Why an edict may not be built now. Undefined if it may. */
export function obstacleTo(book: EdictBook, edict: Edict): Obstacle | undefined {
  const name = `Edict ${edictId(edict.number)}`;
  if (edict.status === 'done') {
    return {
      kind: 'status',
      message: `${name} is done. To build it again, set "Status: accepted" in ${edict.path}.`,
    };
  }
  if (edict.status !== 'accepted') {
    const state = edict.status ? `is "${edict.status}"` : 'has no Status line';
    return {
      kind: 'status',
      message: `${name} ${state}, and only an accepted edict is built. Its owner accepts it by merging "Status: accepted" in ${edict.path}.`,
    };
  }
  const missing = [
    !edict.intent && '"## Intent"',
    !edict.acceptance_criteria && '"## Acceptance criteria"',
  ].filter(Boolean);
  if (missing.length > 0) {
    return {
      kind: 'incomplete',
      message: `${name} has nothing to judge the work against. Write ${missing.join(' and ')} in ${edict.path}.`,
    };
  }
  const unmet = edict.depends_on.filter((number) => !isDone(book, number)).map(edictId);
  if (unmet.length > 0) {
    return {
      kind: 'status',
      message: `${name} depends on ${unmet.join(' and ')}, which must be done first.`,
    };
  }
  const open = openDissents(book, edict.number);
  if (!open[0]) return undefined;
  return {
    kind: 'dissent',
    message: `${name} is paused by ${open.map(({ path }) => path).join(' and ')}. Its owner decides with \`daedalus edict resolve-dissent ${open[0].id} --outcome amended|overruled|withdrawn\`.`,
  };
}

/** The same for a number, which may name no edict, or two. */
export function reasonToHold(book: EdictBook, number: number): string | undefined {
  try {
    return obstacleTo(book, findEdict(book, number))?.message;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}
