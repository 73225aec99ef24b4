import type { OwnMessage } from '../own-protocol.ts';
import { activityOf, failedServers, RESULT_TOOL, type RunnerEvent, type TurnEnd } from '../runner.ts';
import type { CopilotSession, SessionEvent, ToolRequest } from './sdk.ts';

/** Requests in a row. After that, the step's own retries take over. */
const MAX_FAILURES = 4;

/** Gives a Copilot session what a runner needs: input at a safe moment, a typed result and a limit on turns. */
export class Turns {
  private session: CopilotSession | undefined;
  private readonly held: OwnMessage[] = [];
  private readonly unread: OwnMessage[] = [];
  private busy = false;
  private over = false;
  private replies = 0;
  private failures = 0;
  private runningTools = 0;
  private wantsMore = false;
  private text = '';
  private structured: unknown;

  constructor(
    private readonly maxTurns: number,
    private readonly emit: (event: RunnerEvent) => void,
  ) {}

  begin(session: CopilotSession): void {
    this.session = session;
  }

  /** A message that met a command would send it to the background, and tell the model to stop working. */
  receive(message: OwnMessage): void {
    this.held.push(message);
    if (!this.busy) void this.deliver();
  }

  /** Copilot waits for this before it asks the model again. */
  async afterTool(): Promise<void> {
    if (--this.runningTools > 0 || this.structured !== undefined) return;
    await this.enforceLimit();
    await this.deliver();
  }

  takeResult(structured: unknown): void {
    this.structured = structured;
  }

  observe(event: SessionEvent): void {
    if (this.over) return;
    switch (event.type) {
      case 'user.message':
        return this.read(event.data.content);
      case 'assistant.message':
        return this.replied(event.data.content, event.data.toolRequests ?? [], Boolean(event.data.apiCallId));
      case 'tool.execution_complete': {
        const { toolCallId: id, result, error } = event.data;
        // Each command gets a new shell, whose number would hide a repeat.
        const content = JSON.stringify(result?.content ?? error ?? '').replace(/shellId: \d+/g, 'shell');
        return this.emit({ type: 'outcome', id, content });
      }
      case 'model.call_failure': {
        const message = `The model request failed (${event.data.statusCode ?? 'no reply'}).`;
        this.emit({ type: 'activity', text: message });
        if (++this.failures >= MAX_FAILURES) void this.stop({ kind: 'model_error', message });
        return;
      }
      case 'session.mcp_servers_loaded':
        return failedServers(event.data.servers).forEach((fault) => this.emit(fault));
      case 'session.error':
        return void this.stop({ kind: 'model_error', message: event.data.message });
      // A call of an unknown tool passes no hook.
      case 'assistant.turn_end':
        return void this.enforceLimit();
      // `session.idle` would also wait for a server that the agent left running.
      case 'assistant.idle':
        return this.answer();
    }
  }

  private async enforceLimit(): Promise<void> {
    if (this.wantsMore && this.structured === undefined && this.replies >= this.maxTurns)
      await this.stop({ kind: 'turn_limit', message: `It made ${this.replies} requests.` });
  }

  private async deliver(): Promise<void> {
    const messages = this.held.splice(0);
    if (messages.length === 0 || this.over) return;
    this.busy = true;
    this.unread.push(...messages);
    await this.session!.send({ prompt: messages.map(({ text }) => text).join('\n\n'), mode: 'immediate' });
  }

  private read(content: string): void {
    while (this.unread[0] && content.includes(this.unread[0].text.trim()))
      this.emit({ type: 'read', id: this.unread.shift()!.id });
  }

  /** Copilot also writes replies of its own, to read a command that has ended in the background. */
  private replied(text: string, tools: ToolRequest[], byModel: boolean): void {
    if (!byModel) return;
    this.replies++;
    [this.text, this.failures, this.runningTools, this.wantsMore] = [text, 0, tools.length, tools.length > 0];
    if (text) this.emit({ type: 'activity', text });
    for (const { toolCallId, name, arguments: input = {} } of tools) {
      if (name !== RESULT_TOOL) activityOf(toolCallId, name, input).forEach(this.emit);
    }
  }

  private answer(): void {
    if (!this.busy) return;
    this.emit({ type: 'turn_end', end: { kind: 'answer', text: this.text, structured: this.structured } });
    [this.busy, this.replies, this.text, this.structured] = [false, 0, '', undefined];
    void this.deliver();
  }

  private async stop(end: TurnEnd): Promise<void> {
    if (this.over) return;
    this.over = true;
    this.emit({ type: 'turn_end', end });
    await this.session?.abort();
  }
}
