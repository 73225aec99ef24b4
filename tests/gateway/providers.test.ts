import { generateKeyPairSync } from 'node:crypto';
import { chmodSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createListener } from 'node:net';
import { json } from 'node:stream/consumers';
import Anthropic from '@anthropic-ai/sdk';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { Agent, request } from 'undici';
import { startScriptedModel } from '../../src/demo/scripted-model.ts';
import { accessFor } from '../../src/domain/model-access.ts';
import { costOf } from '../../src/domain/pricing.ts';
import { redact } from '../../src/domain/redact.ts';
import { ModelGateway } from '../../src/gateway/model-gateway.ts';
import { checkProvider } from '../../src/gateway/providers/check-provider.ts';
import { bedrockModelId, vertexModelId } from '../../src/gateway/providers/model-ids.ts';
import { providerFetch } from '../../src/gateway/providers/provider-fetch.ts';
import { BackOff } from '../../src/store/back-off.ts';
import { Store } from '../../src/store/database.ts';
import { Ledger } from '../../src/store/ledger.ts';
import { refusal, useMachine } from '../input/machine.ts';
import { AWS, BEDROCK_KEY, startClouds } from '../support/cloud-stand-in.ts';
import { useServers } from './servers.ts';

Object.assign(process.env, { AWS_EC2_METADATA_DISABLED: 'true', METADATA_SERVER_DETECTION: 'none' });

const ASK = { model: 'claude-haiku-4-5', max_tokens: 100, messages: [{ role: 'user', content: 'Hi' }] };
const { path, write, config } = useMachine();
const listen = useServers();
const accessOf = (env: object) => config(env).secrets.model;
let model, clouds, reply, dispatcher;

beforeAll(async () => {
  model = await startScriptedModel(() => reply);
  clouds = await startClouds(model.url);
  // Google's library has its token service's address built in. Nothing leaves loopback.
  dispatcher = new Agent().compose((dispatch) => (options, handler) => {
    const isLocal = String(options.origin).startsWith('http://127.0.0.1:');
    return dispatch(isLocal ? options : { ...options, origin: clouds.url }, handler);
  });
});
beforeEach(() => {
  reply = { text: 'Héllo 🙂' };
  Object.assign(clouds.state, { tokenServiceDown: false, revoked: false });
});
afterAll(() => {
  model[Symbol.dispose]();
  clouds.close();
});

const vertex = (env = {}, key = clouds.serviceAccount) =>
  accessOf({
    ...clouds.vertexEnv,
    VERTEX_SA_KEY_PATH: write('key.json', `\ufeff${JSON.stringify(key)}`),
    ...env,
  });
const bedrock = (env: object = AWS) => accessOf({ ...clouds.bedrockEnv, ...env });

/** One request through a gateway of its own, as in one attempt at a step. */
async function ask(access, body = {}, headers = {}) {
  const store = new Store(':memory:');
  const ledger = new Ledger(store);
  const payer = { run: 'r', repo: 'a', step: 's', role: 'qa', budgetUsd: 9, dailyBudgetUsd: 9 };
  const gateway = new ModelGateway({
    ...{ access, dispatcher, labels: { run: 'r', role: 'qa' } },
    meter: ledger.meter(payer, () => undefined),
    backOff: new BackOff(store, access),
  });
  const port = await listen(createListener((socket) => gateway.accept(socket)));
  try {
    const answer = await request(`http://127.0.0.1:${port}/v1/messages?beta=true`, {
      ...{ method: 'POST', dispatcher: new Agent(), body: JSON.stringify({ ...ASK, ...body }) },
      headers: { 'anthropic-version': '2023-06-01', 'x-api-key': 'from-the-sandbox', ...headers },
    });
    return {
      status: answer.statusCode,
      text: await answer.body.text(),
      fault: gateway.fault,
      spent: ledger.spent('r'),
    };
  } catch {
    return { broken: true, fault: gateway.fault };
  }
}

function listPrice(stream: string) {
  const last = (name: string) => Number([...stream.matchAll(new RegExp(`"${name}":(\\d+)`, 'g'))].at(-1)[1]);
  return costOf(ASK.model, { input_tokens: last('input_tokens'), output_tokens: last('output_tokens') });
}

