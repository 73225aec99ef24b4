import { join } from 'node:path';
import { fingerprint } from '../config/fingerprint.ts';
import { ensureDataDir, runningWorker, type WorkerInfo, workerTitle } from '../config/state-files.ts';
import { findEndpoint } from '../temporal/connect.ts';
import { isEmbedded, runningServer, uiUrl } from '../temporal/server-info.ts';
import { exclusively, startDaemon, stopDaemon } from '../util/background.ts';
import { ownCommand } from './own-command.ts';
import type { Session } from './session.ts';

export interface ServiceInfo {
  temporal: {
    address: string;
    namespace: string;
    embedded: boolean;
    pid: number | null;
    ui_url: string | null;
  };
  worker: { pid: number; host: string; api_url: string; log: string | null };
}

type Starter = Pick<Session, 'config' | 'environment' | 'report'>;

/** Otherwise glibc keeps each thread's peak for good. It reads these only when a process starts. */
export const FRUGAL_MALLOC = { MALLOC_ARENA_MAX: '2', MALLOC_MMAP_THRESHOLD_: '131072' };

function startBackgroundWorker({ config, environment }: Starter): Promise<WorkerInfo> {
  const { argv, env } = ownCommand(config, environment, ['worker', '--background']);
  return startDaemon({
    name: 'The worker',
    argv,
    env: { ...FRUGAL_MALLOC, ...env },
    logFile: config.logFile,
    ready: () => runningWorker(config),
  });
}

/** Starts what is not running: the embedded server, where none is named, and a worker in the background. */
export async function up(session: Starter): Promise<ServiceInfo> {
  const { config, report } = session;
  ensureDataDir(config);
  const { options, namespace } = await findEndpoint(config, report);
  const isCurrent = (info: WorkerInfo): boolean =>
    !info.background || info.fingerprint === fingerprint(options.address, namespace);
  let worker = runningWorker(config);
  if (!worker || !isCurrent(worker)) {
    worker = await exclusively(join(config.dataDir, 'service'), async () => {
      const running = runningWorker(config);
      if (running && isCurrent(running)) return running;
      if (running) await stopDaemon(running.pid, workerTitle(running.host));
      return startBackgroundWorker(session);
    });
  }
  const embedded = isEmbedded(config);
  return {
    temporal: {
      address: options.address ?? '',
      namespace,
      embedded,
      pid: (embedded && runningServer(config)?.pid) || null,
      ui_url: uiUrl(config) ?? null,
    },
    worker: {
      pid: worker.pid,
      host: worker.host,
      api_url: worker.apiUrl,
      log: worker.background ? config.logFile : null,
    },
  };
}

/** With a server of the user's own, the workers are the user's to run too. */
export async function ensureEmbeddedService(session: Session): Promise<void> {
  const { config, environment, report } = session;
  // The variable is meant for this one command. In the worker it would cap the runs of every other shell.
  const { DAEDALUS_DAILY_BUDGET_USD: _, ...lasting } = environment;
  if (isEmbedded(config)) await up({ config, report, environment: lasting });
}

/** Open runs lose nothing: their agents wait, at no cost, until the next `up`. */
export async function down({ config }: Session): Promise<{ worker: boolean; temporal: boolean }> {
  const worker = runningWorker(config);
  if (worker) await stopDaemon(worker.pid, workerTitle(worker.host));
  const { stopServer } = await import('../temporal/embedded-server.ts');
  return { worker: worker !== undefined, temporal: await stopServer(config) };
}
