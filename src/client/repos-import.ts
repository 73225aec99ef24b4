import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { z } from 'zod';
import { addEntries, checkNewName, type EntryFields } from '../config/edit-repos.ts';
import { readJsonFile } from '../config/text-file.ts';
import { homeOf, isFolder, resolvePath, standardFolder } from '../config/paths.ts';
import { repoSettingsSchema } from '../config/repo-schema.ts';
import { loadRepos } from '../config/repos.ts';
import { InputError } from '../domain/errors.ts';
import { RUNNER_NAMES } from '../domain/run-input.ts';
import { importProjectState } from './projects.ts';
import { type ImportedFile, importPersonasAndSkills, importProgress } from './repos-import-files.ts';
import type { Session } from './session.ts';

export interface ImportReport {
  file: string;
  projects: {
    name: string;
    /** `known`: it was already registered with this folder, and its entry stays as it is. */
    result: 'added' | 'known' | 'skipped';
    notes: string[];
  }[];
  /** The personas and skills beside the file. */
  shared: ImportedFile[];
}

const MAX_BYTES = 32 * 1024 * 1024;
const FLAGS = ['target', 'runner', 'persona', 'display', 'dind', 'debug', 'no_tmux'];

// Go writes null for an empty map or list.
const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  z.preprocess((value) => value ?? undefined, schema.optional()).optional();
const text = optional(z.string());
const fileSchema = z.object({ projects: z.record(z.string(), z.unknown()).nullable() });
const projectSchema = z.object({
  directory: z.string().refine(isAbsolute, 'it must be an absolute path'),
  target: text,
  created: text,
  lastUsed: text,
  defaultFlags: optional(z.record(z.string(), z.coerce.string())),
  sessions: optional(
    z.array(
      z.object({
        id: z.coerce.string(),
        started: z.string(),
        ended: text,
        duration: optional(z.number()),
        resumeId: text,
      }),
    ),
  ),
  progressPct: optional(z.number()),
  vision: text,
  projectVersion: text,
});
type Project = z.infer<typeof projectSchema>;

/** Registers the projects of a `projects.json`, with all that belongs to them. Safe to repeat. */
export async function importRepos(session: Session, path?: string): Promise<ImportReport> {
  const { config } = session;
  const file = locate(session, path);
  const parsed = fileSchema.safeParse(readJsonFile(file, MAX_BYTES));
  if (!parsed.success) throw new InputError(`${file} has no "projects" object. Name a projects.json.`);

  const repos = loadRepos(config);
  const entries = new Map<string, EntryFields>();
  const states = new Map<string, Project>();
  const projects = Object.entries(parsed.data.projects ?? {}).map(
    ([name, written]): ImportReport['projects'][0] => {
      const { data: project, error } = projectSchema.safeParse(written);
      if (!project) {
        const notes = error.issues.map(({ path: keys, message }) => `${keys.join('.') || name}: ${message}.`);
        return { name, result: 'skipped', notes };
      }
      const isKnown = repos.get(name)?.path === resolve(project.directory);
      try {
        checkNewName(name, isKnown ? [] : [...repos.keys(), ...entries.keys()]);
      } catch (refusal) {
        return { name, result: 'skipped', notes: [(refusal as InputError).message] };
      }
      states.set(name, project);
      if (isKnown) return { name, result: 'known', notes: [] };
      const { fields, notes } = entryOf(project);
      entries.set(name, fields);
      return { name, result: 'added', notes };
    },
  );

  if (entries.size > 0) await addEntries(config, entries);
  for (const [name, project] of states) {
    await importProjectState(session, name, { ...project, home: homeBeside(session, file, name) });
    projects.find((each) => each.name === name)!.notes.push(...importProgress(project.directory, project));
  }
  return { file, projects, shared: importPersonasAndSkills(session, dirname(file)) };
}

function locate({ config }: Session, path: string | undefined): string {
  const folders =
    path === undefined
      ? [config.dataDir, standardFolder('data', config.variables)]
      : [resolvePath(path, '.', homeOf(config.variables))];
  const places = folders.flatMap((place) =>
    path === undefined || isFolder(place)
      ? [join(place, 'projects.json'), join(place, '.cache/projects.json')]
      : place,
  );
  const file = places.find((place) => existsSync(place));
  if (!file) throw new InputError(`There is no ${places[0]}. Give the path of your projects.json.`);
  return file;
}

function entryOf(project: Project): { fields: EntryFields; notes: string[] } {
  const fields: EntryFields = { path: resolve(project.directory) };
  const notes = isFolder(project.directory) ? [] : [`Its folder ${project.directory} is missing.`];
  for (const [flag, value] of Object.entries({ target: project.target, ...project.defaultFlags })) {
    if (!value) continue;
    // There, `runner` could also name a persona.
    const isPersona = flag === 'runner' && !RUNNER_NAMES.some((runner) => runner === value);
    const field = isPersona ? 'persona' : flag.replaceAll('-', '_');
    if (FLAGS.includes(field) && repoSettingsSchema.safeParse({ [field]: value }).success)
      fields[field] = value;
    else notes.push(`Left out: ${flag}=${value}.`);
  }
  return { fields, notes };
}

/** In Daedalus's own data folder, a project called `secrets` or `logs` must not get those as its home. */
function homeBeside({ config }: Session, file: string, name: string): string | undefined {
  const home = join(dirname(file), name);
  const isOurs = existsSync(config.dataDir) && realpathSync(dirname(file)) === realpathSync(config.dataDir);
  return isOurs && !['.claude-config', '.copilot'].some((mark) => isFolder(join(home, mark)))
    ? undefined
    : home;
}
