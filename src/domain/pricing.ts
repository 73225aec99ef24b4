import { z } from 'zod';

const tokens = z.number().nonnegative().nullish();

const countsSchema = z.object({
  input_tokens: tokens,
  output_tokens: tokens,
  cache_read_input_tokens: tokens,
  cache_creation_input_tokens: tokens,
  cache_creation: z.object({ ephemeral_1h_input_tokens: tokens }).nullish(),
});

export const usageSchema = countsSchema.extend({
  speed: z.string().nullish(),
  /** A workspace can keep all its requests in the US, at the price of a cloud's region. */
  inference_geo: z.string().nullish(),
  /** The provider's passes over one request. A compaction, or another model's refused try, shows only here. */
  iterations: z.array(countsSchema.extend({ model: z.string().nullish() })).nullish(),
});

/** `regional` is the gateway's own addition: a cloud served the request from one region. */
export type Usage = z.infer<typeof usageSchema> & { regional?: boolean };

type Price = readonly [input: number, output: number, cacheRead: number];

/** List prices in USD for a million tokens, as the pinned Claude Code reports them. */
const PRICES: [RegExp, Price][] = [
  [/^opus-5-[56]$/, [4, 20, 0.2]],
  [/^opus-(5|4-[5-8])$/, [5, 25, 0.5]],
  [/^sonnet-5-[56]$/, [2, 10, 0.1]],
  [/^sonnet-5$/, [2, 10, 0.2]],
  [/^sonnet-4-[56]$/, [3, 15, 0.3]],
  [/^haiku-5-5$/, [0.1, 0.5, 0.01]],
  [/^haiku-4-5$/, [1, 5, 0.1]],
  [/^(fable|mythos)-5-2$/, [8, 40, 0.2]],
  [/^(fable|mythos)-5-1$/, [10, 50, 0.25]],
  [/^(fable|mythos)-5$/, [10, 50, 1]],
];

/** An unknown model is never free: it is counted above every known one. */
const UNKNOWN: Price = [15, 75, 1.5];
const CACHE_WRITE = { fiveMinutes: 1.25, oneHour: 2 };
/** Fast mode costs up to this many times the list price. */
const FAST_MODE = 6;
const REGIONAL = 1.1;
/** With a longer prompt, the whole request costs more. */
const LONG_PROMPT = { model: 'haiku-5-5', tokens: 100_000, factor: 5 };

/** What providers and proxies put around a name, as in `us.anthropic.claude-haiku-4-5-20251001-v1:0`. */
const DECORATION = /^(.*[./])?claude-|[-@]\d{8}|-v\d+(:\d+)?$|\[1m\]$/g;

export function costOf(model: string, usage: Usage): number {
  const { speed, iterations } = usage;
  const regional = usage.regional || usage.inference_geo === 'us';
  const passes = (iterations ?? []).map((pass) => priceOf(pass.model ?? model, { ...pass, speed, regional }));
  return Math.max(
    priceOf(model, { ...usage, regional }),
    passes.reduce((sum, cost) => sum + cost, 0),
  );
}

function priceOf(model: string, usage: Usage): number {
  const name = model.replace(DECORATION, '');
  const [input, output, cacheRead] = PRICES.find(([pattern]) => pattern.test(name))?.[1] ?? UNKNOWN;
  const longWrites = usage.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  const shortWrites = Math.max(0, (usage.cache_creation_input_tokens ?? 0) - longWrites);
  const inputs =
    (usage.input_tokens ?? 0) + shortWrites * CACHE_WRITE.fiveMinutes + longWrites * CACHE_WRITE.oneHour;
  const total =
    inputs * input + (usage.output_tokens ?? 0) * output + (usage.cache_read_input_tokens ?? 0) * cacheRead;
  const prompt = (usage.input_tokens ?? 0) + shortWrites + longWrites + (usage.cache_read_input_tokens ?? 0);
  const length = name === LONG_PROMPT.model && prompt > LONG_PROMPT.tokens ? LONG_PROMPT.factor : 1;
  return (total * length * (usage.speed === 'fast' ? FAST_MODE : 1) * (usage.regional ? REGIONAL : 1)) / 1e6;
}

const CHARACTERS_PER_TOKEN = 4;
const USUAL_REPLY_TOKENS = 4000;

/** What to reserve before a request is sent. */
export function estimateUsage(requestCharacters: number, maxTokens = USUAL_REPLY_TOKENS): Usage {
  return {
    input_tokens: Math.ceil(requestCharacters / CHARACTERS_PER_TOKEN),
    output_tokens: Math.max(1, Math.min(maxTokens, USUAL_REPLY_TOKENS)),
  };
}
