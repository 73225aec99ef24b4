import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import { readJson } from '../util/json-file.ts';
import { isRunning } from '../util/processes.ts';

/** The embedded server of one data folder. */
export interface ServerInfo {
  pid: number;
  port: number;
  uiPort: number;
}

export function serverFile({ dataDir }: Config): string {
  return join(dataDir, 'temporal.json');
}

export function databaseFile({ dataDir }: Config): string {
  return join(dataDir, 'temporal.db');
}

export function serverLog({ logDir }: Config): string {
  return join(logDir, 'temporal.log');
}

export function runningServer(config: Config): ServerInfo | undefined {
  const info = readJson<ServerInfo>(serverFile(config));
  return info && isRunning(info.pid, databaseFile(config)) ? info : undefined;
}

export function isEmbedded({ temporal, variables }: Config): boolean {
  return !temporal.address && !variables.TEMPORAL_PROFILE;
}

export function uiUrl(config: Config): string | undefined {
  const port = isEmbedded(config) ? runningServer(config)?.uiPort : undefined;
  return port ? `http://localhost:${port}` : config.temporal.uiUrl?.replace(/\/+$/, '');
}

export function linkToRun(
  base: string | undefined,
  namespace: string,
  workflowId: string,
  runId: string,
): string | undefined {
  return (
    base &&
    `${base}/namespaces/${[namespace, 'workflows', workflowId, runId].map(encodeURIComponent).join('/')}/history`
  );
}
