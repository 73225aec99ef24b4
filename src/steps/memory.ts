import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isFolder } from '../config/paths.ts';
import { InputError } from '../domain/errors.ts';
import { redact } from '../domain/redact.ts';
import { clip } from '../domain/text.ts';
import { composeBrief } from '../memory/brief.ts';
import { notesNewestFirst } from '../memory/notes.ts';
import {
  filesFrom,
  filesOf,
  findProject,
  localPathOf,
  type MemoryFiles,
  PATHS,
  type Project,
  projectGit,
} from '../memory/project.ts';
import { DEFAULT_WORKSTREAM, selectWorkstream } from '../memory/workstreams.ts';
import { INSIDE } from '../sandbox/layout.ts';
import type { Attachments } from './material.ts';
import type { Site } from './site.ts';

const NOTES = { decisions: PATHS.decisions, lessons: PATHS.lessons };
const FILES: string[] = [PATHS.gameplan, PATHS.summaries, ...Object.values(NOTES)];
const NOTES_CHARACTERS = 6000;
const ENTRY_CHARACTERS = 1500;

/** The user's clone, if it is on this host and has a memory. `.daedalus/` alone is no sign of one. */
export function memoryClone({ host, context }: Site): Project | undefined {
  const { clones = [], workstream } = context.input.settings;
  // The worker's own variable came from whichever shell started it.
  const env = { ...host.config.variables, DAEDALUS_WORKSTREAM: workstream };
  return clones
    .filter(isFolder)
    .map((clone) => findProject(clone, env))
    .find(({ root, mainRoot = root }) =>
      [...FILES, PATHS.gameplans].some((path) =>
        [root, mainRoot].some((each) => existsSync(join(each, path))),
      ),
    );
}

/** Memory only informs a plan, so a broken file is reported and passed over. */
function unlessBroken<T>(site: Site, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const text = `The planner goes without some of the project’s memory: ${error.message}`;
    site.emit({ type: 'note', text }, text);
    return undefined;
  }
}

/** A link that a repo brought could lead to the clone's private files, such as its `.env`. */
function localFiles(site: Site, project: Project | undefined): MemoryFiles {
  if (!project) return filesFrom(new Map());
  const files = filesOf(project);
  const read = (path: string): string | undefined => {
    const text = files.read(path);
    const file = localPathOf(project, path);
    return text !== undefined && realpathSync(file) === file ? text : undefined;
  };
  return {
    read: (path) => unlessBroken(site, () => read(path)),
    list: (folder) => unlessBroken(site, () => files.list(folder)) ?? [],
  };
}

/** What the clone has committed counts only as it stands at the base, where it may have been taken back. */
async function uncommittedEntries(
  project: Project | undefined,
  path: string,
  text: string | undefined,
): Promise<string[]> {
  if (!project || !text) return [];
  const atHead = await projectGit(project, ['cat-file', 'blob', `HEAD:${path}`], { accept: [128] });
  const committed = new Set(notesNewestFirst(filesFrom(new Map([[path, atHead]])).read(path)));
  return notesNewestFirst(text).filter((entry) => !committed.has(entry));
}

/** The newest entries that fit. */
function excerptOf(entries: string[]): { text: string; leftOut: number } {
  const shown: string[] = [];
  let room = NOTES_CHARACTERS;
  for (const entry of entries.map((each) => clip(each, ENTRY_CHARACTERS))) {
    if ((room -= entry.length + 2) < 0) break;
    shown.push(entry);
  }
  return { text: shown.join('\n\n'), leftOut: entries.length - shown.length };
}

/** The brief, the decisions and the lessons: those of the base commit, and what the clone has besides. */
export async function memoryFor(site: Site): Promise<Attachments & { memory?: object }> {
  const base = await site.baseFiles();
  const paths = base.paths.filter((path) => FILES.includes(path) || dirname(path) === PATHS.gameplans);
  const project = memoryClone(site);
  if (paths.length === 0 && !project) return {};

  const texts = await Promise.all(paths.map(async (path) => [path, (await base.read(path)) ?? ''] as const));
  const [committed, local] = [filesFrom(new Map(texts)), localFiles(site, project)];
  const files: MemoryFiles = {
    read: (path) => committed.read(path) ?? local.read(path),
    list: (folder) => [...new Set([...committed.list(folder), ...local.list(folder)])].sort(),
  };
  const workstream =
    (project && unlessBroken(site, () => selectWorkstream(project))) ??
    site.context.input.settings.workstream ??
    DEFAULT_WORKSTREAM;
  const clean = (text: string): string => redact(text, site.host.secrets(site.run));
  const attachments: Record<string, string> = {};
  const notes: object[] = [];
  for (const [name, path] of Object.entries(NOTES)) {
    const own = await uncommittedEntries(project, path, local.read(path));
    const entries = [...new Set([...own, ...notesNewestFirst(committed.read(path))])].map(clean);
    if (entries.length === 0) continue;
    attachments[`${name}.md`] = `${entries.join('\n\n')}\n`;
    notes.push({ name, file: `${INSIDE.brief}/${name}.md`, ...excerptOf(entries) });
  }
  const hasBrief =
    files.list(PATHS.gameplans).length > 0 ||
    [PATHS.gameplan, PATHS.summaries].some((path) => files.read(path));
  if (!hasBrief && notes.length === 0) return {};
  return { attachments, memory: { brief: hasBrief && clean(composeBrief(files, { workstream })), notes } };
}
