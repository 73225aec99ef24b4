import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common/lib/time';
import { execa } from 'execa';
import getPort from 'get-port';
import type { Config } from '../config/config.ts';
import { ensureDataDir } from '../config/state-files.ts';
import { SEARCH_ATTRIBUTES } from '../domain/protocol.ts';
import { exclusively, startDaemon, stopDaemon } from '../util/background.ts';
import { ensureTool, type Tool } from '../util/install-tool.ts';
import { readJson, writeJson } from '../util/json-file.ts';
import { databaseFile, runningServer, serverFile, type ServerInfo, serverLog } from './server-info.ts';

const CLI_VERSION = '1.7.0';
const LOOPBACK = '127.0.0.1';
const RETENTION = '365 days';

/** The development server's defaults add 100 ms to every activity. */
const TUNING = [
  'history.transferProcessorMaxPollRPS=1000',
  'history.visibilityProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxPollRPS=1000',
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
  'frontend.namespaceRPS.visibility=1000',
];

export const TEMPORAL: Tool = {
  program: 'temporal',
  condaPackage: 'temporalio-cli',
  async fetch(prefix) {
    const query = `platform=${process.platform}&arch=${process.arch === 'x64' ? 'amd64' : process.arch}`;
    const reply = await fetch(`https://temporal.download/cli/archive/v${CLI_VERSION}?${query}`);
    if (!reply.ok || !reply.body) throw new Error(`the download answered ${reply.status}`);
    await mkdir(join(prefix, 'bin'), { recursive: true });
    await execa('tar', ['-xzf', '-', '-C', join(prefix, 'bin'), 'temporal'], {
      input: Readable.fromWeb(reply.body),
    });
  },
  remedy:
    'Install the Temporal CLI (`brew install temporal`, or see docs.temporal.io/cli), or set TEMPORAL_ADDRESS.',
};

/** True once the server answers. Its own default would forget a run a day after its end. */
async function keepHistories(port: number): Promise<boolean> {
  const connection = Connection.lazy({ address: `${LOOPBACK}:${port}`, interceptors: [] });
  try {
    const request = { namespace: 'default', config: { workflowExecutionRetentionTtl: msToTs(RETENTION) } };
    await connection.withDeadline(Date.now() + 2000, () =>
      connection.workflowService.updateNamespace(request),
    );
    return true;
  } catch {
    return false;
  } finally {
    await connection.close();
  }
}

async function start(config: Config, report: (text: string) => void): Promise<ServerInfo> {
  const program = await ensureTool(TEMPORAL, config, report);
  // Two data folders that both wanted Temporal's usual ports could each end up on the other's server.
  const usual = config.variables.DAEDALUS_DATA_DIR ? undefined : { port: 7233, uiPort: 8233 };
  const last = readJson<ServerInfo>(serverFile(config)) ?? usual;
  const port = await getPort({ port: last?.port, host: LOOPBACK });
  const uiPort = await getPort({ port: config.temporal.uiPort ?? last?.uiPort, host: LOOPBACK });
  const argv = [
    [program, 'server', 'start-dev', '--ip', LOOPBACK, '--port', `${port}`, '--ui-port', `${uiPort}`],
    ['--db-filename', databaseFile(config), '--sqlite-pragma', 'journal_mode=WAL', '--log-level', 'error'],
    ...Object.values(SEARCH_ATTRIBUTES).map((name) => ['--search-attribute', `${name}=Keyword`]),
    ...TUNING.map((setting) => ['--dynamic-config-value', setting]),
  ].flat();
  // Temporal exits when it can find no name for its uid.
  const env = { HOME: config.dataDir, USER: 'daedalus' };
  const logFile = serverLog(config);
  const ready = async (pid: number): Promise<ServerInfo | undefined> =>
    (await keepHistories(port)) ? { pid, port, uiPort } : undefined;
  const info = await startDaemon({ name: 'Temporal', argv, env, logFile, ready });
  await writeJson(serverFile(config), info);
  return info;
}

/** The real Temporal server, on a SQLite file, on loopback. */
export async function ensureServer(config: Config, report: (text: string) => void): Promise<ServerInfo> {
  ensureDataDir(config);
  // A port that was free a moment ago can be taken by the time the server wants it.
  const retryIfPortTaken = (error: Error): Promise<ServerInfo> =>
    error.message.includes('address already in use') ? start(config, report) : Promise.reject(error);
  return exclusively(
    serverFile(config),
    async () => runningServer(config) ?? start(config, report).catch(retryIfPortTaken),
  );
}

export async function stopServer(config: Config): Promise<boolean> {
  const info = runningServer(config);
  if (info) await stopDaemon(info.pid, databaseFile(config));
  return info !== undefined;
}
