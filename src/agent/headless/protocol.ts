import type { McpServers } from '../../domain/mcp.ts';
import type { Effort } from '../../domain/run-input.ts';

/** The program's one argument, as JSON. It then reads an `Incoming` on each line of stdin, and prints a `RunnerEvent` on each of stdout. */
export interface Job {
  modelUrl: string;
  model: string;
  effort: Effort;
  /** Of the six. */
  tools: string[];
  mcpServers?: McpServers;
  maxTurns: number;
  systemPromptFile: string;
  compactPrompt: string;
  schema?: object;
  sessionId: string;
  sessionFolder: string;
  resume: boolean;
}

export interface Incoming {
  id: string;
  text: string;
}

/** The name that the assignments use. */
export const RESULT_TOOL = 'StructuredOutput';
