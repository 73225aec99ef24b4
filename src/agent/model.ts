import { setTimeout as sleep } from 'node:timers/promises';
import type Anthropic from '@anthropic-ai/sdk';
import type {
  BetaContentBlockParam,
  BetaMessage,
  BetaTool,
  MessageCreateParams,
} from '@anthropic-ai/sdk/resources/beta';
import type { Effort } from '../domain/run-input.ts';
import type { Emit } from './events.ts';
import type { Message } from './history.ts';

export interface ModelOptions {
  client: Anthropic;
  model: string;
  effort: Effort;
  system: string;
  /** Has the API itself pass a declined request to another model. */
  serverFallback?: boolean;
}

const MAX_REPLY_TOKENS = 64_000;
const CACHED = { cache_control: { type: 'ephemeral' } } as const;
/** These take neither adaptive thinking nor, for the most part, an effort. */
const OLDER_MODEL = /(haiku|sonnet|opus)-4-5/;
const OLDER_THINKING_TOKENS = 16_000;
/** Bedrock serves these only under the API's earlier version. */
const BEFORE_4_7 = /-4-[56]/;
/** The SDK tries a failed request again, but not a reply that broke off. */
const BROKEN_REPLY_WAITS_MS = [500, 2000, 5000];

function withCacheMark(messages: Message[]): Message[] {
  const { role, content } = messages.at(-1)!;
  const marked = { ...content.at(-1), ...CACHED } as BetaContentBlockParam;
  return [...messages.slice(0, -1), { role, content: [...content.slice(0, -1), marked] }];
}

function reportUsage({ model, usage }: BetaMessage, emit: Emit): void {
  // The totals leave out an attempt that was declined.
  for (const part of usage.iterations?.length ? usage.iterations : [usage])
    emit({
      type: 'usage',
      model: ('model' in part && part.model) || model,
      usage: { ...part, inference_geo: usage.inference_geo },
    });
}

/** One model, with one system prompt. Every request carries the whole conversation. */
export class Model {
  constructor(private readonly options: ModelOptions) {}

  async reply(messages: Message[], tools: BetaTool[], emit: Emit, signal: AbortSignal): Promise<BetaMessage> {
    const request = this.request(messages, tools);
    const headers = BEFORE_4_7.test(request.model) ? { 'anthropic-version': '2023-06-01' } : {};
    for (let attempt = 0; ; attempt++) {
      emit({ type: 'request' });
      let connected = false;
      let partial: BetaMessage | undefined;
      const stream = this.options.client.beta.messages
        .stream(request, { signal, headers })
        .on('connect', () => (connected = true))
        .on('streamEvent', (_event, snapshot) => (partial = snapshot))
        .on('text', (text) => emit({ type: 'text', text }))
        .on('thinking', (text) => emit({ type: 'thinking', text }))
        .on('contentBlock', (block) => {
          emit({ type: 'block_end' });
          if (block.type === 'fallback')
            emit({ type: 'notice', text: `${block.from.model} declined, so ${block.to.model} takes over.` });
        });
      try {
        return (partial = await stream.finalMessage());
      } catch (error) {
        const wait = BROKEN_REPLY_WAITS_MS[attempt];
        if (signal.aborted || !connected || wait === undefined) throw error;
        emit({ type: 'notice', text: 'The reply broke off, and is asked for again.' });
        await sleep(wait, undefined, { signal });
      } finally {
        emit({ type: 'block_end' });
        if (partial) reportUsage(partial, emit);
      }
    }
  }

  private request(messages: Message[], tools: BetaTool[]): Omit<MessageCreateParams, 'stream'> {
    const { model, effort, system, serverFallback } = this.options;
    return {
      model,
      max_tokens: MAX_REPLY_TOKENS,
      ...(OLDER_MODEL.test(model)
        ? { thinking: { type: 'enabled', budget_tokens: OLDER_THINKING_TOKENS } }
        : { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort } }),
      ...(serverFallback && { fallbacks: 'default', betas: ['server-side-fallback-2026-07-01'] }),
      ...(tools.length > 0 && { tools }),
      // The first mark serves every conversation of a role, and the second the next request of this one.
      system: [{ type: 'text', text: system, ...CACHED }],
      messages: withCacheMark(messages),
    };
  }
}
