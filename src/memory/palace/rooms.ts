import { posix } from 'node:path';
import { languageOf } from './languages.ts';

/** More would not fit in a reader's head, or on one page. */
const MAX_ROOMS = 80;

export interface MappedFile {
  path: string;
  lines: number;
  /** Files of the project. */
  imports: string[];
}

export interface Passage {
  room: string;
  imports: number;
}

export interface Room {
  /** Its folder, or `.` for the root. It holds the files below it that no other room does. */
  id: string;
  languages: string[];
  lines: number;
  files: (MappedFile & { importers: number })[];
  /** The rooms that it imports, and those that import it. */
  exits: Passage[];
  entrances: Passage[];
}

export function roomOf(path: string, ids: { has(id: string): boolean }): string {
  const folder = posix.dirname(path);
  return folder === '.' || ids.has(folder) ? folder : roomOf(folder, ids);
}

function tally(names: string[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(
    ([one, oneCount], [other, otherCount]) => otherCount - oneCount || (one < other ? -1 : 1),
  );
}

/** Every folder with code, if there are few. Otherwise those that hold the most, and always those in `kept`. */
export function chooseRooms(paths: string[], kept: string[]): Set<string> {
  const above = (path: string): string[] =>
    path.includes('/') ? [posix.dirname(path), ...above(posix.dirname(path))] : [];
  const direct = new Set(paths.map((path) => posix.dirname(path)));
  const folders = tally(paths.flatMap(above)).map(([folder]) => folder);
  // A folder such as src/main/java only leads on to one other.
  const forks = new Set(
    tally(folders.map((folder) => posix.dirname(folder))).flatMap(([folder, count]) =>
      count > 1 ? [folder] : [],
    ),
  );
  const candidates = folders.filter(
    (folder) => direct.has(folder) || (direct.size > MAX_ROOMS && forks.has(folder)),
  );
  return new Set([...candidates.slice(0, MAX_ROOMS), ...kept]);
}

export function buildRooms(files: MappedFile[], ids: Set<string>): Room[] {
  const home = new Map(files.map(({ path }) => [path, roomOf(path, ids)]));
  const importers = new Map(tally(files.flatMap(({ imports }) => imports)));
  const rooms = [...new Set(home.values())].sort().map((id): Room => {
    const own = files.filter(({ path }) => home.get(path) === id);
    const targets = own
      .flatMap(({ imports }) => imports.map((path) => home.get(path)!))
      .filter((room) => room !== id);
    return {
      id,
      languages: tally(own.map(({ path }) => languageOf(path)!.name)).map(([name]) => name),
      lines: own.reduce((sum, { lines }) => sum + lines, 0),
      files: own.map((file) => ({ ...file, importers: importers.get(file.path) ?? 0 })),
      exits: tally(targets).map(([room, imports]) => ({ room, imports })),
      entrances: [],
    };
  });
  const byId = new Map(rooms.map((room) => [room.id, room]));
  for (const { id, exits } of rooms)
    for (const { room, imports } of exits) byId.get(room)!.entrances.push({ room: id, imports });
  for (const { entrances } of rooms) entrances.sort((one, other) => other.imports - one.imports);
  return rooms;
}
