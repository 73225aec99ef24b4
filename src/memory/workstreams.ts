import { InputError } from '../domain/errors.ts';
import { parseJsonFile } from './edit-file.ts';
import { sameId } from './fields.ts';
import { type Gameplan, gameplanSchema } from './gameplan.ts';
import { filesOf, type MemoryFiles, PATHS, type Project } from './project.ts';
import { readSettings } from './settings.ts';

export const DEFAULT_WORKSTREAM = 'default';
export const WORKSTREAM_ID = /^(?!.*\.pending$)[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/iu;

export interface Workstream {
  id: string;
  /** Of its plan, relative to the project's root. */
  path: string;
  plan: Gameplan;
}

export function planPath(id: string): string {
  return id === DEFAULT_WORKSTREAM ? PATHS.gameplan : `${PATHS.gameplans}/${id}.json`;
}

export function pendingPath(id: string): string {
  return id === DEFAULT_WORKSTREAM ? PATHS.pending : `${PATHS.gameplans}/${id}.pending.json`;
}

/** The default workstream is always there, even before it has a file. */
export function workstreamIds(files: MemoryFiles): string[] {
  const named = files.list(PATHS.gameplans).flatMap((name) => /^(.*)\.json$/.exec(name)?.[1] ?? []);
  return [...new Set([DEFAULT_WORKSTREAM, ...named.filter((id) => WORKSTREAM_ID.test(id))])];
}

export function readWorkstream(files: MemoryFiles, id: string): Workstream {
  const path = planPath(id);
  const text = files.read(path);
  if (text?.trim() === '') throw new InputError(`${path} is empty. Restore it from git, or delete it.`);
  return { id, path, plan: parseJsonFile(path, text, gameplanSchema) };
}

export interface Workstreams {
  workstreams: Workstream[];
  unreadable: { id: string; path: string; problem: string }[];
}

/** One owner's broken file does not hide the plans of the others. */
export function readWorkstreams(files: MemoryFiles): Workstreams {
  const all: Workstreams = { workstreams: [], unreadable: [] };
  for (const id of workstreamIds(files)) {
    try {
      all.workstreams.push(readWorkstream(files, id));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      all.unreadable.push({ id, path: planPath(id), problem: error.message });
    }
  }
  return all;
}

/** The workstream to act on: the flag's, then DAEDALUS_WORKSTREAM, then `workstream.current`. It exists. */
export function selectWorkstream(project: Project, flag?: string): string {
  const wanted =
    flag ?? (project.env.DAEDALUS_WORKSTREAM?.trim() || readSettings(project)['workstream.current']);
  const ids = workstreamIds(filesOf(project));
  const id = ids.find((known) => known === wanted) ?? ids.find((known) => sameId(known, wanted));
  if (id) return id;
  throw new InputError(
    `There is no workstream "${wanted}". Choose one of ${ids.join(', ')} with \`daedalus workstream use\`, or create it with \`daedalus workstream new\`.`,
  );
}
