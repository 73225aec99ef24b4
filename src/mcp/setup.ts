import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Config } from '../config/config.ts';
import { BUILT_IN_SERVERS, type McpServer, type McpServers } from '../domain/mcp.ts';
import { destinationOf } from '../gateway/destinations.ts';
import { packagePath } from '../package-root.ts';
import type { Mount, SandboxBackend } from '../sandbox/backend.ts';
import { INSIDE } from '../sandbox/layout.ts';
import { CATALOGUE_VOLUME, openCatalogue, proposalsVolume } from '../skills/catalogue.ts';
import { digest } from '../util/digest.ts';
import { expand, readServers, serversNamed } from './servers.ts';

export { findPersona, type Persona } from '../steps/personas.ts';

export interface McpSetup {
  /** The servers' program and the catalogue, read-only, and the project's proposals. */
  mounts: Mount[];
  /** It may hold the user's tokens, so it belongs in a file of mode 0600 and on no command line. */
  servers: McpServers;
  /** For the egress policy's `listed`. `loopbackPorts` finds those that must be forwarded. */
  destinations: string[];
}

const PROGRAM = '/daedalus/mcp';
const CATALOGUE = '/opt/skills';
const PROPOSALS = '/daedalus/proposals';

/** The volume is named by its content, so open sessions keep theirs. */
function ensureProgram(dataDir: string): string {
  const program = readFileSync(packagePath('dist/mcp.cjs'), 'utf8');
  const volume = `mcp/${digest(program)}`;
  const file = join(dataDir, volume, 'mcp.cjs');
  mkdirSync(join(dataDir, volume), { recursive: true });
  if (!existsSync(file)) writeFileAtomic.sync(file, program);
  return volume;
}

function builtIn(name: string): McpServer {
  const args = [`${PROGRAM}/mcp.cjs`, name, INSIDE.workspace, CATALOGUE, PROPOSALS];
  return { type: 'stdio', command: INSIDE.node, args, env: { NODE_OPTIONS: '' } };
}

/**
 * What the sandbox of a session that a person opens needs for its MCP servers.
 * `only` is a persona's `mcp_servers`, which narrows the user's own.
 */
export async function setUpMcp(
  { configDir, dataDir, variables }: Config,
  project: string,
  backend: Pick<SandboxBackend, 'handOver'>,
  only?: string[],
): Promise<McpSetup> {
  const all = new Map([
    ...BUILT_IN_SERVERS.map((name) => [name, builtIn(name)] as const),
    ...readServers(configDir, project),
  ]);
  const isBuiltIn = (name: string): boolean => BUILT_IN_SERVERS.some((each) => each === name);
  const own = only?.filter((name) => !isBuiltIn(name));
  const chosen = own && serversNamed(configDir, project, own);
  const servers = [...all].flatMap(([name, server]) =>
    server && (isBuiltIn(name) || !chosen || name in chosen)
      ? [[name, expand(name, server, variables)] as const]
      : [],
  );

  openCatalogue(dataDir);
  const proposals = proposalsVolume(project);
  mkdirSync(join(dataDir, proposals), { recursive: true });
  await backend.handOver(proposals);
  return {
    mounts: [
      { volume: ensureProgram(dataDir), target: PROGRAM },
      { volume: CATALOGUE_VOLUME, target: CATALOGUE },
      { volume: proposals, target: PROPOSALS, writable: true },
    ],
    servers: Object.fromEntries(servers),
    destinations: servers.flatMap(([, server]) =>
      server.type === 'http' ? [destinationOf(new URL(server.url))] : [],
    ),
  };
}
