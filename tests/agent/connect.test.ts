import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { ChatSession } from '../../src/agent/chat-session.ts';
import { explainFailure } from '../../src/agent/connect.ts';
import { loadConfigOf } from '../../src/config/load-config.ts';
import { AWS, startClouds } from '../support/cloud-stand-in.ts';
import { writeFiles } from '../support/machine.ts';
import { reply, startApi, text } from './api.ts';

const home = mkdtempSync(join(tmpdir(), 'connect-'));
afterAll(() => rmSync(home, { recursive: true }));

async function greet(variables: object) {
  const config = loadConfigOf(home, { env: { HOME: home, ...variables } });
  const options = { config, environment: {}, folder: home, model: 'claude-opus-5-5', emit: () => undefined };
  return ChatSession.open(options)
    .then((chat) => chat.turn('Hello', new AbortController().signal))
    .catch((error) => explainFailure(error, config));
}

test('chat takes the key, then the token, then a saved profile, and says when it has none', async () => {
  using api = await startApi(...Array(3).fill(reply(text('Hi.'))));
  const base = { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_CONFIG_DIR: join(home, 'anthropic') };
  expect(await greet(base)).toBe(
    'No valid credentials. Set ANTHROPIC_API_KEY or run `ant auth login`, then start again.',
  );
  expect(await greet({ ...base, CLAUDE_CODE_OAUTH_TOKEN: 'token' })).toMatch(
    /No valid credentials.*\nA subscription/,
  );

  const login = { type: 'oauth_token', access_token: 'the-profile', expires_at: 4_000_000_000 };
  writeFiles(home, {
    'anthropic/configs/default.json': JSON.stringify({ authentication: { type: 'user_oauth' } }),
    'anthropic/credentials/default.json': JSON.stringify(login),
  });
  chmodSync(join(home, 'anthropic/credentials/default.json'), 0o600);
  const token = { ...base, ANTHROPIC_AUTH_TOKEN: 'the-token' };
  for (const variables of [{ ...token, ANTHROPIC_API_KEY: 'the-key' }, token, base])
    expect(await greet(variables)).toEqual({ kind: 'answer', text: 'Hi.' });
  expect(api.headers.map(({ authorization }) => authorization)).toEqual(
    ['key', 'token', 'profile'].map((name) => `Bearer the-${name}`),
  );
  expect(api.requests[2].fallbacks).toBe('default');
  expect(api.headers[2]['anthropic-beta']).toMatch(/server-side-fallback.*oauth/);
});

test('chat reaches Bedrock, which has no fallback of its own', async () => {
  using api = await startApi(reply(text('Hi.')));
  const clouds = await startClouds(api.url);
  try {
    expect(await greet({ ...clouds.bedrockEnv, ...AWS })).toEqual({ kind: 'answer', text: 'Hi.' });
    expect(clouds.requests[0].path).toContain('eu.anthropic.claude-opus-5-5');
    expect(clouds.requests[0].body).not.toHaveProperty('fallbacks');
  } finally {
    clouds.close();
  }
});
