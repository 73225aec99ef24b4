import type { BetaContentBlockParam, BetaToolResultBlockParam } from '@anthropic-ai/sdk/resources/beta';
import { clipMiddle } from '../domain/text.ts';

export type Entry =
  /** From the person, or from Daedalus on their behalf. It outlasts a summary. */
  | { type: 'asked'; text: string }
  | { type: 'note'; text: string }
  /** `tokens` is the size of the whole conversation, with this reply. */
  | { type: 'reply'; content: BetaContentBlockParam[]; tokens: number }
  | { type: 'result'; id: string; content: string; failed: boolean }
  /** Stands for everything before it. */
  | { type: 'summary'; text: string };

export interface Message {
  role: 'user' | 'assistant';
  content: BetaContentBlockParam[];
}

/** On the safe side, for code. */
const CHARACTERS_PER_TOKEN = 3;
const KEPT_REQUEST_CHARACTERS = 120_000;
const UNANSWERED = 'This call was interrupted. Whether it took effect is unknown.';

/** The API refuses half of a character, which cutting a text can leave behind. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\ufffd');
}

function blockOf(entry: Exclude<Entry, { type: 'reply' }>): BetaContentBlockParam {
  if (entry.type !== 'result') return { type: 'text', text: wellFormed(entry.text) };
  const block: BetaToolResultBlockParam = {
    type: 'tool_result',
    tool_use_id: entry.id,
    content: wellFormed(entry.content),
  };
  return entry.failed ? { ...block, is_error: true } : block;
}

/** A conversation, as a list that only grows. So the provider's cache stays valid, and saving it is one append. */
export class History {
  constructor(
    private readonly entries: Entry[] = [],
    private readonly save: (entry: Entry) => void = () => undefined,
  ) {}

  get length(): number {
    return this.entries.length;
  }

  add(entry: Entry): void {
    // The API wants a result for every call, before anything else.
    if (entry.type !== 'result')
      for (const id of this.openCalls()) this.add({ type: 'result', id, content: UNANSWERED, failed: true });
    this.entries.push(entry);
    this.save(entry);
  }

  /** Only for a conversation that is not saved. */
  rewind(length: number): void {
    this.entries.length = length;
  }

  messages(): Message[] {
    const messages: Message[] = [];
    for (const entry of this.since('summary')) {
      const last = messages.at(-1);
      if (entry.type === 'reply') messages.push({ role: 'assistant', content: [...entry.content] });
      else if (last?.role === 'user') last.content.push(blockOf(entry));
      else messages.push({ role: 'user', content: [blockOf(entry)] });
    }
    return messages;
  }

  /** The provider's last count, and an estimate of what has come since. Zero while a summary would gain nothing. */
  tokens(): number {
    const [reply, ...later] = this.since('reply');
    if (reply?.type !== 'reply' || later.some(({ type }) => type === 'summary')) return 0;
    return reply.tokens + JSON.stringify(later).length / CHARACTERS_PER_TOKEN;
  }

  /** All that was asked, word for word. Of too much, the start and the end. */
  requests(): string {
    const texts = this.entries.flatMap((entry) => (entry.type === 'asked' ? [entry.text] : []));
    return clipMiddle(
      texts.map((text) => `<message>\n${text}\n</message>`).join('\n'),
      KEPT_REQUEST_CHARACTERS,
    );
  }

  private since(type: Entry['type']): Entry[] {
    return this.entries.slice(
      Math.max(
        0,
        this.entries.findLastIndex((entry) => entry.type === type),
      ),
    );
  }

  private openCalls(): string[] {
    const [reply, ...later] = this.since('reply');
    if (reply?.type !== 'reply') return [];
    return reply.content
      .flatMap((block) => (block.type === 'tool_use' ? [block.id] : []))
      .filter((id) => !later.some((entry) => entry.type === 'result' && entry.id === id));
  }
}
