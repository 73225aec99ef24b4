import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  closeSync,
  constants,
  existsSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { FinalError } from '../../domain/errors.ts';
import { packagePath } from '../../package-root.ts';
import { digest } from '../../util/digest.ts';
import { isRunning } from '../../util/processes.ts';
import type { Environment, ForegroundSandbox, SandboxBackend, SandboxSpec, Stdio } from '../backend.ts';
import { INSIDE } from '../layout.ts';
import { LISTEN_VARIABLE } from '../supervisor/protocol.ts';
import type { Volumes } from '../volumes.ts';
import { dial, withListener } from './door.ts';
import type { Bubblewrap } from './find-bubblewrap.ts';
import type { HostSystem } from './host-system.ts';

function findClaude(): string {
  const name = `@anthropic-ai/claude-code-linux-${process.arch}`;
  try {
    return createRequire(packagePath('package.json')).resolve(`${name}/claude`);
  } catch {
    throw new FinalError(`${name} is not installed. Install Daedalus again, without --omit=optional.`);
  }
}

function readIfThere(file: string): string {
  return existsSync(file) ? readFileSync(file, 'utf8') : '';
}

/** Bubblewrap has no daemon, so each sandbox has a folder with its process ids and its socket. */
export class BubblewrapBackend implements SandboxBackend {
  readonly kind = 'bubblewrap';
  readonly user = { uid: 1000, gid: 1000 };
  readonly caller = this.user;
  readonly limited: boolean;
  private readonly stateDir: string;

  constructor(
    private readonly bubblewrap: Bubblewrap,
    private readonly system: HostSystem,
    private readonly volumes: Volumes,
  ) {
    this.limited = bubblewrap.limited;
    this.stateDir = volumes.path('bubblewrap');
  }

  async ensureEnvironment(): Promise<Environment> {
    const { options, programs } = await this.system.describe(findClaude());
    const id = digest(programs.map((path) => [path, statSync(path).mtimeMs]));
    return { backend: this.kind, id, name: 'bubblewrap', detail: options };
  }

  /** The sandbox's uid maps to the worker's own. */
  handOver(): Promise<void> {
    return Promise.resolve();
  }

  async start(spec: SandboxSpec): Promise<Stdio> {
    const folder = await this.claim(spec.name);
    // Bubblewrap's own first process would keep an agent running after the supervisor had died.
    const options = ['--as-pid-1', '--setenv', LISTEN_VARIABLE, '1'];
    const child = await withListener(folder, (door) => this.spawn(spec, [door, 'ignore', 'ignore'], options));
    child.unref();
    const stdio = await dial(folder);
    if (!stdio) throw new Error('The sandbox ended as it started. Run `daedalus check`.');
    return stdio;
  }

  async attach(name: string): Promise<Stdio | undefined> {
    return this.runningPid(name) ? dial(join(this.stateDir, name)) : undefined;
  }

  async run(spec: SandboxSpec): Promise<ForegroundSandbox> {
    // Node's own pipes are sockets, on which a job could not open /dev/stdout or /dev/stderr.
    const pipe = join(await this.claim(spec.name), 'log');
    await execa('mkfifo', ['-m', '600', pipe]);
    const [reading, writing] = [
      openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK),
      openSync(pipe, 'w'),
    ];
    const errors = new Socket({ fd: reading, writable: false });
    const child = await this.spawn(spec, ['pipe', 'pipe', writing], ['--die-with-parent']).finally(() =>
      closeSync(writing),
    );
    const [input, output] = [child.stdin!, child.stdout!];
    const ended = child.exitCode !== null || child.signalCode ? Promise.resolve() : once(child, 'exit');
    const exit = ended.then(() => ({ code: child.exitCode ?? 137, outOfMemory: false }));
    return {
      ...{ input, output, errors, exit },
      close: () => [input, output].forEach((stream) => stream.destroy()),
      remove: async () => {
        if (this.savedPid(spec.name) === child.pid) await this.remove(spec.name);
      },
    };
  }

  ranOutOfMemory(): Promise<boolean> {
    return Promise.resolve(false);
  }

  async remove(name: string): Promise<void> {
    for (let pid = this.runningPid(name); pid; pid = this.runningPid(name)) {
      // The kernel ends all others with the namespace's first process, and bubblewrap waits for that one.
      const first = /"child-pid": (\d+)\D/.exec(readIfThere(join(this.stateDir, name, 'info')))?.[1];
      try {
        process.kill(first ? Number(first) : -pid, 'SIGKILL');
      } catch {
        break;
      }
      await sleep(2);
    }
    // Not deferred, or it could take the folder of a sandbox that has this name next.
    rmSync(join(this.stateDir, name), { recursive: true, force: true });
  }

  async list(): Promise<string[]> {
    return existsSync(this.stateDir) ? readdir(this.stateDir) : [];
  }

  /** Stands in the command line, to tell this sandbox from whatever has its pid after a reboot. */
  private marker(name: string): string {
    return `${name}@${digest(this.stateDir)}`;
  }

  private savedPid(name: string): number {
    return Number(readIfThere(join(this.stateDir, name, 'pid')));
  }

  private runningPid(name: string): number | undefined {
    const pid = this.savedPid(name);
    return isRunning(pid, this.marker(name)) ? pid : undefined;
  }

  /** Returns the sandbox's folder, empty. */
  private async claim(name: string): Promise<string> {
    const folder = join(this.stateDir, name);
    await this.remove(name);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    return folder;
  }

  private async spawn(
    spec: SandboxSpec,
    stdio: (number | 'pipe' | 'ignore')[],
    extra: string[],
  ): Promise<ChildProcess> {
    const options = [
      ['--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--hostname', 'sandbox', ...extra],
      ['--uid', String(this.user.uid), '--gid', String(this.user.gid)],
      ['--unsetenv', 'XDG_RUNTIME_DIR', '--unsetenv', 'INVOCATION_ID'],
      ['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
      spec.environment.detail,
      ...spec.mounts.map((mount) => {
        return [mount.writable ? '--bind' : '--ro-bind', this.volumes.sourceOf(mount), mount.target];
      }),
      ...Object.entries(spec.env).map(([key, value]) => ['--setenv', key, value]),
      ['--dir', INSIDE.workspace, '--chdir', INSIDE.workspace, '--remount-ro', '/'],
    ].flat();
    // Options go by file, where systemd-run cannot expand a `$` and the sandbox's process list cannot show them.
    const optionsFile = join(this.stateDir, spec.name, 'options');
    writeFileSync(optionsFile, options.map((option) => `${option}\0`).join(''));
    const descriptors = [openSync(optionsFile, 'r'), openSync(join(this.stateDir, spec.name, 'info'), 'w')];
    const args = ['--args', '3', '--info-fd', '4', '--unsetenv', this.marker(spec.name), '--', ...spec.argv];
    const { argv, env } = this.bubblewrap.command(spec.limits, args);
    // Detached, it has no terminal to write into, and a process group of its own.
    const child = spawn(argv[0]!, argv.slice(1), {
      stdio: [...stdio, ...descriptors],
      env,
      detached: true,
      cwd: '/',
    });
    descriptors.forEach((descriptor) => closeSync(descriptor));
    writeFileSync(join(this.stateDir, spec.name, 'pid'), String(child.pid));
    await once(child, 'spawn');
    // A new process has no command line for a moment, in which `remove` would overlook it.
    while (child.exitCode === null && !child.signalCode && !isRunning(child.pid!, this.marker(spec.name)))
      await sleep(1);
    return child;
  }
}
