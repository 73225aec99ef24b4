import { rm } from 'node:fs/promises';
import { checkNewName, findEntries } from '../config/edit-repos.ts';
import { rewriteTextFile } from '../config/rewrite-file.ts';
import { parseJsonText } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import { Graph, type Programme } from '../domain/programme.ts';
import { readForeman } from './foreman-memo.ts';
import {
  findProgrammeName,
  parseProgramme,
  programmeFile,
  programmeNames,
  readProgramme,
} from './programme-files.ts';
import type { Session } from './session.ts';

/** As a person or a form gives it. It is checked. */
export interface ProgrammeDraft {
  description?: string;
  projects?: string[];
  deps?: { upstream: string; downstream: string; strategy?: string }[];
}

type Edit = (now: Programme) => ProgrammeDraft;

/** Nothing is written unless the result is sound. */
async function write(session: Session, name: string, edit: Edit): Promise<Programme> {
  const file = programmeFile(session.config, name);
  let saved!: Programme;
  await rewriteTextFile(file, (text) => {
    const before = parseProgramme(name, parseJsonText(file, text), file);
    saved = parseProgramme(name, { ...before, ...edit(before) }, 'This');
    new Graph(saved);
    findEntries(
      session.config,
      saved.projects.filter((project) => !before.projects.includes(project)),
    );
    return `${JSON.stringify(saved, null, 2)}\n`;
  });
  return saved;
}

/** A Foreman that is at work takes a change over at once. */
async function passOn(session: Session, saved: Programme): Promise<Programme> {
  try {
    const foreman = await readForeman(session, saved.name);
    if (foreman && foreman.state !== 'stopped')
      await (await import('./foreman.ts')).renewForeman(session, saved);
    return saved;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      `The change is saved, but the Foreman has yet to take it over. ${error.message} Then run \`daedalus foreman start ${saved.name}\`.`,
    );
  }
}

async function save(session: Session, name: string, edit: Edit): Promise<Programme> {
  return passOn(session, await write(session, name, edit));
}

function change(session: Session, name: string, edit: Edit): Promise<Programme> {
  return save(session, findProgrammeName(session.config, name), edit);
}

export function getProgramme({ config }: Session, name: string): Programme {
  return readProgramme(config, name);
}

/** `onError` takes the error of a file that cannot be read, and the others are still listed. */
export function listProgrammes({ config }: Session, onError?: (error: InputError) => void): Programme[] {
  return programmeNames(config).flatMap((name) => {
    try {
      return [readProgramme(config, name)];
    } catch (error) {
      if (!onError || !(error instanceof InputError)) throw error;
      onError(error);
      return [];
    }
  });
}

export async function createProgramme(
  session: Session,
  name: string,
  draft: ProgrammeDraft = {},
): Promise<Programme> {
  checkNewName(name, []);
  return save(session, name, () => {
    checkNewName(name, programmeNames(session.config));
    return draft;
  });
}

export async function replaceProgramme(
  session: Session,
  name: string,
  draft: ProgrammeDraft,
): Promise<Programme> {
  return change(session, name, () => ({ description: undefined, projects: [], deps: [], ...draft }));
}

export async function addProjects(session: Session, name: string, added: string[]): Promise<Programme> {
  return change(session, name, ({ projects }) => ({ projects: [...projects, ...added] }));
}

function without({ projects, deps }: Programme, gone: string[]): ProgrammeDraft {
  return {
    projects: projects.filter((project) => !gone.includes(project)),
    deps: deps.filter(({ upstream, downstream }) => !gone.includes(upstream) && !gone.includes(downstream)),
  };
}

/** Their dependencies go with them. */
export async function removeProjects(session: Session, name: string, gone: string[]): Promise<Programme> {
  return change(session, name, (now) => {
    const stranger = gone.find((project) => !now.projects.includes(project));
    if (stranger !== undefined) throw new InputError(`${stranger} is not in the programme.`);
    return without(now, gone);
  });
}

/** Edits each programme that has one of the projects. A file that cannot be read stays as it is. */
async function changeAllWith(session: Session, some: string[], edit: Edit): Promise<void> {
  const saved: Programme[] = [];
  for (const { name, projects } of listProgrammes(session, () => undefined))
    if (projects.some((project) => some.includes(project))) saved.push(await write(session, name, edit));
  // One Foreman that refuses must not keep the change from the others.
  const results = await Promise.allSettled(saved.map((each) => passOn(session, each)));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

export function renameInProgrammes(session: Session, from: string, to: string): Promise<void> {
  const renamed = (project: string): string => (project === from ? to : project);
  return changeAllWith(session, [from], ({ projects, deps }) => ({
    projects: projects.map(renamed),
    deps: deps.map((dep) => ({
      ...dep,
      upstream: renamed(dep.upstream),
      downstream: renamed(dep.downstream),
    })),
  }));
}

export function removeFromProgrammes(session: Session, gone: string[]): Promise<void> {
  return changeAllWith(session, gone, (now) => without(now, gone));
}

type Edge = NonNullable<ProgrammeDraft['deps']>[number];
const joins = (one: Edge, other: Edge): boolean =>
  one.upstream === other.upstream && one.downstream === other.downstream;

/** With a strategy, it also changes that of a dependency that is there. */
export async function addDependency(session: Session, name: string, added: Edge): Promise<Programme> {
  return change(session, name, ({ deps }) => ({
    deps:
      added.strategy && deps.some((dep) => joins(dep, added))
        ? deps.map((dep) => (joins(dep, added) ? { ...dep, ...added } : dep))
        : [...deps, added],
  }));
}

export async function removeDependency(session: Session, name: string, gone: Edge): Promise<Programme> {
  return change(session, name, ({ deps }) => {
    if (!deps.some((dep) => joins(dep, gone)))
      throw new InputError(`${gone.downstream} does not depend on ${gone.upstream}.`);
    return { deps: deps.filter((dep) => !joins(dep, gone)) };
  });
}

/** Ends its Foreman too. Its projects, and the runs that are open, stay. */
export async function removeProgramme(session: Session, typed: string): Promise<{ name: string }> {
  const name = findProgrammeName(session.config, typed);
  if (await readForeman(session, name)) await (await import('./foreman.ts')).dismissForeman(session, name);
  await rm(programmeFile(session.config, name));
  return { name };
}
