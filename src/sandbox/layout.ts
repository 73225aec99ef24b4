/** What every sandbox looks like from the inside. */
export const INSIDE = {
  workspace: '/workspace',
  home: '/home/agent',
  /** The mirror's objects, which the workspace's repository borrows. */
  objects: '/daedalus/objects',
  /** The step's prompt, diff and logs. */
  brief: '/daedalus/brief',
  /** The agent program's saved conversation. */
  session: '/daedalus/session',
  cache: '/daedalus/cache',
  /** A checkout of each other repo of a programme that the run builds on. */
  upstream: '/daedalus/upstream',
  node: '/daedalus/runtime/node',
  claude: '/daedalus/runtime/claude',
  /** Agent programs that were fetched on first use. */
  programs: '/daedalus/programs',
  /** The supervisor, its entry script and the certificates to trust. */
  system: '/daedalus/system',
} as const;

export const MCP_PORT = 3126;
export const MODEL_PORT = 3127;
export const PROXY_PORT = 3128;
