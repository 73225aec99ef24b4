import { rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import type { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { destination, type Level, type Logger, pino } from 'pino';
import { admissionActivities } from '../activities/admission-activities.ts';
import { controlActivities } from '../activities/control-activities.ts';
import { errandActivities } from '../activities/errand-activities.ts';
import { followUpActivities } from '../activities/follow-up-activities.ts';
import { foremanActivities, foremanErrands } from '../activities/foreman-activities.ts';
import { presenceActivities } from '../activities/presence-activities.ts';
import { reconstructActivities } from '../activities/reconstruct-activities.ts';
import { reviewActivities } from '../activities/review-activities.ts';
import { deskErrands, sessionActivities } from '../activities/session-activities.ts';
import { ticketActivities } from '../activities/ticket-activities.ts';
import { workActivities } from '../activities/work-activities.ts';
import type { Config } from '../config/config.ts';
import { fingerprint } from '../config/fingerprint.ts';
import {
  ensureDataDir,
  hostId,
  runningWorker,
  workerFile,
  type WorkerInfo,
  workerTitle,
} from '../config/state-files.ts';
import { FinalError } from '../domain/errors.ts';
import type { HostReport } from '../domain/hosts.ts';
import { ADMISSION_QUEUE, controlQueue, SHARED_QUEUE, workQueue } from '../domain/protocol.ts';
import { type Channel, deliver } from '../notify/deliver.ts';
import { packagePath } from '../package-root.ts';
import type { Host } from '../steps/host.ts';
import type { Store } from '../store/database.ts';
import { Outbox } from '../store/outbox.ts';
import { connect, ensureSearchAttributes, findEndpoint } from '../temporal/connect.ts';
import { listExecutions } from '../temporal/read-status.ts';
import { runReader } from '../temporal/run-reader.ts';
import { linkToRun, uiUrl } from '../temporal/server-info.ts';
import { exclusively } from '../util/background.ts';
import { writeJson } from '../util/json-file.ts';
import { startApi } from './api.ts';
import { assembleHost } from './assemble-host.ts';
import { doorkeeper } from './doorkeeper.ts';
import { Janitor } from './janitor.ts';
import { KeySweeper } from './key-sweeper.ts';
import { Presence } from './presence.ts';

export interface WorkerSettings {
  /** Called again whenever keys are needed. */
  loadConfig: () => Config;
  background: boolean;
  /** Left out: stdout. */
  logFile?: string;
}

export interface RunningWorker {
  /** Lets go of the agents, which carry on. */
  stop(): void;
  stopped: Promise<void>;
}

function routeTemporalLogs(log: Logger): void {
  const logger = new DefaultLogger('WARN', ({ level, message, meta }) => {
    // Activities log their own failures, without the secrets, and most of the queues have no workflows.
    if (!/^(Activity failed|No (workflows|activities) registered)/.test(message))
      log[level.toLowerCase() as Level]({ ...meta, source: 'temporal' }, message);
  });
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { forward: {}, filter: { core: 'ERROR', other: 'ERROR' } } },
  });
}

function openOutbox(host: Host, store: Store, client: Client): Outbox {
  const linkTo = async (run: string): Promise<string | undefined> => {
    const [found] = await listExecutions(client, { ids: [run] }).catch(() => []);
    return found && linkToRun(uiUrl(host.config), client.options.namespace, found.workflowId, found.runId);
  };
  const outbox = new Outbox(
    store,
    async (channel, event) => {
      const temporalUrl = channel === 'slack' ? await linkTo(event.workflow_id) : undefined;
      await deliver(channel as Channel, event, { secrets: host.secrets(event.workflow_id), temporalUrl });
    },
    host.log,
  );
  host.events.onDelivery(() => outbox.wake());
  outbox.wake();
  return outbox;
}

