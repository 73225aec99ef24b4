import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { execa } from 'execa';
import type { Variables } from '../config/config.ts';
import { InputError } from '../domain/errors.ts';
import type { HostMount } from '../sandbox/backend.ts';
import { NO_ENGINE } from '../sandbox/backends.ts';
import { findEngine } from '../sandbox/docker/engine.ts';
import { SESSION_FILES } from './layout.ts';

/** A part of the host that the user has asked to let the sandbox reach. */
export interface HostAccess {
  mounts?: HostMount[];
  env?: Record<string, string>;
  files?: Record<string, Buffer>;
  destinations?: string[];
  groups?: number[];
}

const X11_PORT = 6000;
const DOCKER_SOCKET = '/var/run/docker.sock';

/** A cookie is filed under the host's name, which the sandbox does not share. Family ffff stands for any. */
async function cookiesFor(display: string, variables: Variables): Promise<Buffer> {
  const options = { env: variables, extendEnv: false, reject: false, stdin: 'ignore' } as const;
  const { stdout = '' } = await execa('xauth', ['nlist', display], options);
  return Buffer.from(stdout.replace(/^..../gm, 'ffff').replace(/\s/g, ''), 'hex');
}

async function x11(variables: Variables): Promise<HostAccess | undefined> {
  const { DISPLAY = '' } = variables;
  const [, host, number] = /^(localhost|unix|):(\d+)(\.\d+)?$/.exec(DISPLAY) ?? [];
  const socket = `/tmp/.X11-unix/X${number}`;
  if (!number || (host !== 'localhost' && !existsSync(socket))) return undefined;
  return {
    // `ssh -X` serves its display on a port.
    ...(host === 'localhost'
      ? { destinations: [`localhost:${X11_PORT + Number(number)}`] }
      : { mounts: [{ hostPath: socket, target: socket, writable: true }] }),
    env: { DISPLAY, XAUTHORITY: `${SESSION_FILES}/Xauthority` },
    files: { Xauthority: await cookiesFor(DISPLAY, variables) },
  };
}

function wayland({ WAYLAND_DISPLAY, XDG_RUNTIME_DIR = '/' }: Variables): HostAccess | undefined {
  const hostPath = WAYLAND_DISPLAY && resolve(XDG_RUNTIME_DIR, WAYLAND_DISPLAY);
  if (!hostPath || !existsSync(hostPath)) return undefined;
  const target = '/daedalus/wayland';
  return {
    mounts: [{ hostPath, target, writable: true }],
    env: { WAYLAND_DISPLAY: target, XDG_RUNTIME_DIR: '/tmp' },
  };
}

export async function displayAccess(variables: Variables): Promise<HostAccess[]> {
  const found = [await x11(variables), wayland(variables)].filter((access) => access !== undefined);
  if (found.length > 0) return found;
  throw new InputError(
    'Neither DISPLAY nor WAYLAND_DISPLAY names a display of this machine. Set one, or leave out --display.',
  );
}

export async function dockerAccess(variables: Variables): Promise<HostAccess> {
  const engine = await findEngine(variables);
  if (!engine) throw new InputError(`--dind needs Docker. ${NO_ENGINE}`);
  if (!engine.socketPath)
    throw new InputError('--dind needs an engine with a unix socket. Check DOCKER_HOST.');
  // Elsewhere the engine runs in a virtual machine, and mounts its own socket.
  const isLocal = process.platform === 'linux';
  return {
    mounts: [
      { hostPath: isLocal ? engine.socketPath : DOCKER_SOCKET, target: DOCKER_SOCKET, writable: true },
    ],
    groups: [isLocal && !engine.rootless ? statSync(engine.socketPath).gid : 0],
  };
}
