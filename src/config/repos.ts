import { dirname, join } from 'node:path';
import { z } from 'zod';
import { InputError } from '../domain/errors.ts';
import { RUNNER_NAMES } from '../domain/run-input.ts';
import type { Secrets } from '../domain/secrets.ts';
import { splitCredentials } from '../forges/remote-url.ts';
import type { Config } from './config.ts';
import { homeOf, resolvePath } from './paths.ts';
import { parseRepoAddress } from './repo-address.ts';
import { defaultsSchema, repoEntrySchema, type RepoSettings } from './repo-schema.ts';
import { settingsFile } from './read-settings.ts';
import { readYamlFile, type YamlFile } from './yaml-file.ts';

/** It has a `url`, a `path` or both. */
export interface RepoEntry {
  alias: string;
  file: string;
  /** As written, so it may hold a credential. */
  url?: string;
  /** Absolute. */
  path?: string;
  /** Relative to `path`, which an entry with any has. */
  copy?: string[];
  settings: RepoSettings;
}

export interface RawEntry {
  alias: string;
  value: unknown;
  file: string;
  yaml: YamlFile;
}

const topLevelSchema = z
  .record(z.string(), z.unknown(), 'must hold "name: value" lines, not a list or bare text.')
  .nullish();
const urlSchema = z.union([z.string(), z.object({ url: z.string() }).transform(({ url }) => url)]);

/** The entries by alias. */
export function loadRepos(config: Config): Map<string, RepoEntry> {
  const repos = new Map<string, RepoEntry>();
  for (const raw of rawEntries(config)) {
    const entry = parseEntry(raw, config);
    if (!entry) continue;
    const earlier = repos.get(entry.alias);
    if (earlier) throw raw.yaml.error([raw.alias], `is also in ${earlier.file}. Remove one of the two.`);
    repos.set(entry.alias, entry);
  }
  return repos;
}

/** The `defaults` of `config.json`. JSON is YAML too, so its faults are found and named as an entry's are. */
export function loadDefaults(config: Config): RepoSettings {
  const yaml = readYamlFile(settingsFile(config.configDir), 'defaults');
  const written = yaml?.parse(topLevelSchema, yaml.data, [])?.defaults;
  const defaults = yaml?.parse(defaultsSchema, written ?? {}, ['defaults']) ?? {};
  const runner = RUNNER_NAMES.find((name) => name === config.runner);
  return runner ? { runner, ...defaults } : defaults;
}

/** It looks at URLs alone, so that a slip in another field does not stop the runs that are under way. */
export function remoteCredentials(config: Config): NonNullable<Secrets['remotes']> {
  const urls = rawEntries(config).map(({ value }) => urlSchema.safeParse(value).data);
  return Object.fromEntries(
    [config.variables.TARGET_REPO_URL, ...urls].flatMap((written = '') => {
      const { url, credential } = splitCredentials(written.trim());
      return credential ? [[url, credential]] : [];
    }),
  );
}

/** Where entries may stand. The config folder's files come last. */
export function repoFiles({ variables, checkoutDir, configDir }: Config): string[] {
  const named = variables.DAEDALUS_REPOS_FILE;
  const usual = [checkoutDir, configDir].flatMap((folder) => [
    join(folder, 'repos.yaml'),
    join(folder, 'repos.yml'),
  ]);
  return [...new Set(named ? [named] : usual)];
}

export function entriesIn(file: string, yaml: YamlFile | undefined): RawEntry[] {
  if (!yaml) return [];
  const entries = Object.entries(yaml.parse(topLevelSchema, yaml.data, []) ?? {});
  return entries.map(([alias, value]) => ({ alias, value, file, yaml }));
}

/** The names in `repos.yaml`, also of entries with a fault, which an edit may mend. */
export function entryNames(config: Config): string[] {
  return writtenEntries(config).map(({ alias }) => alias.normalize());
}

export function writtenEntries(config: Config): RawEntry[] {
  return repoFiles(config).flatMap((file) => entriesIn(file, readYamlFile(file)));
}

function rawEntries(config: Config): RawEntry[] {
  return repoFiles(config).flatMap((file) => {
    const yaml = readYamlFile(file);
    if (!yaml && config.variables.DAEDALUS_REPOS_FILE) {
      throw new InputError(`${file} does not exist. Check DAEDALUS_REPOS_FILE.`);
    }
    return entriesIn(file, yaml);
  });
}

export function parseEntry(
  { alias, value, file, yaml }: RawEntry,
  { variables }: Config,
): RepoEntry | undefined {
  if (/[:@]/.test(alias)) throw yaml.error([alias], 'has a key that is no alias. Write "alias: URL".');
  const written = typeof value === 'string' ? { url: value } : (value ?? {});
  const { url, path, copy, ...settings } = yaml.parse(repoEntrySchema, written, [alias]);
  if (url === undefined && path === undefined) {
    // Such a key only holds an anchor for other entries.
    if (/^(\.|_|x-)/.test(alias)) return undefined;
    throw yaml.error([alias], 'needs a url or a path, indented beneath it.');
  }
  const address = url === undefined ? undefined : parseRepoAddress(url, dirname(file), variables);
  if (url !== undefined && !address) {
    throw yaml.error(
      [alias, 'url'],
      'must be a clone URL, owner/repo, or a path that starts with /, ./ or ~/.',
    );
  }
  const folder = path === undefined ? undefined : resolvePath(path, dirname(file), homeOf(variables));
  if (address?.path && folder && address.path !== folder) {
    throw yaml.error([alias, 'url'], 'and path name two folders. Keep one.');
  }
  const clone = address?.path ?? folder;
  if (copy?.length && !clone) throw yaml.error([alias, 'copy'], 'needs a path: the clone to copy from.');
  return { alias: alias.normalize(), file, url: address?.url, path: clone, copy, settings };
}
