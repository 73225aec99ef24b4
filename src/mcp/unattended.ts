import type { Config } from '../config/config.ts';
import { InputError } from '../domain/errors.ts';
import type { HttpServer, McpServer, McpServers } from '../domain/mcp.ts';
import { redact } from '../domain/redact.ts';
import { MCP_PORT } from '../sandbox/layout.ts';
import { SECRET_NAME } from './relay.ts';
import { expand, namesVariable, serversNamed } from './servers.ts';

export interface UnattendedMcp {
  /** For the agent program. There is no secret in it. */
  inside: McpServers;
  /** For the relay, on the host. */
  upstreams: Map<string, HttpServer>;
}

/** A stdio server runs beside the agent, which can read all that it is given. */
function refuseSecrets(name: string, server: Extract<McpServer, { type: 'stdio' }>, config: Config): void {
  const isSuspect = (word: string): boolean =>
    namesVariable(word) ||
    redact(word, config.secrets) !== word ||
    /:\/\/[^\s/]*:[^\s/]*@|\bBearer\s/i.test(word) ||
    SECRET_NAME.test(/^(--[\w-]+|\w+=)/.exec(word)?.[0] ?? '');
  const fault =
    Object.keys(server.env).length > 0
      ? 'has env'
      : [server.command, ...server.args].some(isSuspect) && 'has a variable or a credential in its command';
  if (fault) {
    throw new InputError(
      `The MCP server ${name} ${fault}, which an unattended agent could read. Put what is not secret in the agent file’s env. Run a server that needs a key outside the sandbox, and give its url.`,
    );
  }
}

/** The user's own servers, for an agent that nobody watches. */
export function unattendedMcp(
  config: Config,
  project: string,
  { mcpServerNames, env }: { mcpServerNames: string[]; env: Record<string, string> },
): UnattendedMcp {
  const [inside, upstreams] = [{} as McpServers, new Map<string, HttpServer>()];
  if (mcpServerNames.length === 0) return { inside, upstreams };
  for (const [name, server] of Object.entries(serversNamed(config.configDir, project, mcpServerNames))) {
    if (server.type === 'stdio') {
      refuseSecrets(name, server, config);
      inside[name] = { ...server, env };
    } else {
      upstreams.set(name, expand(name, server, config.variables) as HttpServer);
      inside[name] = { type: 'http', url: `http://127.0.0.1:${MCP_PORT}/${name}`, headers: {} };
    }
  }
  return { inside, upstreams };
}
