import { APIError } from '@anthropic-ai/sdk';
import type { BetaContentBlock, BetaMessage, BetaTool } from '@anthropic-ai/sdk/resources/beta';
import { messageOf } from '../domain/errors.ts';
import { clipMiddle } from '../domain/text.ts';
import type { Emit, ToolCall } from './events.ts';
import type { History, Message } from './history.ts';
import type { Model } from './model.ts';
import type { Action, Outcome, Tool } from './tools/tool.ts';

export interface AgentOptions {
  model: Model;
  tools: Tool[];
  history: History;
  /** Asks the model for a summary that can stand for the conversation. */
  compactPrompt: string;
  emit: Emit;
  approve?: (action: Action) => Promise<boolean>;
}

export type Step =
  /** Tools have run, and the model has yet to see their results. */
  | { kind: 'worked' }
  | { kind: 'answer'; text: string }
  | { kind: 'cut_off'; inToolCall: boolean }
  | { kind: 'refusal' };

/** Leaves room for a reply in the smallest window, of 200,000 tokens. */
const COMPACT_AT_TOKENS = 150_000;
const EXCERPT_CHARACTERS = 300_000;
const CUT_OFF = 'Your reply hit the token limit, and none of its tool calls ran. Go on in smaller steps.';
const DECLINED = 'The user declined this. Do not try it again: take another approach, or ask what they want.';

function isTooLong(error: unknown): boolean {
  if (!(error instanceof APIError)) return false;
  return (
    error.status === 413 || (error.status === 400 && /too long|context (limit|window)/i.test(error.message))
  );
}

function textOf(content: BetaContentBlock[]): string {
  return content.map((block) => (block.type === 'text' ? block.text : '')).join('');
}

function isCutOff({ stop_reason }: BetaMessage): boolean {
  return stop_reason === 'max_tokens' || stop_reason === 'model_context_window_exceeded';
}

/** What may be acted on and sent back. Of a model that declined, or a reply that was cut off, that is only the text. */
function usableContent(reply: BetaMessage): BetaContentBlock[] {
  const { content } = reply;
  const from = isCutOff(reply) ? content.length : content.findLastIndex(({ type }) => type === 'fallback');
  return content.filter((block, index) =>
    block.type === 'text' ? block.text.trim() : block.type === 'fallback' || index > from,
  );
}

function tokensOf({ usage }: BetaMessage): number {
  const cached = (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
  return usage.input_tokens + cached + usage.output_tokens;
}

/** The native agent. Chat and the runner each call `step` until it has an end that suits them. */
export class Agent {
  private readonly definitions: BetaTool[];

  constructor(private readonly options: AgentOptions) {
    this.definitions = options.tools.map(({ definition }) => definition);
  }

  /** One reply, and then its tool calls, one after the other. Throws if the request fails or is stopped. */
  async step(signal: AbortSignal): Promise<Step> {
    const { history } = this.options;
    const reply = await this.nextReply(signal);
    if (reply.stop_reason === 'refusal') return { kind: 'refusal' };
    const content = usableContent(reply);
    const calls = content.filter((block) => block.type === 'tool_use');
    const text = textOf(content);
    if (text || calls.length > 0) history.add({ type: 'reply', content, tokens: tokensOf(reply) });
    if (isCutOff(reply)) {
      history.add({ type: 'note', text: CUT_OFF });
      const blocks = [...reply.content, ...(reply.incomplete_content ?? [])];
      return { kind: 'cut_off', inToolCall: blocks.some(({ type }) => type.endsWith('tool_use')) };
    }
    for (const call of calls) {
      const { content, failed = false } = signal.aborted
        ? { content: 'This call did not run, since the turn was stopped.', failed: true }
        : await this.use(call, signal);
      history.add({ type: 'result', id: call.id, content, failed });
    }
    signal.throwIfAborted();
    return calls.length > 0 ? { kind: 'worked' } : { kind: 'answer', text };
  }

  /** Asks something about the conversation, and leaves no trace in it. */
  async aside(prompt: string, signal: AbortSignal): Promise<string> {
    const { model, history, emit } = this.options;
    const quietly: Emit = (event) => void (event.type !== 'text' && event.type !== 'thinking' && emit(event));
    const ask = async (messages: Message[], tools: BetaTool[]): Promise<string> => {
      const reply = await model.reply(messages, tools, quietly, signal);
      return reply.stop_reason === 'end_turn' ? textOf(reply.content).trim() : '';
    };
    const saying = (text: string): Message => ({ role: 'user', content: [{ type: 'text', text }] });
    // With the same tools and messages as before, nearly all of it is read from the cache.
    const answer = await ask([...history.messages(), saying(prompt)], this.definitions).catch(
      (error: unknown) => {
        if (!isTooLong(error)) throw error;
      },
    );
    if (answer) return answer;
    const record = JSON.stringify(history.messages(), (key, value: unknown) =>
      key === 'signature' ? undefined : value,
    );
    const second = await ask(
      [saying(`<conversation>\n${clipMiddle(record, EXCERPT_CHARACTERS)}\n</conversation>\n\n${prompt}`)],
      [],
    );
    if (!second) throw new Error('The model gave no summary of the conversation.');
    return second;
  }

  private async nextReply(signal: AbortSignal): Promise<BetaMessage> {
    const { model, history, emit } = this.options;
    const ask = (): Promise<BetaMessage> => model.reply(history.messages(), this.definitions, emit, signal);
    if (history.tokens() < COMPACT_AT_TOKENS) {
      try {
        return await ask();
      } catch (error) {
        if (!isTooLong(error) || history.tokens() === 0) throw error;
      }
    }
    await this.compact(signal);
    return ask();
  }

  /** An ordinary request. The API's own compaction is not on every provider, and is missing from a reply's totals. */
  private async compact(signal: AbortSignal): Promise<void> {
    const { history, compactPrompt, emit } = this.options;
    emit({ type: 'notice', text: 'The conversation is long, and is being summarised.' });
    const summary = await this.aside(compactPrompt, signal);
    const parts = [
      `This conversation grew too long, and was cut. These are the messages that you were sent:\n${history.requests()}`,
      `These are your own notes on the work so far:\n<notes>\n${summary}\n</notes>`,
      'Go on from there.',
    ];
    history.add({ type: 'summary', text: parts.join('\n\n') });
  }

  private async use(call: ToolCall, signal: AbortSignal): Promise<Outcome> {
    const { tools, emit, approve } = this.options;
    let action: Action | undefined;
    let outcome: Outcome;
    try {
      const tool = tools.find(({ definition }) => definition.name === call.name);
      if (!tool) throw new Error(`There is no tool ${call.name}.`);
      action = await tool.prepare(call.input);
      emit({ type: 'call', call, action });
      const allowed = !action.preview || !approve || (await approve(action));
      signal.throwIfAborted();
      outcome = allowed
        ? await action.run(signal, (text) => emit({ type: 'output', text }))
        : { content: DECLINED, summary: 'declined', failed: true };
    } catch (error) {
      if (!action) emit({ type: 'call', call });
      const content = signal.aborted ? 'stopped' : messageOf(error);
      outcome = { content, summary: content, failed: true };
    }
    emit({ type: 'outcome', call, outcome });
    return outcome;
  }
}
