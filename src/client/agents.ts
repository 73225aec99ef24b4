import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { type AgentLayer, parseAgentFile } from '../domain/agent-file.ts';
import { InputError, messageOf } from '../domain/errors.ts';
import { RUNNER_NAMES } from '../domain/run-input.ts';
import type { RepoFiles } from '../proof/toolchain.ts';
import {
  filesInUse,
  findPersona,
  noSuchAgent,
  type Persona,
  type PersonaFile,
  personaFiles,
  personaFolders,
} from '../steps/personas.ts';
import type { Session } from './session.ts';

export type { Persona };

export interface AgentSummary extends Pick<Persona, 'name' | 'description' | 'runner' | 'model' | 'files'> {
  /** Why its files cannot be read. */
  problem?: string;
}

export interface NewAgent extends Pick<AgentLayer, 'description' | 'model' | 'tools' | 'env' | 'prompt'> {
  name: string;
  runner?: string;
  /** With the name of a built-in agent: change that agent. Otherwise the persona stands apart from it. */
  override?: boolean;
}

const NAME = /^(memory\/)?[A-Za-z0-9][\w.-]{0,63}$/;

function isOwn({ origin }: PersonaFile): boolean {
  return origin !== 'built-in';
}

async function filesOf({ config }: Session, repo: string | undefined): Promise<RepoFiles | undefined> {
  return repo === undefined
    ? undefined
    : (await (await import('./base-tip.ts')).fetchBase(config, repo)).files;
}

/**
 * With the files on the base branch of `repo`, if one is named. The user's own come first.
 * A persona and a role that share a name are listed as two.
 */
export async function listAgents(session: Session, repo?: string): Promise<AgentSummary[]> {
  const { config } = session;
  const inRepo = await filesOf(session, repo);
  const groups = [...personaFiles(config, inRepo)].flatMap(([name, all]) => {
    const used = filesInUse(all);
    const hidden = all.filter((file) => !used.includes(file));
    return [used, hidden].filter((files) => files.length > 0).map((files) => ({ name, files }));
  });
  const agents = groups.map(async ({ name, files }): Promise<AgentSummary> => {
    try {
      const { description, runner, model } = await findPersona(
        config,
        name,
        inRepo,
        new Map([[name, files]]),
      );
      return { name, description, runner, model, files };
    } catch (error) {
      return { name, files, problem: messageOf(error) };
    }
  });
  const rank = ({ files }: AgentSummary): number => (files.some(isOwn) ? 0 : 1);
  return (await Promise.all(agents)).sort(
    (one, other) => rank(one) - rank(other) || one.name.localeCompare(other.name),
  );
}

export async function getAgent(session: Session, name: string, repo?: string): Promise<Persona> {
  return findPersona(session.config, name, await filesOf(session, repo));
}

/** Where a new agent's file would go. It throws if the name cannot be used. */
export function placeAgent({ config }: Session, name: string, override = false): PersonaFile {
  if (!NAME.test(name) || name === 'README')
    throw new InputError(
      'Start the name with a letter or a digit, and use up to 64 of these, dots, - and _.',
    );
  if (RUNNER_NAMES.some((runner) => runner === name.toLowerCase()))
    throw new InputError(`${name} is the name of a runner. Choose another.`);
  const known = personaFiles(config);
  // Some file systems do not tell `Reviewer.md` from `reviewer.md`.
  const twin = [...known.keys()].find((each) => each !== name && each.toLowerCase() === name.toLowerCase());
  if (twin) throw new InputError(`${name} differs from ${twin} only in case. Choose another name.`);
  const files = known.get(name) ?? [];
  const isBuiltIn = !files.every(isOwn);
  if (override && !isBuiltIn) throw new InputError(`${name} is not built in. Leave out --override.`);
  const origin = isBuiltIn && !override ? 'persona' : 'user';
  const taken = files.find((file) => (isBuiltIn ? file.origin === origin : true));
  if (taken)
    throw new InputError(`${name} exists. Edit ${taken.file}, or run \`daedalus agents remove ${name}\`.`);
  return { origin, file: join(personaFolders(config)[origin], `${name}.md`) };
}

export function createAgent(session: Session, agent: NewAgent): PersonaFile & { name: string } {
  const { name, override, prompt = '', description, runner, model, tools, env } = agent;
  const { origin, file } = placeAgent(session, name, override);
  const fields = stringify({ name, description, runner, model, tools, env });
  const text = `---\n${fields}---\n${prompt.trim()}\n`;
  parseAgentFile(name, text);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, text, { flag: 'wx', mode: 0o600 });
  return { name, origin, file };
}

/** Deletes the user's files of that name, and returns them. A built-in agent goes back to how it came. */
export function removeAgent({ config }: Session, name: string): string[] {
  const known = personaFiles(config);
  if (!known.has(name)) throw noSuchAgent(name, known.keys());
  const own = filesInUse(known.get(name)!).filter(isOwn);
  if (own.length === 0) throw new InputError(`${name} is built in, and you have no file that changes it.`);
  for (const { file } of own) rmSync(file);
  return own.map(({ file }) => file);
}
