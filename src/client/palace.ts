import { rmSync } from 'node:fs';
import { posix } from 'node:path';
import * as z from 'zod';
import { InputError } from '../domain/errors.ts';
import { someOf } from '../domain/text.ts';
import { parseJsonFile, withLock, writeTextFile } from '../memory/edit-file.ts';
import { today } from '../memory/fields.ts';
import { readTextFile } from '../config/text-file.ts';
import { MAX_MEMORY_FILE_BYTES, pathOf, PATHS, type Project } from '../memory/project.ts';
import { languageOf } from '../memory/palace/languages.ts';
import {
  entrancePage,
  isDoubted,
  notesOn,
  pageName,
  roomPage,
  withGenerated,
} from '../memory/palace/pages.ts';
import { ImportResolver } from '../memory/palace/resolve.ts';
import { buildRooms, chooseRooms, roomOf } from '../memory/palace/rooms.ts';
import { hashOf, readSource, survey } from '../memory/palace/survey.ts';

export const PALACE = `${PATHS.folder}/palace`;
const MAP = `${PALACE}/map.json`;

const mapSchema = z.object({
  mapped: z.string(),
  rooms: z.array(z.string()),
  /** Path, hash and stamp. */
  files: z.array(z.tuple([z.string(), z.string(), z.string()])),
});
type PalaceMap = z.output<typeof mapSchema>;

export interface RoomChanges {
  room: string;
  added: string[];
  changed: string[];
  removed: string[];
}

export interface PalaceStatus {
  /** The day of the map. Null if there is none. */
  mapped: string | null;
  entrance: string;
  file_count: number;
  /** Whether the code has changed since the map, or some notes wait to be checked. */
  stale: boolean;
  changes: RoomChanges[];
  rooms: { id: string; page: string; notes: 'none' | 'written' | 'to-check' }[];
}

function read(project: Project, path: string): string | undefined {
  return readTextFile(pathOf(project, path), 4 * MAX_MEMORY_FILE_BYTES);
}

function pagePath(room: string): string {
  return `${PALACE}/rooms/${pageName(room)}`;
}

function readMap(project: Project): PalaceMap | undefined {
  const text = read(project, MAP);
  try {
    return text === undefined ? undefined : parseJsonFile(MAP, text, mapSchema);
  } catch {
    throw new InputError(
      `${MAP} is damaged. Delete it and run \`daedalus palace init\`, which keeps the notes.`,
    );
  }
}

/** `hashes` are those of the files as they are now. A new file counts for the room in `rooms` that would hold it. */
function changesSince(map: PalaceMap, hashes: Map<string, string>, rooms: Set<string>): RoomChanges[] {
  const before = new Map(map.files.map(([path, hash]) => [path, hash]));
  const changes = new Map<string, RoomChanges>();
  for (const path of new Set([...before.keys(), ...hashes.keys()])) {
    if (before.get(path) === hashes.get(path)) continue;
    const room = roomOf(path, rooms);
    if (!changes.has(room)) changes.set(room, { room, added: [], changed: [], removed: [] });
    changes.get(room)![!before.has(path) ? 'added' : hashes.has(path) ? 'changed' : 'removed'].push(path);
  }
  return [...changes.keys()].sort().map((room) => changes.get(room)!);
}

export function describeChanges(changes: RoomChanges): string {
  return (['added', 'changed', 'removed'] as const)
    .filter((kind) => changes[kind].length > 0)
    .map(
      (kind) =>
        `${kind} ${someOf(
          changes[kind].map((path) => posix.relative(changes.room, path)),
          4,
        )}`,
    )
    .join('; ');
}

function statusOf(project: Project, map: PalaceMap | undefined, changes: RoomChanges[]): PalaceStatus {
  const rooms = (map?.rooms ?? []).map((id): PalaceStatus['rooms'][number] => {
    const page = read(project, pagePath(id));
    return {
      id,
      page: pagePath(id),
      notes: !notesOn(page) ? 'none' : isDoubted(page) ? 'to-check' : 'written',
    };
  });
  return {
    mapped: map?.mapped ?? null,
    entrance: `${PALACE}/README.md`,
    file_count: map?.files.length ?? 0,
    stale: changes.length > 0 || rooms.some(({ notes }) => notes === 'to-check'),
    changes,
    rooms,
  };
}

/** Compares the map with the working tree. Only files that were touched are read. */
export async function getPalaceStatus(project: Project): Promise<PalaceStatus> {
  const map = readMap(project);
  if (!map) return statusOf(project, map, []);
  const { files } = await survey(project);
  const known = new Map(map.files.map(([path, hash, stamp]) => [`${stamp} ${path}`, hash]));
  const hashes = new Map(
    files.map(({ path, stamp }) => [
      path,
      known.get(`${stamp} ${path}`) ?? hashOf(readSource(project, path)),
    ]),
  );
  return statusOf(project, map, changesSince(map, hashes, chooseRooms([...hashes.keys()], map.rooms)));
}

/** Draws the map, or draws it again. Notes are kept, and flagged where their room's code has changed. */
export async function initPalace(project: Project): Promise<PalaceStatus> {
  const found = await survey(project);
  const resolver = new ImportResolver(found);
  const files = found.files.map(({ path, stamp }) => {
    const text = readSource(project, path);
    const imports = (languageOf(path)!.imports?.(text) ?? []).flatMap(
      (name) => resolver.resolve(path, name) ?? [],
    );
    const lines = text ? text.replace(/\n$/, '').split('\n').length : 0;
    return {
      path,
      stamp,
      hash: hashOf(text),
      lines,
      imports: [...new Set(imports)].filter((other) => other !== path),
    };
  });
  const write = async (path: string, lines: string[], doubt?: string): Promise<void> => {
    const before = read(project, path);
    const after = withGenerated(before, lines, doubt);
    if (after !== before) await writeTextFile(pathOf(project, path), after);
  };

  return withLock(pathOf(project, MAP), async () => {
    const old = readMap(project);
    const noted = (old?.rooms ?? []).filter((id) => notesOn(read(project, pagePath(id))));
    const hashes = new Map(files.map(({ path, hash }) => [path, hash]));
    const ids = chooseRooms([...hashes.keys()], noted);
    const rooms = buildRooms(files, ids);
    const changes = old ? changesSince(old, hashes, ids) : [];
    const doubtOf = (id: string): string | undefined => {
      const own = noted.includes(id) && changes.find(({ room }) => room === id);
      return own ? `by ${today()} the code had moved on (${describeChanges(own)})` : undefined;
    };

    for (const room of rooms) await write(pagePath(room.id), roomPage(room), doubtOf(room.id));
    const gone = (old?.rooms ?? []).filter((id) => !rooms.some((room) => room.id === id));
    for (const id of gone) {
      if (!noted.includes(id)) rmSync(pathOf(project, pagePath(id)), { force: true });
      else
        await write(
          pagePath(id),
          ['This room holds no code any more. Move its notes, and delete this page.'],
          doubtOf(id),
        );
    }
    const notes = new Map(rooms.map(({ id }) => [id, notesOn(read(project, pagePath(id)))]));
    await write(`${PALACE}/README.md`, entrancePage(rooms, notes));

    const map: PalaceMap = {
      mapped: today(),
      rooms: [...notes.keys(), ...gone.filter((id) => noted.includes(id))],
      files: files.map(({ path, hash, stamp }) => [path, hash, stamp]),
    };
    await writeTextFile(pathOf(project, MAP), `${JSON.stringify(map)}\n`);
    return statusOf(project, map, []);
  });
}