describe('Vertex AI', () => {
  test('a service account signs in, and a region costs a tenth more than the global endpoint', async () => {
    const global = await ask(vertex(), { stream: true });
    expect(global.text).toMatch(/Héllo 🙂[^]*event: message_stop/);
    expect(clouds.requests.at(-1)).toMatchObject({
      path: '/v1/projects/acme/locations/global/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict',
      headers: { 'x-daedalus-role': 'qa' },
      body: { anthropic_version: 'vertex-2023-10-16' },
    });
    expect(clouds.requests.at(-1).headers['x-api-key']).toBeUndefined();
    expect(global.spent / listPrice(global.text)).toBeCloseTo(1);

    const regional = await ask(vertex({ CLOUD_ML_REGION: 'us-east5' }));
    expect(regional.spent / listPrice(regional.text)).toBeCloseTo(1.1);
  });

  test('a refused login needs a person, an outage does not, and no token is quoted', async () => {
    const stranger = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
      type: 'pkcs8',
      format: 'pem',
    });
    expect((await ask(vertex({}, { ...clouds.serviceAccount, private_key: stranger }))).fault).toMatchObject({
      status: 401,
      message: expect.stringContaining('Invalid JWT Signature'),
      variables: expect.stringContaining('VERTEX_SA_KEY_PATH'),
    });
    expect((await ask(vertex({ VERTEX_SA_KEY_PATH: path('none.json') }))).text).toContain(
      'none.json is missing',
    );

    clouds.state.revoked = true;
    const revoked = await ask(vertex());
    expect(JSON.parse(revoked.text).error.message).toBe('Invalid credentials: Bearer [secret]');
    clouds.state.tokenServiceDown = true;
    expect((await ask(vertex())).fault.status).toBe(502);
  });
});

describe('Bedrock', () => {
  test('it signs, decodes the binary stream, and drops the betas that Bedrock refuses', async () => {
    const betas = 'claude-code-20250219,interleaved-thinking-2025-05-14';
    const { text, spent } = await ask(bedrock(), { stream: true }, { 'anthropic-beta': betas });
    expect(text).toMatch(/^event: message_start\n[^]*Héllo 🙂[^]*event: message_stop/);
    expect(clouds.requests.at(-1)).toMatchObject({
      path: '/model/eu.anthropic.claude-haiku-4-5-20251001-v1:0/invoke-with-response-stream',
      body: { anthropic_version: 'bedrock-2023-05-31', anthropic_beta: ['interleaved-thinking-2025-05-14'] },
    });
    expect(spent / listPrice(text)).toBeCloseTo(1.1);

    const global = await ask(bedrock(), { model: 'global.anthropic.claude-haiku-4-5-20251001-v1:0' });
    expect(global.spent / listPrice(global.text)).toBeCloseTo(1);
  });

  test('it takes an API key, or a profile that is read anew for each attempt', async () => {
    expect((await ask(bedrock({ AWS_BEARER_TOKEN_BEDROCK: BEDROCK_KEY }))).status).toBe(200);

    const save = (secret: string) =>
      write(
        'aws',
        `[work]\naws_access_key_id=${AWS.AWS_ACCESS_KEY_ID}\naws_secret_access_key=${secret}\naws_session_token=${AWS.AWS_SESSION_TOKEN}\n`,
      );
    const access = bedrock({ AWS_PROFILE: 'work', AWS_SHARED_CREDENTIALS_FILE: save('outdated') });
    const refused = await ask(access);
    expect(refused).toMatchObject({ status: 403, spent: 0 });
    expect(refused.text).toContain('does not match: [secret]');
    save(AWS.AWS_SECRET_ACCESS_KEY);
    expect((await ask(access)).status).toBe(200);
    expect((await ask(bedrock({ AWS_PROFILE: 'none' }))).fault.status).toBe(401);
  });

  test('throttling is a fault that passes, also in mid-stream', async () => {
    reply = { status: 429, message: 'Too many requests.' };
    expect((await ask(bedrock())).fault).toMatchObject({
      status: 429,
      message: expect.stringContaining('Too many'),
    });
    reply = { text: 'Half', cut: true };
    expect(await ask(bedrock(), { stream: true })).toMatchObject({
      broken: true,
      fault: { status: 502, message: expect.stringContaining('Too many tokens') },
    });
  });
});

test.each([
  ['claude-sonnet-5-6', 'us-west-2', 'claude-sonnet-5-6', 'us.anthropic.claude-sonnet-5-6'],
  ['claude-opus-4-6', 'ca-central-1', 'claude-opus-4-6', 'global.anthropic.claude-opus-4-6-v1'],
  [
    'claude-opus-4-5-20251101',
    'ap-south-1',
    'claude-opus-4-5@20251101',
    'apac.anthropic.claude-opus-4-5-20251101-v1:0',
  ],
  [
    'jp.anthropic.claude-sonnet-4-6',
    'us-east-1',
    'jp.anthropic.claude-sonnet-4-6',
    'jp.anthropic.claude-sonnet-4-6',
  ],
])('the clouds’ names for %s', (name, region, onVertex, onBedrock) => {
  expect([vertexModelId(name), bedrockModelId(name, region)]).toEqual([onVertex, onBedrock]);
  for (const id of [onVertex, onBedrock])
    expect(costOf(id, { input_tokens: 1 })).toBe(costOf(name, { input_tokens: 1 }));
});

