import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { isFolder } from '../config/paths.ts';
import { loadRepos, type RepoEntry } from '../config/repos.ts';
import { InputError } from '../domain/errors.ts';
import { splitCredentials } from '../forges/remote-url.ts';
import { moveProjectServers } from '../mcp/servers.ts';
import { Volumes } from '../sandbox/volumes.ts';
import { ProjectState, secondsOf, type SessionRecord } from '../workbench/project-state.ts';
import { DEFAULT_TARGET } from '../workbench/targets.ts';
import type { Session } from './session.ts';

export type { SessionRecord };

export interface ProjectSummary {
  name: string;
  /** Null for an entry that has only a URL. */
  folder: string | null;
  url: string | null;
  state: 'running' | 'stopped';
  target: string;
  sessions: number;
  /** In all its sessions, the running one included. */
  seconds: number;
  created: string | null;
  last_used: string | null;
}

function summaryOf({ config }: Session, { alias, path, url, settings }: RepoEntry): ProjectSummary {
  const state = new ProjectState(config, alias);
  const { created, lastUsed, sessions, earlier } = state.history();
  const live = state.running();
  const current = live && sessions.find(({ id, ended }) => id === live.id && !ended);
  const sinceStart = current ? Math.round((Date.now() - Date.parse(current.started)) / 1000) : 0;
  return {
    name: alias,
    folder: path ?? null,
    url: url ? splitCredentials(url).url : null,
    state: live ? 'running' : 'stopped',
    target: live?.target ?? settings.target ?? settings.image ?? DEFAULT_TARGET,
    sessions: earlier.sessions + sessions.length,
    seconds: earlier.seconds + secondsOf(sessions) + sinceStart,
    created: created ?? null,
    last_used: lastUsed ?? null,
  };
}

/** Every entry of the registry. It asks neither Temporal nor Docker. */
export function listProjects(session: Session): ProjectSummary[] {
  return [...loadRepos(session.config).values()].map((entry) => summaryOf(session, entry));
}

/** The last 50, oldest first. */
export function listProjectSessions({ config }: Session, name: string): SessionRecord[] {
  return new ProjectState(config, name).history().sessions;
}

/** Call it before the entry is renamed or removed. */
export function assertStopped({ config }: Session, name: string): void {
  if (new ProjectState(config, name).unfinished())
    throw new InputError(`${name} has an open session. End it first: daedalus stop ${name}`);
}

/** Moves a project's history and home folder. The registry is the caller's to change. */
export async function renameProjectState(session: Session, from: string, to: string): Promise<void> {
  assertStopped(session, from);
  const [source, target] = [from, to].map((name) => new ProjectState(session.config, name).path());
  if (source === target) return;
  if (existsSync(source!) && existsSync(target!))
    throw new InputError(`${target} holds the home of an earlier ${to}. Delete it, or pick another name.`);
  await moveProjectServers(session.config.configDir, from, to);
  if (existsSync(source!)) await rename(source!, target!);
}

/** Deletes a project's history and home folder, and never its own folder. False if there were none. */
export async function removeProjectState(session: Session, name: string): Promise<boolean> {
  assertStopped(session, name);
  const state = new ProjectState(session.config, name);
  const existed = existsSync(state.path());
  await new Volumes(session.config.dataDir).remove(state.volume);
  return existed;
}

export interface ImportedState {
  created?: string;
  lastUsed?: string;
  sessions?: SessionRecord[];
  /** The project's folder beside `projects.json`, with its login and conversations. It is copied. */
  home?: string;
}

/** Takes over what a `projects.json` knows of a project. Safe to repeat. With `created` alone, it dates a new entry. */
export async function importProjectState(
  { config }: Session,
  name: string,
  { created, lastUsed, sessions = [], home }: ImportedState,
): Promise<void> {
  const inUtc = (date = ''): string | undefined => new Date(date).toJSON() ?? undefined;
  const state = new ProjectState(config, name);
  const { earlier, sessions: kept } = state.history();
  const dated = sessions
    .map((each) => ({ ...each, started: inUtc(each.started) ?? '', ended: inUtc(each.ended) }))
    // Older ones may have been counted already.
    .filter(({ started }) => started && (earlier.sessions === 0 || started >= kept[0]!.started));
  await state.record(dated, { created: inUtc(created), lastUsed: inUtc(lastUsed) });
  if (!home || !isFolder(home) || existsSync(state.path('home'))) return;
  await mkdir(state.path('home'));
  await new Volumes(config.dataDir).fillFrom(`${state.volume}/home`, home);
}
