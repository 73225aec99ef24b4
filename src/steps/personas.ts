import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import { likelyName } from '../config/spelling.ts';
import { readJsonFile, readTextFile } from '../config/text-file.ts';
import { type AgentLayer, parseAgentFile, parsePersonaJson } from '../domain/agent-file.ts';
import { InputError } from '../domain/errors.ts';
import { packagePath } from '../package-root.ts';
import type { RepoFiles } from '../proof/toolchain.ts';
import { namesIn } from '../util/folder-names.ts';
import { AgentFiles, MEMORY_AGENTS, REPO_AGENTS, unattendedLayer } from './definition.ts';

type Folders = Pick<Config, 'configDir' | 'dataDir'>;

type OnHost = Exclude<PersonaFile['origin'], 'repo'>;

const IN_REPO = new RegExp(`^${REPO_AGENTS}/((?:${MEMORY_AGENTS}/)?[^/]+)\\.md$`);

export interface PersonaFile {
  /** A `persona` is in the data folder, where no pipeline role looks. */
  origin: 'built-in' | 'user' | 'repo' | 'persona';
  file: string;
}

/** An agent definition as a person opens it. What its files leave out is the runner's to choose. */
export interface Persona extends Omit<AgentLayer, 'standards'> {
  name: string;
  /** With its standards. Empty if it has none. */
  prompt: string;
  env: Record<string, string>;
  /** Lowest layer first. */
  files: PersonaFile[];
}

export function personaFolders({ configDir, dataDir }: Folders): Record<OnHost, string> {
  return {
    'built-in': packagePath('agents'),
    user: join(configDir, 'agents'),
    persona: join(dataDir, 'personas'),
  };
}

/** The files of each definition, by its name, lowest layer first. */
export function personaFiles(config: Folders, repo?: RepoFiles): Map<string, PersonaFile[]> {
  const found = new Map<string, PersonaFile[]>();
  const add = (name: string | undefined, file: PersonaFile): void => {
    if (name && name !== 'README') found.set(name, [...(found.get(name) ?? []), file]);
  };
  for (const [origin, folder] of Object.entries(personaFolders(config)) as [OnHost, string][]) {
    const memory = namesIn(join(folder, MEMORY_AGENTS)).map((name) => `${MEMORY_AGENTS}/${name}`);
    for (const path of [...namesIn(folder), ...memory]) {
      const name = (origin === 'persona' ? /^(.+)\.(md|json)$/ : /^(.+)\.md$/).exec(path)?.[1];
      const file = join(folder, path);
      if (existsSync(file)) add(name, { origin, file });
    }
  }
  for (const file of repo?.paths ?? []) add(IN_REPO.exec(file)?.[1], { origin: 'repo', file });
  return found;
}

/** A persona that only shares its name with a role takes nothing from it. */
export function filesInUse(all: PersonaFile[]): PersonaFile[] {
  const apart = all.filter(({ origin }) => origin === 'persona');
  return apart.length > 0 ? apart : all;
}

export function noSuchAgent(name: string, known: Iterable<string>): InputError {
  const likely = likelyName(name, [...known]);
  const advice = likely ? `Did you mean ${likely}?` : '`daedalus agents list` shows them.';
  return new InputError(`There is no agent or persona ${name}. ${advice}`);
}

async function readLayer({ origin, file }: PersonaFile, repo?: RepoFiles): Promise<AgentLayer> {
  if (origin === 'repo') return unattendedLayer({ origin, file, text: (await repo?.read(file)) ?? '' });
  return file.endsWith('.json')
    ? parsePersonaJson(file, readJsonFile(file) ?? {})
    : parseAgentFile(file, readTextFile(file) ?? '');
}

/** `repo` is for showing what a run would get. `open` reads no file of the project, since its agent can write there. */
export async function findPersona(
  config: Folders,
  name: string,
  repo?: RepoFiles,
  known = personaFiles(config, repo),
): Promise<Persona> {
  const all = known.get(name);
  if (!all) throw noSuchAgent(name, known.keys());
  const files = filesInUse(all);
  const layers = await Promise.all(files.map((file) => readLayer(file, repo)));
  const { standards, ...fields } = Object.assign({}, ...layers) as AgentLayer;
  const prompt = await new AgentFiles(config.configDir, repo).prompt({ ...fields, standards });
  return { ...fields, name, prompt, env: fields.env ?? {}, files };
}
