import { dirname, join } from 'node:path';
import { InputError } from '../domain/errors.ts';
import { SANDBOX_KINDS } from '../domain/run-input.ts';
import { packagePath } from '../package-root.ts';
import type { Config, Variables } from './config.ts';
import { readEnvFile } from './env-file.ts';
import { homeOf, isExplicitPath, isFolder, resolvePath, standardFolder } from './paths.ts';
import { readApi } from './read-api.ts';
import { readSecrets } from './read-secrets.ts';
import { readSettingsFile } from './read-settings.ts';
import {
  AMOUNT,
  badVariable,
  KEY_VARIABLES,
  KNOWN_VARIABLES,
  mergeSources,
  PATH_VARIABLES,
  type Source,
  URL_VARIABLES,
} from './variables.ts';

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;

export function loadConfig(options: { env: Variables; envFile?: string }): Config {
  return loadConfigOf(packagePath(''), options);
}

export function loadConfigOf(checkoutDir: string, options: { env: Variables; envFile?: string }): Config {
  const envFile = options.envFile ? resolvePath(options.envFile, '.', homeOf(options.env)) : undefined;
  const { sources, configDir } = readSources(options.env, envFile, checkoutDir);
  checkKeysAndUrls(sources);
  const settings = readSettingsFile(configDir);
  const home = homeOf(options.env);
  sources.push(tidy({ name: 'config.json', values: { DAEDALUS_DATA_DIR: settings['data-dir'] } }, '.', home));
  const variables = mergeSources(sources);
  const dataDir = variables.DAEDALUS_DATA_DIR ?? standardFolder('data', options.env);
  const logDir = variables.DAEDALUS_LOG_DIR ?? join(dataDir, 'logs');
  const logFile = variables.DAEDALUS_LOG_DIR ? undefined : settings['log-file'];
  return {
    variables,
    checkoutDir,
    dataDir,
    configDir,
    logDir,
    logLevel: choice(sources, 'DAEDALUS_LOG_LEVEL', LOG_LEVELS) ?? (settings.debug ? 'debug' : 'info'),
    logFile: resolvePath(logFile ?? 'worker.log', logDir, home),
    debug: settings.debug,
    noTmux: settings['no-tmux'],
    runner: settings.runner,
    imagePrefix: settings['image-prefix'],
    auth: { token: settings['auth-token'], expiryHours: settings['auth-expiry'] ?? 24 },
    envFile,
    secrets: readSecrets(sources),
    sandbox: choice(sources, 'DAEDALUS_SANDBOX', SANDBOX_KINDS),
    images: {
      agent: variables.CLAUDE_IMAGE ?? 'daedalus:latest',
      qa: variables.CLAUDE_QA_IMAGE ?? 'daedalus-qa:latest',
      base: variables.DAEDALUS_BASE_IMAGE,
      buildNetwork: variables.DAEDALUS_BUILD_NETWORK,
    },
    maxAgents: count(sources, 'DAEDALUS_MAX_AGENTS', 1000) ?? 12,
    maxRuns: count(sources, 'DAEDALUS_MAX_RUNS', 1000) ?? 6,
    dailyBudgetUsd: dollars(sources, 'DAEDALUS_DAILY_BUDGET_USD'),
    api: readApi(sources),
    temporal: {
      address: variables.TEMPORAL_ADDRESS,
      uiUrl: variables.TEMPORAL_UI_URL,
      uiPort: count(sources, 'TEMPORAL_UI_PORT', 65_535),
    },
  };
}

/** The current folder's `.env` is never among them: a target repo could redirect the key with it. */
function readSources(
  env: Variables,
  envFile: string | undefined,
  checkoutDir: string,
): { sources: Source[]; configDir: string } {
  const home = homeOf(env);
  const sources = [tidy({ name: 'the environment', values: env }, '.', home)];
  const add = (file: string): boolean => {
    const source = readEnvFile(file, mergeSources(sources));
    if (source) sources.push(tidy(source, dirname(file), home));
    return source !== undefined;
  };

  if (envFile && !add(envFile)) throw new InputError(`${envFile} does not exist. Check --env-file.`);
  // A Python virtual environment often has this name.
  if (!isFolder(join(checkoutDir, '.env'))) add(join(checkoutDir, '.env'));
  const configDir = mergeSources(sources).DAEDALUS_CONFIG_DIR ?? standardFolder('config', env);
  add(join(configDir, '.env'));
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
function tidy(source: Source, folder: string, home: string): Source {
  const entries = Object.entries(source.values).flatMap(([name, raw]): [string, string][] => {
    const value = KNOWN_VARIABLES.includes(name) ? raw?.trim() : raw;
    if (!value) return [];
    const isPath = PATH_VARIABLES.includes(name) || (name === 'TARGET_REPO_URL' && isExplicitPath(value));
    return [[name, isPath ? resolvePath(value, folder, home) : value]];
  });
  return { ...source, values: Object.fromEntries(entries) };
}

function checkKeysAndUrls(sources: readonly Source[]): void {
  const variables = mergeSources(sources);
  for (const name of KEY_VARIABLES) {
    if (/[^!-~]/.test(variables[name] ?? '')) {
      throw badVariable(sources, name, 'holds a space or a character that no key has. Paste it again');
    }
  }
  for (const name of URL_VARIABLES) {
    const url = variables[name];
    if (url !== undefined && !(/^https?:\/\/\S+$/i.test(url) && URL.canParse(url))) {
      throw badVariable(sources, name, 'must be a URL that starts with https:// or http://');
    }
  }
}

function choice<T extends string>(
  sources: readonly Source[],
  name: string,
  choices: readonly T[],
): T | undefined {
  const value = mergeSources(sources)[name]?.toLowerCase();
  const chosen = choices.find((candidate) => candidate === value);
  if (value !== chosen) throw badVariable(sources, name, `must be one of ${choices.join(', ')}`);
  return chosen;
}

function dollars(sources: readonly Source[], name: string): number | undefined {
  const value = mergeSources(sources)[name];
  if (value === undefined) return undefined;
  if (AMOUNT.test(value) && /[1-9]/.test(value)) return Number(value.replace('$', ''));
  throw badVariable(sources, name, 'must be a number above 0, such as 50 or 7.50');
}

function count(sources: readonly Source[], name: string, max: number): number | undefined {
  const value = mergeSources(sources)[name];
  if (value === undefined) return undefined;
  if (/^\d+$/.test(value) && Number(value) >= 1 && Number(value) <= max) return Number(value);
  throw badVariable(sources, name, `must be a whole number from 1 to ${max}`);
}
