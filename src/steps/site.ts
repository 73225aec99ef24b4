import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import type { EventBody } from '../domain/events.ts';
import type { RunInput } from '../domain/run-input.ts';
import type { EgressPolicy } from '../gateway/destinations.ts';
import type { EgressObserver } from '../gateway/egress-proxy.ts';
import { forwardedPorts, forwardsOf } from '../gateway/forwards.ts';
import type { Mirror } from '../git/mirror.ts';
import { settleIndex } from '../git/settle-index.ts';
import { Snapshot } from '../git/snapshot.ts';
import { type Pin, pinsOf, type Submodule } from '../git/submodules.ts';
import { checkOut, checkOutSubmodules } from '../git/workspace.ts';
import type { Project } from '../proof/toolchain.ts';
import type { Environment, Mount, SandboxBackend } from '../sandbox/backend.ts';
import { INSIDE, MCP_PORT, MODEL_PORT, PROXY_PORT } from '../sandbox/layout.ts';
import { Sandbox } from '../sandbox/sandbox.ts';
import type { SystemFiles } from '../sandbox/system-files.ts';
import { allOrNothing } from '../util/all-or-nothing.ts';
import { readJson, writeJson } from '../util/json-file.ts';
import { copyExcludes, COPIED } from './copied-files.ts';
import type { Host } from './host.ts';
import { readRecords, type StepRecord } from './records.ts';
import { upstreamAccess, type View } from './upstreams.ts';

/** What a run found out when it started. */
export interface RunContext {
  input: RunInput;
  /** Tests, prompts and settings come from this commit, and the change is measured against it. */
  base: { branch: string; commit: string };
  /** Where the work begins: the base, or the tip of the branch that the run continues. */
  start: string;
  /** Where the run's branch stood on the remote. Empty if it did not exist. */
  lease: string;
  /** Every gitlink of the base, at any depth. */
  submodules: Submodule[];
  project: Project;
  /** The test command, made to give per-test results. */
  instrumented?: { command: string; env: Record<string, string> };
  environment: Environment;
  hostRegistries: { destinations: string[]; env: Record<string, string> };
  cacheKey: string;
}

const REMOVAL_DELAY_MS = 60_000;

export function workVolume(run: string): string {
  return `work/${run}`;
}

/** One run on its host: its files, its records, and the sandboxes that it may open. */
export class Site {
  readonly run: string;
  readonly mirror: Mirror;
  private base: Promise<Snapshot> | undefined;

  constructor(
    readonly host: Host,
    readonly context: RunContext,
    readonly backend: SandboxBackend,
    private readonly system: SystemFiles,
  ) {
    this.run = context.input.id;
    this.mirror = host.mirrors.of(context.input.repo.url);
    mkdirSync(this.path('steps'), { recursive: true });
    mkdirSync(this.logFile(''), { recursive: true, mode: 0o700 });
  }

  volume(name: string): string {
    return `${workVolume(this.run)}/${name}`;
  }

  path(name: string): string {
    return this.host.volumes.path(this.volume(name));
  }

  logFile(name: string): string {
    return join(this.host.config.logDir, this.run, name);
  }

  emit(body: EventBody, key?: string): void {
    this.host.events.record(this.run, body, key);
  }

  baseFiles(): Promise<Snapshot> {
    this.base ??= Snapshot.of(this.mirror, this.context.base.commit).catch((error: unknown) => {
      this.base = undefined;
      throw error;
    });
    return this.base;
  }

  record<Kind extends StepRecord['kind']>(
    step: string,
    _kind?: Kind,
  ): Extract<StepRecord, { kind: Kind }> | undefined {
    return readJson(this.path(`steps/${step}.json`));
  }

  records(): StepRecord[] {
    return readRecords(this.path('steps'));
  }

  saveRecord(record: StepRecord): Promise<void> {
    return writeJson(this.path(`steps/${record.step}.json`), record);
  }

  pins(commit: string): Promise<Pin[]> {
    return pinsOf(this.mirror, this.context.submodules, commit);
  }

