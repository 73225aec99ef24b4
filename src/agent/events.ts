import type { Usage } from '../domain/pricing.ts';
import type { Action, Outcome } from './tools/tool.ts';

export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
}

export type AgentEvent =
  | { type: 'request' }
  /** The next piece of a block, as it streams. */
  | { type: 'text' | 'thinking'; text: string }
  | { type: 'block_end' }
  | { type: 'usage'; model: string; usage: Usage }
  | { type: 'notice'; text: string }
  /** There is no action if the tool refused the call. */
  | { type: 'call'; call: ToolCall; action?: Action }
  | { type: 'output'; text: string }
  | { type: 'outcome'; call: ToolCall; outcome: Outcome };

export type Emit = (event: AgentEvent) => void;
