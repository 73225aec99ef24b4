import type { McpServers } from '../domain/mcp.ts';
import type { Config } from '../config/config.ts';
import type { ProviderKind } from '../domain/model-access.ts';
import type { Effort } from '../domain/run-input.ts';
import type { SandboxBackend } from '../sandbox/backend.ts';
import { INSIDE } from '../sandbox/layout.ts';
import type { Volumes } from '../sandbox/volumes.ts';

/** Under every runner, an agent gives a typed result by calling this tool. */
export const RESULT_TOOL = 'StructuredOutput';
/** Agent programs insist on a key. */
export const NO_KEY = 'none-the-gateway-adds-it';

export interface Installation {
  config: Pick<Config, 'variables'>;
  volumes: Volumes;
  backend: SandboxBackend;
  report: (text: string) => void;
}

export interface Launch {
  /** What is behind the gateway. The program speaks the plain Messages API to each. */
  provider: ProviderKind;
  model: string;
  effort: Effort;
  tools: string[];
  /** All their tools are offered, beside `tools`. */
  mcpServers?: McpServers;
  maxTurns: number;
  /** A path inside the sandbox. */
  systemPromptFile: string;
  /** JSON Schema of the result, where the role has one. */
  schema?: object;
  sessionId: string;
  resume: boolean;
}

export type TurnEnd =
  | { kind: 'answer'; text: string; structured: unknown }
  | { kind: 'model_error' | 'turn_limit' | 'no_session' | 'crash'; message: string };

export type RunnerEvent =
  | { type: 'activity'; text: string }
  /** The agent has read the message with this id. */
  | { type: 'read'; id: string }
  /** A tool call, and later what came of it, under one id. */
  | { type: 'call' | 'outcome'; id: string; content: string }
  | { type: 'turn_end'; end: TurnEnd };

/** An agent program that takes messages on stdin and reports in lines on stdout. */
export interface Runner {
  /** One line, for `daedalus runners`. */
  description: string;
  /** For a program that is fetched on first use, into this folder of `INSIDE.programs`. */
  fetched?: { folder: string; install(installation: Installation): Promise<void> };
  command(launch: Launch): { argv: string[]; env: Record<string, string> };
  /** `id` is a UUID. */
  encode(id: string, message: string): string;
  decode(line: string): RunnerEvent[];
}

/** What to report of a tool call. */
export function activityOf(id: string, name: string, input: Record<string, unknown>): RunnerEvent[] {
  const subject = [input.command, input.file_path, input.pattern, input.path].find(
    (value) => typeof value === 'string',
  );
  return [
    { type: 'activity', text: `${name} ${(subject ?? '').replaceAll(`${INSIDE.workspace}/`, '')}` },
    { type: 'call', id, content: JSON.stringify({ name, ...input, description: undefined }) },
  ];
}

/** An agent goes on without an MCP server that is broken, so the log must say it. */
export function failedServers(servers: { name: string; status: string }[]): RunnerEvent[] {
  return servers
    .filter(({ status }) => status === 'failed')
    .map(({ name }) => ({ type: 'activity', text: `The MCP server ${name} did not start.` }));
}
