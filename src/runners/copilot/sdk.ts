/** The part of GitHub's Copilot SDK that the adapter uses. It is loaded from inside the pinned program. */
export interface CopilotSdk {
  CopilotClient: new (options: object) => CopilotClient;
  RuntimeConnection: { forStdio(options: { path: string }): unknown };
  approveAll: unknown;
}

export interface CopilotClient {
  start(): Promise<void>;
  stop(): Promise<unknown>;
  ping(): Promise<unknown>;
  createSession(config: object): Promise<CopilotSession>;
  resumeSession(id: string, config: object): Promise<CopilotSession>;
}

export interface CopilotSession {
  send(message: { prompt: string; mode: 'immediate' }): Promise<string>;
  abort(): Promise<void>;
}

export interface ToolRequest {
  toolCallId: string;
  name: string;
  arguments?: Record<string, unknown>;
}

export type SessionEvent =
  | { type: 'user.message'; data: { content: string } }
  | { type: 'assistant.message'; data: { content: string; apiCallId?: string; toolRequests?: ToolRequest[] } }
  | {
      type: 'tool.execution_complete';
      data: { toolCallId: string; result?: { content: string }; error?: object };
    }
  | { type: 'model.call_failure'; data: { statusCode?: number } }
  | { type: 'session.mcp_servers_loaded'; data: { servers: { name: string; status: string }[] } }
  | { type: 'session.error'; data: { message: string } }
  | { type: 'assistant.turn_end' | 'assistant.idle' };