test.each([
  ['Vertex AI', vertex],
  ['Bedrock', bedrock],
])('a plain SDK client streams from %s, and `check` tries its login for free', async (_name, access) => {
  const client = new Anthropic({
    apiKey: 'unused',
    maxRetries: 0,
    fetch: providerFetch(access(), dispatcher),
  });
  expect(await client.beta.messages.stream(ASK).finalText()).toBe('Héllo 🙂');
  expect(await checkProvider(access(), ASK.model, dispatcher)).toMatch(/accepts the \w+ login/);
  expect(clouds.requests.at(-1).path).toContain('count-tokens');

  clouds.state.revoked = true;
  await expect(client.messages.create(ASK)).rejects.toThrow('[secret]');
  await expect(checkProvider(access(), ASK.model, dispatcher)).rejects.toThrow(/rejects the \w+ login/);
});

describe('the Anthropic API', () => {
  /** It takes only its newest token, and each refresh token once. */
  async function openApi() {
    const api = { generation: 1, seen: [], exchanges: [], url: '' };
    const server = createServer(async (asked, answer) => {
      const body = asked.method === 'POST' ? await json(asked) : {};
      const send = (status: number, value: object) => answer.writeHead(status).end(JSON.stringify(value));
      if (asked.url === '/v1/oauth/token') {
        api.exchanges.push(body);
        if (body.refresh_token !== `refresh-${api.generation}` && body.assertion !== 'the-identity')
          return send(400, { error: 'invalid_grant' });
        const next = ++api.generation;
        return send(200, {
          access_token: `access-${next}`,
          refresh_token: `refresh-${next}`,
          expires_in: 3600,
        });
      }
      api.seen.push(asked.headers);
      const { authorization } = asked.headers;
      if (authorization !== `Bearer access-${api.generation}`)
        return send(401, { error: { message: `Bad ${authorization}` } });
      send(200, { usage: { input_tokens: 1e6 } });
    });
    api.url = `http://127.0.0.1:${await listen(server)}`;
    return api;
  }

  function saveProfile(url: string, tokens: object) {
    const authentication = { type: 'user_oauth', client_id: 'client' };
    write('config/anthropic/active_config', 'work\r\n');
    write(
      'config/anthropic/configs/work.json',
      JSON.stringify({ base_url: url, workspace_id: 'w1', authentication }),
    );
    const file = write(
      'config/anthropic/credentials/work.json',
      JSON.stringify({ type: 'oauth_token', ...tokens }),
    );
    chmodSync(file, 0o600);
    return file;
  }

  test('an expired profile is refreshed once for all agents, saved, and metered', async () => {
    const api = await openApi();
    const file = saveProfile(api.url, {
      access_token: 'access-1',
      refresh_token: 'refresh-1',
      expires_at: 1,
    });

    const answers = await Promise.all([1, 2, 3].map(() => ask(accessOf({}))));
    expect(answers.map(({ spent }) => spent)).toEqual([1, 1, 1]);
    expect(api.generation).toBe(2);
    expect(api.seen[0]).toMatchObject({
      'anthropic-beta': 'oauth-2025-04-20',
      'anthropic-workspace-id': 'w1',
    });
    expect(JSON.parse(readFileSync(file, 'utf8')).refresh_token).toBe('refresh-2');
    expect(await checkProvider(accessOf({}), ASK.model, dispatcher)).toContain('accepts the profile work');
  });

  test('a revoked token is refreshed, a dead login needs a person, and a profile stays with its host', async () => {
    const api = await openApi();
    saveProfile(api.url, { access_token: 'revoked-token', refresh_token: 'refresh-1' });
    expect((await ask(accessOf({}))).status).toBe(200);

    saveProfile(api.url, { access_token: 'revoked-token', refresh_token: 'refresh-1' });
    expect((await ask(accessOf({}))).fault).toMatchObject({
      status: 401,
      message: expect.stringContaining('invalid_grant'),
    });
    expect((await ask(accessOf({ ANTHROPIC_BASE_URL: clouds.url }))).text).toContain('names another host');
    expect((await ask(accessOf({ ANTHROPIC_PROFILE: 'play' }))).text).toContain('play.json is missing');
    expect(accessOf({ ANTHROPIC_API_KEY: 'a-key' }).profile).toBeUndefined();
  });

  test('a federated identity is exchanged once for all steps, and has the SDK’s place in the order', async () => {
    const api = await openApi();
    const rule = {
      ANTHROPIC_FEDERATION_RULE_ID: 'rule',
      ANTHROPIC_ORGANIZATION_ID: 'org',
      ANTHROPIC_BASE_URL: api.url,
    };
    const env = {
      ...rule,
      ANTHROPIC_IDENTITY_TOKEN_FILE: write('identity', 'the-identity\n'),
      ANTHROPIC_WORKSPACE_ID: 'w2',
    };
    const exchange = {
      assertion: 'the-identity',
      federation_rule_id: 'rule',
      organization_id: 'org',
      workspace_id: 'w2',
    };
    expect(accessOf(rule)).toBeUndefined();
    saveProfile(api.url, {});

    const answers = await Promise.all([1, 2].map(() => ask(accessOf(env))));
    expect(answers.map(({ spent }) => spent)).toEqual([1, 1]);
    expect(api.exchanges).toMatchObject([exchange]);
    expect(accessFor(accessOf({ ...env, CLAUDE_CODE_OAUTH_TOKEN: 'token' }), 'native')).toHaveProperty(
      'federation',
    );
    expect(accessOf({ ...env, ANTHROPIC_API_KEY: 'a-key' }).federation).toBeUndefined();

    write(
      'config/anthropic/configs/ci.json',
      '{"organization_id": "own", "authentication": {"type": "oidc_federation"}}',
    );
    expect((await ask(accessOf({ ...env, ANTHROPIC_PROFILE: 'ci' }))).spent).toBe(1);
    expect(api.exchanges[1]).toMatchObject({ ...exchange, organization_id: 'own' });

    const refused = accessOf({ ...rule, ANTHROPIC_IDENTITY_TOKEN: 'a-stale-identity' });
    expect((await ask(refused)).fault).toMatchObject({
      status: 401,
      variables: expect.stringContaining('FEDERATION_RULE_ID'),
    });
    expect(api.exchanges[2].assertion).toBe('a-stale-identity');
    expect(redact('a-stale-identity', { model: refused })).toBe('[secret]');
  });

  test('a subscription token serves the claude runner and no other', async () => {
    const api = await openApi();
    const env = { ANTHROPIC_BASE_URL: api.url, CLAUDE_CODE_OAUTH_TOKEN: 'access-1' };
    const both = accessOf({ ...env, ANTHROPIC_API_KEY: 'the-key' });

    expect((await ask(accessFor(both, 'claude'))).spent).toBe(1);
    await ask(accessFor(both, 'copilot'));
    expect(api.seen.map((headers) => [headers.authorization, headers['x-api-key']])).toEqual([
      ['Bearer access-1', undefined],
      [undefined, 'the-key'],
    ]);
    expect(accessFor(accessOf(env), 'native')).toBeUndefined();
    expect(redact('It is access-1.', { model: both })).toBe('It is [secret].');
  });
});

