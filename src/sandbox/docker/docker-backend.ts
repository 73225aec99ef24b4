import { type Duplex, PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import type { Config } from '../../config/config.ts';
import type {
  Environment,
  Exit,
  ForegroundSandbox,
  ImageChoice,
  SandboxBackend,
  SandboxSpec,
  Stdio,
} from '../backend.ts';
import { INSIDE } from '../layout.ts';
import type { Volumes } from '../volumes.ts';
import { type Engine, hasStatus } from './engine.ts';
import { Images, RUNTIME_FOLDER } from './images.ts';

const HOST_LABEL = 'daedalus.host';
const NAME_LABEL = 'daedalus.sandbox';
const UNPRIVILEGED = { uid: 1000, gid: 1000 };

type Attached = Stdio & Pick<ForegroundSandbox, 'errors'>;

async function stateOf(
  container: Docker.Container,
): Promise<Docker.ContainerInspectInfo['State'] | undefined> {
  try {
    return (await container.inspect()).State;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

async function exitOf(container: Docker.Container): Promise<Exit> {
  const { StatusCode } = (await container.wait()) as { StatusCode: number };
  return {
    code: StatusCode,
    outOfMemory: StatusCode !== 0 && Boolean((await stateOf(container))?.OOMKilled),
  };
}

async function removeContainer(container: Docker.Container): Promise<void> {
  try {
    await container.remove({ force: true, v: true });
  } catch (error) {
    if (hasStatus(error, 404)) return;
    if (!hasStatus(error, 409)) throw error;
    // Another removal is under way, and the name is taken until it ends.
    await sleep(10);
    await removeContainer(container);
  }
}

export class DockerBackend implements SandboxBackend {
  readonly kind = 'docker';
  readonly limited = true;
  readonly user: SandboxBackend['user'];
  readonly caller: SandboxBackend['caller'];
  private readonly docker: Docker;
  private readonly images: Images;
  private readonly ownsVolumes: boolean;

  constructor(
    private readonly engine: Engine,
    private readonly volumes: Volumes,
    private readonly hostId: string,
    images: Config['images'],
  ) {
    const worker = { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
    this.docker = engine.docker;
    this.images = new Images(engine.docker, images);
    this.ownsVolumes = engine.rootless || worker.uid !== 0;
    this.caller = engine.rootless ? { uid: 0, gid: 0 } : worker;
    this.user = this.ownsVolumes ? this.caller : UNPRIVILEGED;
  }

  async ensureEnvironment(choice: ImageChoice, report: (text: string) => void): Promise<Environment> {
    const runtime = await this.images.ensureRuntime(report);
    const image = await this.images.ensure(choice, report);
    const label =
      'name' in choice ? choice.name : 'dockerfile' in choice ? choice.dockerfile : `${choice.kind} image`;
    return { backend: this.kind, id: image, name: `Docker (${label})`, detail: [image, runtime] };
  }

  async handOver(volume: string): Promise<void> {
    if (this.ownsVolumes) return;
    await this.volumes.giveTo(volume, this.user);
  }

  async start(spec: SandboxSpec): Promise<Stdio> {
    const { attached } = await this.launch(spec);
    attached.errors.resume();
    return attached;
  }

  async attach(name: string): Promise<Stdio | undefined> {
    const container = this.container(name);
    if (!(await stateOf(container))?.Running) return undefined;
    const attached = await this.connect(container);
    attached.errors.resume();
    // Attached to a container that has just stopped, it would wait for ever.
    if ((await stateOf(container))?.Running) return attached;
    attached.close();
    return undefined;
  }

  async run(spec: SandboxSpec): Promise<ForegroundSandbox> {
    const { container, attached } = await this.launch(spec);
    return { ...attached, exit: exitOf(container), remove: () => removeContainer(container) };
  }

  async ranOutOfMemory(name: string): Promise<boolean> {
    const container = this.container(name);
    const state = await stateOf(container);
    if (!state?.Running || state.OOMKilled) return state?.OOMKilled ?? false;
    // Older engines mark a container only as it stops.
    const filters = { container: [container.id], event: ['oom'] };
    const window = { since: Date.parse(state.StartedAt) / 1000, until: Date.now() / 1000 };
    return (await text(await this.docker.getEvents({ ...window, filters }))) !== '';
  }

  remove(name: string): Promise<void> {
    return removeContainer(this.container(name));
  }

  async list(): Promise<string[]> {
    const filters = { label: [`${HOST_LABEL}=${this.hostId}`] };
    const containers = await this.docker.listContainers({ all: true, filters });
    return containers.flatMap(({ Labels }) => Labels[NAME_LABEL] ?? []);
  }

  private containerName(name: string): string {
    return `daedalus-${this.hostId}-${name}`;
  }

  private container(name: string): Docker.Container {
    return this.docker.getContainer(this.containerName(name));
  }

  private async launch(spec: SandboxSpec): Promise<{ container: Docker.Container; attached: Attached }> {
    const create = (): Promise<Docker.Container> => this.docker.createContainer(this.optionsFor(spec));
    const container = await create().catch(async (error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
      await this.remove(spec.name);
      return create();
    });
    const attached = await this.connect(container);
    await container.start().catch(async (error: unknown) => {
      attached.close();
      await removeContainer(container);
      throw error;
    });
    return { container, attached };
  }

  private async connect(container: Docker.Container): Promise<Attached> {
    // dockerode also sends these options as the request's body, which may reach the container's stdin.
    // The framing ignores it. Base64 lines hold no control character, so no detach key can occur.
    const options = { stream: true, hijack: true, stdin: true, stdout: true, stderr: true };
    const socket = (await container.attach(options)) as Duplex;
    const [output, errors] = [new PassThrough(), new PassThrough()];
    this.docker.modem.demuxStream(socket, output, errors);
    socket.on('error', () => undefined);
    socket.on('end', () => socket.destroy());
    socket.on('close', () => [output, errors].forEach((stream) => stream.end()));
    return { input: socket, output, errors, close: () => socket.destroy() };
  }

  private optionsFor({
    name,
    environment,
    mounts,
    limits,
    argv,
    env,
    asCaller,
  }: SandboxSpec): Docker.ContainerCreateOptions {
    const [image, runtime = ''] = environment.detail;
    const { uid, gid } = asCaller ? this.caller : this.user;
    const memory = limits.memoryMb * 1024 * 1024;
    return {
      name: this.containerName(name),
      Image: image,
      Entrypoint: argv,
      Cmd: [],
      Env: Object.entries(env).map(([key, value]) => `${key}=${value}`),
      User: `${uid}:${gid}`,
      WorkingDir: INSIDE.workspace,
      Hostname: 'sandbox',
      Labels: { [HOST_LABEL]: this.hostId, [NAME_LABEL]: name },
      Healthcheck: { Test: ['NONE'] },
      // An engine that stops would send SIGTERM, which a test runner may answer with any exit status.
      StopSignal: 'SIGKILL',
      OpenStdin: true,
      StdinOnce: false,
      HostConfig: {
        NetworkMode: 'none',
        GroupAdd: asCaller?.groups.map(String),
        CapDrop: ['ALL'],
        SecurityOpt: ['no-new-privileges', 'label=disable'],
        ReadonlyRootfs: true,
        Init: true,
        LogConfig: { Type: 'none', Config: {} },
        Memory: memory,
        MemorySwap: memory,
        NanoCpus: Math.round(Math.min(limits.cpus, this.engine.cpus) * 1e9),
        PidsLimit: limits.processes,
        ShmSize: memory / 4,
        Tmpfs: { '/tmp': 'rw,exec,nosuid,nodev,mode=1777' },
        Mounts: [
          { Type: 'volume', Source: runtime, Target: RUNTIME_FOLDER, ReadOnly: true },
          ...mounts.map((mount): Docker.MountSettings => {
            const { target, writable } = mount;
            return {
              Type: 'bind',
              Source: this.volumes.sourceOf(mount),
              Target: target,
              ReadOnly: !writable,
            };
          }),
        ],
      },
    };
  }
}
