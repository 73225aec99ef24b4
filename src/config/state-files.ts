import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Secrets, secretsSchema } from '../domain/secrets.ts';
import { readJson, writeJson } from '../util/json-file.ts';
import { isRunning } from '../util/processes.ts';
import type { Config } from './config.ts';

/** How the CLI finds the worker of its data folder. */
export interface WorkerInfo {
  pid: number;
  host: string;
  apiUrl: string;
  token: string;
  /** What it runs and what it is connected to. A background worker with another is replaced. */
  fingerprint: string;
  background: boolean;
}

export function ensureDataDir({ dataDir, logDir, logFile }: Config): void {
  for (const folder of [dataDir, logDir, dirname(logFile)])
    mkdirSync(folder, { recursive: true, mode: 0o700 });
}

/** A random value that is made once for each data folder. */
function lasting(config: Config, name: string, make: () => string): string {
  const file = join(config.dataDir, name);
  try {
    writeFileSync(file, `${make()}\n`, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
  return readFileSync(file, 'utf8').trim();
}

export function hostId(config: Config): string {
  return lasting(config, 'host-id', () => randomBytes(4).toString('hex'));
}

export function defaultWebhookSecret(config: Config): string {
  return lasting(config, 'webhook-secret', () => `whsec_${randomBytes(32).toString('base64')}`);
}

export function workerTitle(host: string): string {
  return `daedalus worker ${host}`;
}

export function workerFile({ dataDir }: Config): string {
  return join(dataDir, 'worker.json');
}

export function runningWorker(config: Config): WorkerInfo | undefined {
  const info = readJson<WorkerInfo>(workerFile(config));
  return info && isRunning(info.pid, workerTitle(info.host)) ? info : undefined;
}

export function secretsFolder({ dataDir }: Config): string {
  return join(dataDir, 'secrets');
}

/** The keys of the shell that started a run, for a worker that was started from another. */
export function readRunSecrets(config: Config, run: string): Secrets {
  return secretsSchema.parse(readJson(join(secretsFolder(config), `${run}.json`)) ?? {});
}

export function overlaySecrets(under: Secrets, over: Secrets): Secrets {
  const given = Object.fromEntries(Object.entries(over).filter(([, group]) => group !== undefined));
  return { ...under, ...given, remotes: { ...under.remotes, ...over.remotes } };
}

export function refreshRunSecrets(config: Config, run: string, secrets: Secrets): Promise<void> {
  return writeJson(
    join(secretsFolder(config), `${run}.json`),
    overlaySecrets(readRunSecrets(config, run), secrets),
  );
}