describe('the variables', () => {
  test('a cloud gets no other provider’s key or endpoint', () => {
    const others = { ANTHROPIC_API_KEY: 'the-key', ANTHROPIC_BASE_URL: 'https://llm.example.com', ...AWS };
    const access = accessOf({
      ...others,
      CLAUDE_CODE_USE_VERTEX: 'True',
      ANTHROPIC_VERTEX_PROJECT_ID: 'acme',
    });
    expect(access).toEqual({ vertex: { projectId: 'acme', region: 'global' } });
    expect(accessOf({ ...others, CLAUDE_CODE_USE_BEDROCK: '0' }).bedrock).toBeUndefined();
  });

  test.each([
    [{ CLAUDE_CODE_USE_VERTEX: '1' }, 'needs ANTHROPIC_VERTEX_PROJECT_ID'],
    [{ CLAUDE_CODE_USE_VERTEX: '1', CLAUDE_CODE_USE_BEDROCK: '1' }, 'both on'],
    [{ CLAUDE_CODE_USE_BEDROCK: 'please' }, 'must be 1 or 0'],
    [{ CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'example.com/' }, 'not the name of a region'],
    [{ CLAUDE_CODE_USE_BEDROCK: '1', AWS_ACCESS_KEY_ID: 'id' }, 'needs AWS_SECRET_ACCESS_KEY'],
    [{ CLAUDE_CODE_USE_BEDROCK: '1', ...AWS }, 'another pair'],
    [{ CLAUDE_CODE_OAUTH_TOKEN: 'token' }, 'another pair'],
  ])('%j is refused', async (env, message) => {
    write(
      'daedalus/.env',
      'ANTHROPIC_API_KEY=a\nANTHROPIC_BASE_URL=https://a.example.com\nAWS_BEARER_TOKEN_BEDROCK=b\n' +
        (message === 'another pair' ? 'ANTHROPIC_BEDROCK_BASE_URL=https://b.example.com' : ''),
    );
    expect(await refusal(() => config(env))).toContain(message);
  });
});
