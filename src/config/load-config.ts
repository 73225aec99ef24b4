import { join } from 'node:path';
import { SANDBOX_KINDS } from '../domain/run-input.ts';
import { packagePath } from '../package-root.ts';
import type { Config, Variables } from './config.ts';
import { homeOf, resolvePath, standardFolder } from './paths.ts';
import { readApi } from './read-api.ts';
import { readSecrets } from './read-secrets.ts';
import { readSettingsFile } from './read-settings.ts';
import { readSources, tidy } from './sources.ts';
import { AMOUNT, badVariable, KEY_VARIABLES, mergeSources, type Source, URL_VARIABLES } from './variables.ts';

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
