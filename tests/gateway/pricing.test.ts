import { expect, test } from '@jest/globals';
import { costOf, estimateUsage } from '../../src/domain/pricing.ts';
import { redact } from '../../src/domain/redact.ts';
import { UsageReader } from '../../src/gateway/usage-reader.ts';

const M = 1e6;

test.each([
  [{ input_tokens: M }, 3],
  [{ output_tokens: M, input_tokens: null }, 15],
  [{ cache_read_input_tokens: M }, 0.3],
  [{ cache_creation_input_tokens: M }, 3.75],
  [{ cache_creation_input_tokens: 2 * M, cache_creation: { ephemeral_1h_input_tokens: M } }, 9.75],
  [{ input_tokens: M, speed: 'fast' }, 18],
  [{}, 0],
])('%j costs %d', (usage, usd) => expect(costOf('claude-sonnet-4-5', usage)).toBeCloseTo(usd));

test.each([
  ['claude-sonnet-4-5-20250929', 3],
  ['claude-sonnet-4-5@20250929', 3],
  ['anthropic/claude-sonnet-4-5', 3],
  ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 3],
  ['claude-sonnet-4-5[1m]', 3],
  ['claude-sonnet-9', 15],
  ['', 15],
])('a million input tokens of "%s" cost %d', (model, usd) =>
  expect(costOf(model, { input_tokens: M })).toBe(usd),
);

test.each([
  [{ input_tokens: 100_000 }, 0.0105],
  [{ input_tokens: 100_001 }, 0.0525005],
  [{ input_tokens: 1000, cache_read_input_tokens: 100_000 }, 0.008],
])('Haiku 5.5 costs five times as much past 100,000 tokens: %j', (usage, usd) =>
  expect(costOf('claude-haiku-5-5', { ...usage, output_tokens: 1000 })).toBeCloseTo(usd, 9),
);

test.each([
  ['us', 5.5],
  ['global', 5],
])('a million tokens served from %s cost %d', (inference_geo, usd) => {
  const reader = new UsageReader(false);
  reader.feed(Buffer.from(JSON.stringify({ usage: { input_tokens: 1e6, inference_geo } })));
  expect(costOf('claude-opus-4-8', { ...reader.finish(), regional: false })).toBeCloseTo(usd);
});

test('an estimate is never free or negative', () => {
  expect(estimateUsage(401, -5)).toEqual({ input_tokens: 101, output_tokens: 1 });
  expect(estimateUsage(4, 128_000).output_tokens).toBe(4000);
});

test.each([
  ['dummy-key and dummy-key-longer', '[secret] and [secret]'],
  ['?t=a%2Fb%22cdef {"t":"a/b\\"cdef"}', '?t=[secret] {"t":"[secret]"}'],
  ['token-as-user was refused', '[secret] was refused'],
  ['HTTPS://me:p@ss@git.test/a@b', 'HTTPS://git.test/a@b'],
  ['{"url":"https://git.test","by":"a@b"}', '{"url":"https://git.test","by":"a@b"}'],
])('%s is shown as %s', (text, shown) => {
  const remotes = {
    a: { username: 'token-as-user', password: '' },
    b: { username: 'refused', password: 'a/b"cdef' },
  };
  expect(
    redact(text, { model: { apiKey: 'dummy-key' }, github: { token: 'dummy-key-longer' }, remotes }),
  ).toBe(shown);
});