  /**
   * Puts `commit` in the workspace of the sandbox `name`, which no sandbox may have been able to write to.
   * Submodules stay as they are.
   */
  checkOut(name: string, commit: string): Promise<void> {
    return checkOut(
      this.mirror,
      this.path(`${name}/workspace`),
      commit,
      this.excludes(''),
      this.context.base,
    );
  }

  private excludes(prefix: string): string[] {
    const { gitExclude, copy } = this.context.input.settings;
    return [...this.context.project.artefacts, ...gitExclude, ...copyExcludes(copy?.paths ?? [], prefix)];
  }

  private async fill(name: string, commit: string, settled: boolean): Promise<void> {
    const workspace = `${name}/workspace`;
    // These go in first, while the commit has no link there that they could be written through.
    if (this.context.input.settings.copy)
      await this.host.volumes.fill(this.volume(workspace), this.volume(COPIED));
    const [pins] = await allOrNothing([this.pins(commit), this.checkOut(name, commit)]);
    await checkOutSubmodules(this.mirror, this.path(workspace), pins, (path) => this.excludes(`${path}/`));
    if (settled) await settleIndex(this.path(workspace), this.host.volumes.run);
    await this.backend.handOver(this.volume(name));
  }

  /**
   * Makes fresh volumes for the sandbox `name`: a workspace at `commit`, a home, and the `others`.
   * `meanwhile` runs beside the checkout, and may start the sandbox as long as it runs nothing in it.
   * A `settled` workspace takes a little longer to make, and git is quicker in it.
   */
  async layOut(
    name: string,
    commit: string,
    others: string[],
    { meanwhile, settled = false }: { meanwhile?: () => Promise<void>; settled?: boolean } = {},
  ): Promise<void> {
    const { volumes } = this.host;
    if (existsSync(this.path(name))) {
      // A dead worker's sandbox may still be writing there.
      await this.backend.remove(`${this.run}-${name}`);
      await volumes.remove(this.volume(name));
    }
    await Promise.all(
      ['workspace', 'home', ...others].map((each) => volumes.create(this.volume(`${name}/${each}`))),
    );
    await allOrNothing([this.fill(name, commit, settled), meanwhile?.()]);
  }

  /** Deleting a large tree slows down the making of the next, so it waits. The janitor takes what is left. */
  removeLater(name: string): void {
    if (!existsSync(this.path(name))) return;
    // The name may be used again before then.
    const aside = `spent-${randomUUID()}`;
    renameSync(this.path(name), this.path(aside));
    setTimeout(
      () => void this.host.volumes.remove(this.volume(aside)).catch(() => undefined),
      REMOVAL_DELAY_MS,
    ).unref();
  }

  sandbox(name: string, mounts: Mount[], writable = true, view: View = 'after'): Sandbox {
    const { input, environment, project, hostRegistries } = this.context;
    const upstreams = upstreamAccess(this.host, input, view);
    return new Sandbox(this.backend, this.system, {
      name: `${this.run}-${name}`,
      environment,
      limits: input.settings.limits,
      env: { ...hostRegistries.env, ...project.env, ...upstreams.env },
      ports: [MCP_PORT, MODEL_PORT, PROXY_PORT, ...forwardedPorts(this.listed()).keys()],
      mounts: [
        { volume: this.volume(`${name}/workspace`), target: INSIDE.workspace, writable },
        { volume: this.volume(`${name}/home`), target: INSIDE.home, writable: true },
        { volume: `${this.host.mirrors.volumeOf(input.repo.url)}/objects`, target: INSIDE.objects },
        ...upstreams.mounts,
        ...mounts,
      ],
    });
  }

  /** Answers a sandbox's proxy port and its forwarded ports. */
  egress(
    reach: Omit<EgressPolicy, 'listed'>,
    observer: EgressObserver = {},
  ): Map<number, (connection: Duplex) => void> {
    return forwardsOf(
      { listed: this.listed(), ...reach },
      {
        refused: (destination) => {
          const text = `A sandbox was refused ${destination}. To allow it, add it to \`egress\` in the repo’s entry.`;
          this.emit({ type: 'note', text }, `refused-${destination}`);
        },
        ...observer,
      },
    );
  }

  private listed(): string[] {
    return [...this.context.input.settings.egress, ...this.context.hostRegistries.destinations];
  }
}
