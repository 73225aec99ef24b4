export type McpServer =
  | { type: 'stdio'; command: string; args: string[]; env: Record<string, string> }
  | { type: 'http'; url: string; headers: Record<string, string> };

export type HttpServer = Extract<McpServer, { type: 'http' }>;

/** By name: the `mcpServers` of Claude Code's `--mcp-config`. */
export type McpServers = Record<string, McpServer>;

/** Daedalus's own, which run inside the sandbox of an open project. */
export const BUILT_IN_SERVERS = ['skill-catalog', 'project-mgmt'] as const;
export type BuiltInServer = (typeof BUILT_IN_SERVERS)[number];
