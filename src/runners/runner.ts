import type { McpServers } from '../domain/mcp.ts';
import type { ProviderKind } from '../domain/model-access.ts';
import type { Effort } from '../domain/run-input.ts';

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
  command(launch: Launch): { argv: string[]; env: Record<string, string> };
  /** `id` is a UUID. */
  encode(id: string, message: string): string;
  decode(line: string): RunnerEvent[];
}
