import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type Docker from 'dockerode';
import { execa } from 'execa';
import { z } from 'zod';
import type { Variables } from '../../config/config.ts';

export interface Engine {
  docker: Docker;
  version: string;
  /** Its uid 0 is the user's own account, and every other uid is a stranger's. */
  rootless: boolean;
  cpus: number;
  /** Undefined for an engine that is reached over the network. */
  socketPath?: string;
}

const PING_TIMEOUT_MS = 5000;
const infoSchema = z.object({
  ServerVersion: z.string(),
  NCPU: z.number(),
  SecurityOptions: z.array(z.string()).nullish(),
});

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return statuses.includes((error as { statusCode?: number }).statusCode ?? 0);
}

/** dockerode knows `DOCKER_HOST` but not the CLI's contexts, which Colima and Docker Desktop rely on. */
async function socketOfContext(variables: Variables): Promise<string> {
  const standard = '/var/run/docker.sock';
  if (!existsSync(join(variables.DOCKER_CONFIG ?? join(homedir(), '.docker'), 'contexts'))) return standard;
  const format = '{{.Endpoints.docker.Host}}';
  const { stdout } = await execa('docker', ['context', 'inspect', '--format', format], { reject: false });
  return stdout?.startsWith('unix://') ? stdout.slice('unix://'.length) : standard;
}

/** Undefined when no engine answers. */
export async function findEngine(variables: Variables): Promise<Engine | undefined> {
  const host = variables.DOCKER_HOST;
  const socketPath = host ? /^unix:\/\/(.+)/.exec(host)?.[1] : await socketOfContext(variables);
  if (socketPath && !existsSync(socketPath)) return undefined;

  const { default: Dockerode } = await import('dockerode');
  const options = socketPath ? { socketPath } : {};
  try {
    const info = infoSchema.parse(await new Dockerode({ ...options, timeout: PING_TIMEOUT_MS }).info());
    return {
      docker: new Dockerode(options),
      version: info.ServerVersion,
      rootless: info.SecurityOptions?.some((option) => option.includes('rootless')) ?? false,
      cpus: info.NCPU,
      socketPath,
    };
  } catch {
    return undefined;
  }
}
