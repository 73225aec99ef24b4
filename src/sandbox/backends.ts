import type { Config } from '../config/config.ts';
import { homeOf } from '../config/paths.ts';
import { FinalError, RetryLaterError } from '../domain/errors.ts';
import type { SandboxKind } from '../domain/run-input.ts';
import { packagePath } from '../package-root.ts';
import { SingleFlight } from '../util/single-flight.ts';
import type { SandboxBackend } from './backend.ts';
import { BubblewrapBackend } from './bubblewrap/bubblewrap-backend.ts';
import { findBubblewrap } from './bubblewrap/find-bubblewrap.ts';
import { HostSystem } from './bubblewrap/host-system.ts';
import { DockerBackend } from './docker/docker-backend.ts';
import { findEngine } from './docker/engine.ts';
import type { Volumes } from './volumes.ts';

type Report = (text: string) => void;

export const NO_ENGINE =
  'No Docker engine answers. Start Docker, and check DOCKER_HOST and that your user may use its socket.';

/** Begins the name of an open project's sandbox, which no worker may clean up. */
export const SESSION_SANDBOX = 'open-';

/** An engine that restarts is back within minutes. */
function engineAway(): Error {
  return new RetryLaterError(NO_ENGINE, 0, 9);
}

/** Finds the back ends of this host. One that was missing is looked for again each time. */
export class Backends {
  private readonly found = new Map<SandboxKind, SandboxBackend>();
  private readonly searches = new SingleFlight<SandboxBackend | undefined>();

  constructor(
    private readonly config: Config,
    private readonly volumes: Volumes,
    private readonly hostId: string,
  ) {}

  /** Docker when an engine answers, and otherwise bubblewrap. There is no third way. */
  async choose(wanted: SandboxKind | undefined, report: Report): Promise<SandboxBackend> {
    const kind = wanted ?? this.config.sandbox;
    const backend = await this.find(kind ?? 'docker', report);
    if (backend) return backend;
    if (kind) throw new FinalError(NO_ENGINE);
    return this.get('bubblewrap', report);
  }

  /** The sandboxes of runs, on the back ends that this process has used. */
  async sandboxes(): Promise<string[]> {
    return (await Promise.all([...this.found.values()].map((backend) => backend.list().catch(() => []))))
      .flat()
      .filter((name) => !name.startsWith(SESSION_SANDBOX));
  }

  async removeSandboxesOf(run: string): Promise<void> {
    for (const backend of this.found.values()) {
      const own = (await backend.list()).filter((name) => name.startsWith(`${run}-`));
      await Promise.all(own.map((name) => backend.remove(name)));
    }
  }

  /** Throws if the engine that this host has been using no longer answers. */
  async checkEngine(): Promise<void> {
    if (this.found.has('docker') && !(await findEngine(this.config.variables))) throw engineAway();
  }

  /** The back end that a run already uses. */
  async get(kind: SandboxKind, report: Report = () => undefined): Promise<SandboxBackend> {
    const backend = await this.find(kind, report);
    if (!backend) throw engineAway();
    return backend;
  }

  private async find(kind: SandboxKind, report: Report): Promise<SandboxBackend | undefined> {
    const open = (): Promise<SandboxBackend | undefined> =>
      kind === 'docker' ? this.openDocker() : this.openBubblewrap(report);
    const backend = this.found.get(kind) ?? (await this.searches.run(kind, open));
    if (backend) this.found.set(kind, backend);
    return backend;
  }

  private async openDocker(): Promise<SandboxBackend | undefined> {
    const engine = await findEngine(this.config.variables);
    return engine && new DockerBackend(engine, this.volumes, this.hostId, this.config.images);
  }

  private async openBubblewrap(report: Report): Promise<SandboxBackend> {
    const { variables, dataDir, configDir, logDir } = this.config;
    const system = new HostSystem(
      variables.PATH ?? '',
      [dataDir, configDir, logDir, packagePath('')],
      homeOf(variables),
    );
    return new BubblewrapBackend(await findBubblewrap(this.config, report), system, this.volumes);
  }
}
