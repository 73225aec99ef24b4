import { createWriteStream } from 'node:fs';
import { finished } from 'node:stream/promises';
import { FinalError } from '../domain/errors.ts';
import { AwakeTimer } from '../util/awake-timer.ts';
import type { Exit, SandboxBackend, SandboxSpec } from './backend.ts';
import { Channel, type Forwards } from './channel.ts';
import { INSIDE, PROXY_PORT } from './layout.ts';
import type { ProcessRequest } from './supervisor/protocol.ts';
import type { SystemFiles } from './system-files.ts';

export interface Blueprint extends Pick<
  SandboxSpec,
  'name' | 'environment' | 'mounts' | 'limits' | 'asCaller'
> {
  /** `PATH` here goes before the system's own. */
  env: Record<string, string>;
  /** Loopback ports whose connections come out to the worker. */
  ports: number[];
}

export interface Job {
  script: string;
  /** Takes its stdout and stderr. */
  logFile: string;
  forwards: Forwards;
  timeoutMs: number;
  signal: AbortSignal;
}

export type JobExit = Exit & { timedOut: boolean };

export const MAX_LOG_BYTES = 64 * 1024 * 1024;
export const KILLED = 137;
const LOG_TAIL_BYTES = 4 * 1024 * 1024;
const PROXY = `http://127.0.0.1:${PROXY_PORT}`;
const LOOPBACK = 'localhost,127.0.0.1,::1';
const EXTEND_PATH = 'export PATH="${PATH_PREFIX:+$PATH_PREFIX:}$PATH"; unset PATH_PREFIX\n';

const BASE_ENV = {
  HOME: INSIDE.home,
  USER: 'agent',
  LANG: 'C.UTF-8',
  CI: 'true',
  NO_COLOR: '1',
  HTTP_PROXY: PROXY,
  HTTPS_PROXY: PROXY,
  http_proxy: PROXY,
  https_proxy: PROXY,
  NO_PROXY: LOOPBACK,
  no_proxy: LOOPBACK,
};

/** Past the limit only the end is kept, since that is where runners say what failed. */
async function saveLog(source: AsyncIterable<Buffer>, file: string): Promise<void> {
  const log = createWriteStream(file, { mode: 0o600 });
  const tail: Buffer[] = [];
  let [written, held, dropped] = [0, 0, 0];
  async function copy(): Promise<void> {
    for await (const chunk of source) {
      if (written < MAX_LOG_BYTES - LOG_TAIL_BYTES) {
        written += chunk.length;
        log.write(chunk);
        continue;
      }
      tail.push(chunk);
      for (held += chunk.length; held > LOG_TAIL_BYTES; held -= tail.shift()!.length)
        dropped += tail[0]!.length;
    }
    log.end(Buffer.concat([Buffer.from(dropped > 0 ? `\n[${dropped} bytes left out]\n` : ''), ...tail]));
  }
  await Promise.all([copy(), finished(log)]);
}

/** One sandbox, on any back end: either a home for an agent, or a single job. */
export class Sandbox {
  constructor(
    private readonly backend: SandboxBackend,
    private readonly system: SystemFiles,
    private readonly blueprint: Blueprint,
  ) {}

  /** Starts it with nothing but the supervisor in it. It outlives the worker. */
  async start(fence: number, forwards: Forwards): Promise<Channel> {
    return new Channel(await this.backend.start(this.spec({})), fence, forwards);
  }

  async attach(fence: number, forwards: Forwards): Promise<Channel | undefined> {
    const stdio = await this.backend.attach(this.blueprint.name);
    return stdio && new Channel(stdio, fence, forwards);
  }

  /** A process for the supervisor to start. `args` reach the script as `$1`…, and are never parsed. */
  shell(script: string, args: string[] = [], env: Record<string, string> = {}): ProcessRequest {
    return { argv: ['sh', '-c', EXTEND_PATH + script, 'sh', ...args], env: { ...this.env(), ...env } };
  }

  /** Runs a script of Daedalus's own, once for each `id`, and yields what it prints. */
  async *script(channel: Channel, id: string, script: string, args: string[]): AsyncGenerator<Buffer> {
    await channel.ensureProcess(id, this.shell(script, args));
    yield* channel.output(id);
    const { code, errors } = await channel.exit(id);
    if (code !== 0) throw new FinalError(`Daedalus’s ${id} script failed in the sandbox: ${errors.trim()}`);
  }

  /** Runs one script as the main process of a fresh sandbox. The exit status is the back end's word. */
  async runJob({ script, logFile, forwards, timeoutMs, signal }: Job): Promise<JobExit> {
    signal.throwIfAborted();
    const running = await this.backend.run(this.spec({ ...this.env(), JOB: EXTEND_PATH + script }));
    const stop = (): void => void running.remove().catch(() => undefined);
    let timedOut = false;
    try {
      using _channel = new Channel({ ...running, close: () => undefined }, 1, forwards);
      using _timer = new AwakeTimer(timeoutMs, () => {
        timedOut = true;
        stop();
      });
      signal.addEventListener('abort', stop);
      if (signal.aborted) stop();
      const [exit] = await Promise.all([running.exit, saveLog(running.errors, logFile)]).finally(() =>
        signal.throwIfAborted(),
      );
      if (exit.code === KILLED && !timedOut && !exit.outOfMemory) {
        throw new Error(
          `A sandbox was killed from outside, as by a restart of Docker or for lack of memory, so its job has no result. Its log is ${logFile}.`,
        );
      }
      return { ...exit, timedOut };
    } finally {
      signal.removeEventListener('abort', stop);
      running.close();
      await running.remove();
    }
  }

  ranOutOfMemory(): Promise<boolean> {
    return this.backend.ranOutOfMemory(this.blueprint.name);
  }

  remove(): Promise<void> {
    return this.backend.remove(this.blueprint.name);
  }

  private env(): Record<string, string> {
    const { PATH = '', ...rest } = this.blueprint.env;
    return { ...BASE_ENV, ...this.system.env, ...rest, PATH_PREFIX: PATH };
  }

  private spec(env: Record<string, string>): SandboxSpec {
    const { name, environment, limits, mounts, ports, asCaller } = this.blueprint;
    const argv = ['/bin/sh', `${INSIDE.system}/entry.sh`, ...ports.map(String)];
    return { name, environment, limits, env, argv, asCaller, mounts: [...this.system.mounts, ...mounts] };
  }
}