/** Two queues that all hosts share, and this host's own two, so that control never waits behind agents. */
function queuesOf(host: Host, report: () => HostReport): WorkerOptions[] {
  const errands = {
    ...errandActivities(host),
    ...followUpActivities(host),
    ...ticketActivities(host),
    ...deskErrands(host),
    ...foremanErrands(host),
  };
  return [
    {
      taskQueue: ADMISSION_QUEUE,
      activities: admissionActivities(host),
      tuner: doorkeeper(host.admission),
      maxConcurrentActivityTaskPolls: 1,
    },
    {
      taskQueue: SHARED_QUEUE,
      activities: errands,
      workflowBundle: { codePath: packagePath('dist/workflows.js') },
      // Queued, paused and followed runs are many, and are quick to replay.
      maxCachedWorkflows: 30 + 2 * host.config.maxRuns,
      // One thread runs them all. More at once would only overtake each other, and reach the queue out of order.
      maxConcurrentWorkflowTaskExecutions: 4,
      maxConcurrentWorkflowTaskPolls: 2,
      // After a crash, this is how long each open run waits for the worker that had it in memory.
      stickyQueueScheduleToStartTimeout: '2 seconds',
    },
    {
      taskQueue: workQueue(host.id),
      activities: workActivities(host),
      maxConcurrentActivityTaskExecutions: host.config.maxAgents,
    },
    {
      taskQueue: controlQueue(host.id),
      activities: {
        ...controlActivities(host),
        ...reviewActivities(host),
        ...foremanActivities(host),
        ...reconstructActivities(host),
        ...sessionActivities(host),
        ...presenceActivities(report),
        ...errands,
      },
      maxConcurrentActivityTaskExecutions: 500,
    },
  ];
}

async function start(config: Config, settings: WorkerSettings): Promise<RunningWorker> {
  // A log that cannot be written, as on a full disk, is no reason to stop.
  const output = destination({ dest: settings.logFile ?? 1, sync: true }).on('error', () => undefined);
  const log = pino({ level: config.logLevel }, output);
  const endpoint = await findEndpoint(config, (text) => log.info(text));
  const client = await connect(endpoint);
  await ensureSearchAttributes(client);
  routeTemporalLogs(log);

  const { host, store } = assembleHost(config, settings.loadConfig, log);
  const connection = await NativeConnection.connect(endpoint.options);
  const { namespace } = endpoint;
  // A cancellation travels in the reply to a heartbeat, so heartbeats must not be held back.
  const common = {
    connection,
    namespace,
    identity: `${host.id}@${hostname()}`,
    maxHeartbeatThrottleInterval: '900 milliseconds',
  } as const;
  const presence = new Presence(host, client);
  const { close, publicUrl, ...api } = await startApi(
    host,
    runReader(client, config),
    () => presence.reachesTemporal,
  );
  await presence.arrive();
  const workers = await Promise.all(
    queuesOf(host, () => presence.report(publicUrl)).map((queue) =>
      Worker.create({ ...common, ...queue, shutdownForceTime: '10 seconds' }),
    ),
  );
  const outbox = openOutbox(host, store, client);
  const stopping = new AbortController();
  const running = [
    ...workers.map((worker) => worker.run()),
    new Janitor(host, client, new KeySweeper(config, client, outbox)).run(stopping.signal),
    presence.run(stopping.signal),
  ];
  const stop = (): void => {
    stopping.abort();
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  const stopped = Promise.all(running).finally(async () => {
    stop();
    outbox.stop();
    close();
    await rm(workerFile(config), { force: true });
  });
  // A fault in one agent's stream must not take the other runs down with it.
  process.on('unhandledRejection', (error) => log.error({ err: error }, 'Unhandled rejection'));

  const { address } = endpoint.options;
  const info: WorkerInfo = {
    pid: process.pid,
    host: host.id,
    ...api,
    background: settings.background,
    fingerprint: fingerprint(address, namespace),
  };
  await writeJson(workerFile(config), info);
  log.info({ host: host.id, address, namespace }, 'The worker is ready');
  return { stop, stopped: stopped.then(() => undefined) };
}

/** The composition root. One data folder has one worker. */
export function startWorker(settings: WorkerSettings): Promise<RunningWorker> {
  const config = settings.loadConfig();
  ensureDataDir(config);
  return exclusively(workerFile(config), () => {
    const other = runningWorker(config);
    if (other) {
      throw new FinalError(
        `A worker (pid ${other.pid}) already uses ${config.dataDir}. Stop it with \`daedalus down\`, or set another DAEDALUS_DATA_DIR.`,
      );
    }
    // Left to itself, V8 lets garbage grow to several times what is alive.
    setFlagsFromString('--heap-growing-percent=30');
    setFlagsFromString('--max-semi-space-size=4');
    // And it keeps pages that are half empty, so the process would creep up over the days.
    setFlagsFromString('--compact-on-every-full-gc');
    process.title = workerTitle(hostId(config));
    return start(config, settings);
  });
}
