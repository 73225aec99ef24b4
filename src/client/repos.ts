import { statSync } from 'node:fs';
import {
  addEntry,
  changeEntry,
  type EntryFields,
  findEntries,
  findEntry,
  removeEntries,
  renameEntry,
} from '../config/edit-repos.ts';
import { homeOf, isFolder, resolvePath } from '../config/paths.ts';
import { parseRepoAddress } from '../config/repo-address.ts';
import { loadRepos } from '../config/repos.ts';
import { InputError } from '../domain/errors.ts';
import { splitCredentials } from '../forges/remote-url.ts';
import { assertStopped, importProjectState, removeProjectState, renameProjectState } from './projects.ts';
import type { Session } from './session.ts';

export type { EntryFields };

export interface RepoReport {
  name: string;
  file: string;
  /** As the file has them, so every value is text. A URL is without its credential. */
  fields: Record<string, unknown>;
}

export function getRepo({ config }: Session, name: string): RepoReport {
  const { alias, file, value } = findEntry(config, name);
  const fields: Record<string, unknown> =
    typeof value === 'string' ? { url: value } : { ...(value as object) };
  if (typeof fields.url === 'string') fields.url = splitCredentials(fields.url.trim()).url;
  return { name: alias, file, fields };
}

/** `source` is a folder, a clone URL or `owner/repo`. Nothing is cloned. */
export async function addRepo(
  session: Session,
  name: string,
  source: string,
  { set = {}, cwd = process.cwd() }: { set?: EntryFields; cwd?: string } = {},
): Promise<RepoReport> {
  await addEntry(session.config, name, {
    ...addressOf(session, source, cwd),
    ...resolved(session, set, cwd),
  });
  await importProjectState(session, name, { created: new Date().toISOString() });
  return getRepo(session, name);
}

export async function changeRepo(
  session: Session,
  name: string,
  { set = {}, unset, cwd = process.cwd() }: { set?: EntryFields; unset?: string[]; cwd?: string },
): Promise<RepoReport> {
  await changeEntry(session.config, name, { set: resolved(session, set, cwd), unset });
  return getRepo(session, name);
}

/** Its home folder, its sessions and its schedules go with it. */
export async function renameRepo(session: Session, name: string, to: string): Promise<RepoReport> {
  assertStopped(session, name);
  const { renameInSchedules } = await import('./schedules.ts');
  await renameInSchedules(session, name, to.normalize(), () =>
    renameEntry(session.config, name, to, () => renameProjectState(session, name.normalize(), to)),
  );
  await (await import('./programmes.ts')).renameInProgrammes(session, name.normalize(), to);
  return getRepo(session, to);
}

/** Refuses them all if one is unknown, or has an open session. */
export function checkRemovable(session: Session, names: readonly string[]): void {
  for (const { alias } of findEntries(session.config, names)) assertStopped(session, alias.normalize());
}

/** Deletes each one's entry, home folder, sessions, schedules and place in programmes, and never its own folder. */
export async function removeRepos(session: Session, names: readonly string[]): Promise<void> {
  checkRemovable(session, names);
  await (await import('./schedules.ts')).removeSchedulesOf(session, names);
  await removeEntries(session.config, names);
  const gone = names.map((name) => name.normalize());
  for (const name of gone) await removeProjectState(session, name);
  await (await import('./programmes.ts')).removeFromProgrammes(session, gone);
}

/** The entries whose folder is gone. One with a URL still works without its clone, so it is not among them. */
export function findMissingRepos({ config }: Session): { name: string; folder: string }[] {
  return [...loadRepos(config).values()].flatMap(({ alias, url, path }) =>
    path && !url && isGone(path) ? [{ name: alias, folder: path }] : [],
  );
}

/** A folder that merely cannot be read, as on a share that is down, is not gone. */
function isGone(folder: string): boolean {
  try {
    return !statSync(folder).isDirectory();
  } catch (error) {
    return ['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');
  }
}

function addressOf(session: Session, source: string, cwd: string): EntryFields {
  const address = source.trim() && parseRepoAddress(source.trim(), cwd, session.config.variables);
  if (!address) throw new InputError('Name a folder that exists, a clone URL or owner/repo.');
  return resolved(session, address, cwd);
}

/** A typed path starts at the current folder, but one in the file starts at the file's. */
function resolved({ config }: Session, fields: EntryFields, cwd: string): EntryFields {
  const result = { ...fields };
  if (typeof fields.url === 'string') {
    result.url = parseRepoAddress(fields.url, cwd, config.variables)?.path ?? fields.url;
  }
  if (typeof fields.path === 'string' && fields.path !== '') {
    const path = resolvePath(fields.path, cwd, homeOf(config.variables));
    if (!isFolder(path)) throw new InputError(`There is no folder ${path}. Check the path.`);
    result.path = path;
  }
  return result;
}
