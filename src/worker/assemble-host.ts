import type { Logger } from 'pino';
import type { Config } from '../config/config.ts';
import { remoteCredentials } from '../config/repos.ts';
import { defaultWebhookSecret, hostId, overlaySecrets, readRunSecrets } from '../config/state-files.ts';
import { messageOf } from '../domain/errors.ts';
import { dayOfHosts } from '../domain/hosts.ts';
import { ForgeCache } from '../forges/forge-cache.ts';
import { Mirrors } from '../git/mirrors.ts';
import { channelsOf } from '../notify/deliver.ts';
import { Backends } from '../sandbox/backends.ts';
import { Volumes } from '../sandbox/volumes.ts';
import { Admission } from '../steps/admission.ts';
import { AttemptLog } from '../steps/attempt-log.ts';
import { DependencyCache } from '../steps/dependency-cache.ts';
import { DiskGuard } from '../steps/disk-guard.ts';
import type { Host } from '../steps/host.ts';
import { RegistryMemo } from '../steps/registry-memo.ts';
import { Sites } from '../steps/sites.ts';
import { Slots } from '../steps/slots.ts';
import { Steering } from '../steps/steering.ts';
import { BackOff } from '../store/back-off.ts';
import { BlockHistory } from '../store/block-history.ts';
import { Store, storeFile } from '../store/database.ts';
import { EventLog } from '../store/event-log.ts';
import { Ledger } from '../store/ledger.ts';
import { Launcher } from '../util/launcher/launcher.ts';
import { proxyDispatcher } from '../util/proxy-dispatcher.ts';

type OwnSettings = Pick<Config, 'secrets' | 'dailyBudgetUsd'>;

/** The worker's own settings, read anew each time. */
function settingsReader(config: Config, reload: () => Config, log: Logger): () => OwnSettings {
  let own: OwnSettings = config;
  return () => {
    try {
      const fresh = reload();
      own = { ...fresh, secrets: { ...fresh.secrets, remotes: remoteCredentials(fresh) } };
    } catch (error) {
      log.warn(`Keeping the last settings that could be read: ${messageOf(error)}`);
    }
    return own;
  };
}

/** The worker's own keys, under those that the CLI left for the run. */
function secretsReader(config: Config, own: () => OwnSettings): Host['secrets'] {
  return (run) => {
    const secrets = overlaySecrets(own().secrets, readRunSecrets(config, run));
    const { webhook } = secrets;
    return {
      ...secrets,
      webhook: webhook && {
        ...webhook,
        signingSecret: webhook.signingSecret ?? defaultWebhookSecret(config),
      },
    };
  };
}

export function assembleHost(
  config: Config,
  reload: () => Config,
  log: Logger,
): { host: Host; store: Store } {
  const id = hostId(config);
  const { variables } = config;
  const volumes = new Volumes(config.dataDir, new Launcher().run);
  const store = new Store(storeFile(config.dataDir));
  const own = settingsReader(config, reload, log);
  const secrets = secretsReader(config, own);
  const elsewhere = (): ReturnType<typeof dayOfHosts> => dayOfHosts(host.peers, Date.now());
  const ledger = new Ledger(store, () => elsewhere().spent);
  const host: Host = {
    ...{ id, config, log, volumes, secrets, ledger },
    peers: [],
    dailyBudget: (asked) => Math.min(asked, own().dailyBudgetUsd ?? Infinity),
    backOff: (access) => new BackOff(store, access),
    admission: new Admission(store, ledger, config.maxRuns, elsewhere),
    disk: new DiskGuard(config.dataDir),
    attempts: new AttemptLog(),
    backends: new Backends(config, volumes, id),
    mirrors: new Mirrors(volumes),
    forgeCache: new ForgeCache(),
    events: new EventLog(store, (run) => channelsOf(secrets(run))),
    blocks: new BlockHistory(store),
    steering: new Steering(volumes),
    sites: new Sites(() => host),
    slots: new Slots(config.maxAgents),
    dependencies: new DependencyCache(),
    registries: new RegistryMemo(variables),
    dispatcher: proxyDispatcher(variables),
  };
  return { host, store };
}
