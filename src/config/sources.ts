import { dirname, join } from 'node:path';
import { InputError } from '../domain/errors.ts';
import type { Variables } from './config.ts';
import { readEnvFile } from './env-file.ts';
import { homeOf, isExplicitPath, isFolder, resolvePath, standardFolder } from './paths.ts';
import { badVariable, KNOWN_VARIABLES, mergeSources, PATH_VARIABLES, type Source } from './variables.ts';

function addFile(sources: Source[], file: string, home: string): boolean {
  const source = readEnvFile(file, mergeSources(sources));
  if (source) sources.push(tidy(source, dirname(file), home));
  return source !== undefined;
}

/** The config folder, and the sources that may name it. */
export function findConfigDir(
  env: Variables,
  envFile: string | undefined,
  checkoutDir: string,
): { sources: Source[]; configDir: string } {
  const home = homeOf(env);
  const sources = [tidy({ name: 'the environment', values: env }, '.', home)];
  if (envFile && !addFile(sources, envFile, home))
    throw new InputError(`${envFile} does not exist. Check --env-file.`);
  // A Python virtual environment often has this name.
  if (!isFolder(join(checkoutDir, '.env'))) addFile(sources, join(checkoutDir, '.env'), home);
  return { sources, configDir: mergeSources(sources).DAEDALUS_CONFIG_DIR ?? standardFolder('config', env) };
}

/** The current folder's `.env` is never among them: a target repo could redirect the key with it. */
export function readSources(
  env: Variables,
  envFile: string | undefined,
  checkoutDir: string,
): { sources: Source[]; configDir: string } {
  const { sources, configDir } = findConfigDir(env, envFile, checkoutDir);
  addFile(sources, join(configDir, '.env'), homeOf(env));
  if ((mergeSources(sources).DAEDALUS_CONFIG_DIR ?? configDir) !== configDir) {
    throw badVariable(
      sources,
      'DAEDALUS_CONFIG_DIR',
      'has no effect in this file. Set it in the environment',
    );
  }
  return { sources, configDir };
}

/** Drops empty values, and makes paths absolute, so that they mean the same to every process. */
export function tidy(source: Source, folder: string, home: string): Source {
  const entries = Object.entries(source.values).flatMap(([name, raw]): [string, string][] => {
    const value = KNOWN_VARIABLES.includes(name) ? raw?.trim() : raw;
    if (!value) return [];
    const isPath = PATH_VARIABLES.includes(name) || (name === 'TARGET_REPO_URL' && isExplicitPath(value));
    return [[name, isPath ? resolvePath(value, folder, home) : value]];
  });
  return { ...source, values: Object.fromEntries(entries) };
}
