import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createListener } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { Agent, request } from 'undici';
import { ModelGateway } from '../../src/gateway/model-gateway.ts';
import { BackOff } from '../../src/store/back-off.ts';
import { Store } from '../../src/store/database.ts';
import { Ledger } from '../../src/store/ledger.ts';
import { useServers } from './servers.ts';

const KEY = 'dummy-model-key-5be1';
const ASK = { model: 'claude-haiku-4-5', max_tokens: 1000, messages: [{ role: 'user', content: 'Hi 🙂' }] };
const listen = useServers();
const event = (type: string, data = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;
const START = event('message_start', {
  message: { usage: { input_tokens: 1000, output_tokens: 1, cache_read_input_tokens: 10_000 } },
});
const DELTA = event('content_block_delta', { delta: { text: 'é🙂'.repeat(100) } });
const streaming = (reply) => reply.writeHead(200, { 'content-type': 'text/event-stream' });
const costing = (usd: number) => (reply) => reply.end(JSON.stringify({ usage: { input_tokens: usd * 1e6 } }));

async function open(
  answer,
  {
    budgetUsd = 100,
    dailyBudgetUsd = 100,
    run = 'r',
    store = new Store(':memory:'),
    ledger = new Ledger(store),
    access = {},
  } = {},
) {
  const seen = [];
  const upstream = createServer(async (asked, reply) => {
    seen.push({ url: asked.url, headers: asked.headers, body: await json(asked) });
    answer(reply);
  });
  const baseUrl = `http://127.0.0.1:${await listen(upstream)}/prefix/`;
  let onSettled;
  const settled = new Promise((resolve) => (onSettled = resolve));
  const gateway = new ModelGateway({
    access: { apiKey: KEY, baseUrl, ...access },
    labels: { run: 'r', role: 'implementer', task: 'tâche\n1' },
    meter: ledger.meter(
      { run, repo: 'a', step: 's', role: 'implementer', budgetUsd, dailyBudgetUsd },
      onSettled,
    ),
    backOff: new BackOff(store, { apiKey: KEY, ...access }),
    dispatcher: new Agent(),
  });
  const port = await listen(createListener((socket) => gateway.accept(socket)));
  const send = (body: unknown = ASK, path = '/v1/messages', options = {}) =>
    request(`http://127.0.0.1:${port}${path}`, {
      method: 'POST',
      body: typeof body === 'string' ? body : JSON.stringify(body),
      dispatcher: new Agent(),
      ...options,
    });
  const ask = async (...args) => {
    const { statusCode, headers, body } = await send(...args);
    return { status: statusCode, headers, text: await body.text() };
  };
  const spent = () => settled.then(() => ledger.spent('r'));
  return { gateway, upstream, seen, ledger, send, ask, spent };
}

describe('requests', () => {
  test('it adds the key and the labels, and passes only known headers each way', async () => {
    const { ask, seen } = await open((reply) =>
      reply.writeHead(200, { 'x-echo': KEY, 'request-id': 'q' }).end('{}'),
    );
    const headers = { 'x-api-key': 'own', authorization: 'own', cookie: 'c', 'x-daedalus-role': 'reviewer' };
    const reply = await ask(ASK, '/v1/messages?beta=true&x=1', {
      headers: { ...headers, 'anthropic-beta': 'b' },
    });
    const { host: _host, connection: _connection, 'content-length': _length, ...passed } = seen[0].headers;
    expect(passed).toEqual({
      'anthropic-beta': 'b',
      'content-type': 'application/json',
      'x-api-key': KEY,
      'x-daedalus-run': 'r',
      'x-daedalus-role': 'implementer',
      'x-daedalus-task': 't%C3%A2che%0A1',
    });
    expect(seen[0]).toMatchObject({ url: '/prefix/v1/messages?beta=true', body: ASK });
    expect(reply.headers['request-id']).toBe('q');
    expect(JSON.stringify(reply)).not.toContain(KEY);
  });

  test('a token goes as a bearer, and tools that the agent runs itself pass', async () => {
    const { ask, seen } = await open(costing(0), { access: { apiKey: undefined, authToken: KEY } });
    const messages = [{ content: [{ type: 'tool_use', input: { type: 'url' } }] }];
    await ask({ ...ASK, messages, tools: [{ name: 'Bash' }, { type: 'bash_20250124' }] });
    expect(seen[0].headers.authorization).toBe(`Bearer ${KEY}`);
  });

  const fetched = [
    { content: [{ type: 'tool_result', content: [{ type: 'image', source: { type: 'url' } }] }] },
  ];
  test.each(
    [
      ['another route', 404, ASK, '/v1/files'],
      ['a route below messages', 404, ASK, '/v1/messages/batches'],
      ['broken JSON', 400, '{"model":'],
      ['no model', 400, { messages: [] }],
      ['web search', 400, { ...ASK, tools: [{ type: 'web_search_20250305' }] }],
      ['an unknown server tool', 400, { ...ASK, tools: [{ type: 'novel_20300101' }] }],
      ['remote MCP', 400, { ...ASK, mcp_servers: [] }],
      ['a container', 400, { ...ASK, container: 'c' }],
      ['content to fetch', 400, { ...ASK, messages: fetched }, '/v1/messages/count_tokens'],
      ['33 MB', 413, ' '.repeat(33 << 20)],
    ].map(([name, status, body, path]) => ({ name, status, body, path })),
  )('it refuses $name', async ({ status, body, path }) => {
    const { ask, seen, gateway } = await open(costing(1));
    expect(await ask(body, path)).toMatchObject({ status, headers: { 'x-should-retry': 'false' } });
    expect(seen).toEqual([]);
    expect(gateway.fault?.status).toBe(path ? undefined : status);
  });
});

describe('metering', () => {
  test('a stream passes byte for byte, and costs what the provider says', async () => {
    const end = event('message_delta', {
      usage: { input_tokens: 0, cache_read_input_tokens: null, output_tokens: 200 },
    });
    const { ask, spent } = await open((reply) => {
      streaming(reply);
      for (const byte of Buffer.from(START + DELTA + end)) reply.write(Buffer.of(byte));
      reply.end();
    });
    expect((await ask()).text).toBe(START + DELTA + end);
    expect(await spent()).toBe(0.003);
  });

  test('a compaction and a fallback inside one request are paid for, each at its model’s price', async () => {
    const last = { input_tokens: 1000, output_tokens: 100 };
    const iterations = [
      { type: 'compaction', input_tokens: 10_000, output_tokens: 1000 },
      { type: 'fallback_message', model: 'claude-opus-4-8', ...last },
    ];
    const { ask, spent } = await open((reply) => {
      streaming(reply);
      reply.end(START + DELTA + event('message_delta', { usage: { ...last, iterations } }));
    });
    await ask();
    expect(await spent()).toBeCloseTo(0.015 + 0.0075, 9);
  });

  test('a plain reply costs what it says, one that says nothing the estimate, and a token count nothing', async () => {
    const plain = await open(costing(2));
    await plain.ask(ASK, '/v1/messages/count_tokens');
    await plain.ask();
    expect(await plain.spent()).toBe(2);
    const mute = await open((reply) => reply.end('<html>'));
    await mute.ask();
    expect(await mute.spent()).toBeCloseTo(0.005, 3);
  });

  test.each(['provider', 'agent'])(
    'a stream that the %s cuts is billed so far, and ends on both sides',
    async (who) => {
      let upstream;
      const { send, spent } = await open((reply) => streaming((upstream = reply)).write(START + DELTA));
      const { body } = await send();
      await once(body, 'data');
      const ends = [once(upstream, 'close'), once(body, 'error')];
      (who === 'agent' ? body : upstream).destroy();
      await Promise.all(ends);
      expect(await spent()).toBe(0.00222);
    },
  );

  test('no part of an error event reaches the agent, and the key that it quotes is not kept', async () => {
    const failure = event('error', { error: { message: `Bad key ${KEY}` } });
    const { send, gateway } = await open(async (reply) => {
      streaming(reply);
      for (const part of [START, failure.slice(0, -3), failure.slice(-3)]) await sleep(20, reply.write(part));
    });
    let seen = '';
    const { body } = await send();
    await once(
      body.on('data', (chunk) => (seen += chunk)),
      'error',
    );
    expect([seen, gateway.fault.message]).toEqual([START, expect.stringContaining('Bad key [secret]')]);
  });

  test('a rejected key is free, is not tried again, and is not echoed', async () => {
    const { ask, spent, gateway } = await open((reply) => reply.writeHead(401).end(`Bad key ${KEY}`));
    expect(await ask()).toMatchObject({
      status: 401,
      text: 'Bad key [secret]',
      headers: { 'x-should-retry': 'false' },
    });
    expect(gateway.fault).toMatchObject({ status: 401, message: 'Bad key [secret]' });
    expect(await spent()).toBe(0);
  });

  test('a rate limit is remembered until a message succeeds, whatever token counts do', async () => {
    const statuses = [429, 200, 404, 200];
    const { ask, gateway } = await open((reply) =>
      reply.writeHead(statuses.shift(), { 'retry-after': '0.6' }).end(),
    );
    expect((await ask()).headers['retry-after']).toBe('0.6');
    await ask(ASK, '/v1/messages/count_tokens');
    await ask(ASK, '/v1/messages/count_tokens');
    expect(gateway.fault).toMatchObject({ status: 429, retryAfterMs: 600 });
    await ask();
    expect(gateway.fault).toBeUndefined();
  });

  test('a provider that hangs up is a free, passing fault', async () => {
    const { ask, spent, gateway } = await open((reply) => reply.destroy());
    expect(await ask()).toMatchObject({ status: 502, headers: { 'x-should-retry': 'true' } });
    expect(gateway.fault.message).toMatch(/cannot be reached: \w/);
    expect(await spent()).toBe(0);
  });
});

describe('back-off', () => {
  test('a long wait that one agent was told of keeps every other from the provider, but not another key', async () => {
    const store = new Store(':memory:');
    const first = await open((reply) => reply.writeHead(429, { 'retry-after': '3600' }).end('slow down'), {
      store,
    });
    const second = await open(costing(1), { store });
    const other = await open(costing(1), { store, access: { apiKey: 'dummy-other-key' } });
    await first.ask();

    expect(await second.ask()).toMatchObject({ status: 429, headers: { 'x-should-retry': 'false' } });
    expect(second.seen).toEqual([]);
    expect(second.gateway.fault).toMatchObject({ status: 429, message: 'slow down' });
    expect(Math.round(second.gateway.fault.retryAfterMs / 60_000)).toBe(60);
    expect((await other.ask()).status).toBe(200);
  });

  test.each([
    ['a 529', (reply) => reply.writeHead(529).end()],
    ['a stream that breaks off', (reply) => streaming(reply).end(START + DELTA)],
    ['an error in the stream', (reply) => streaming(reply).end(START + event('error'))],
  ])('after %s, another agent’s request is held until the wait is over', async (_name, fault) => {
    const store = new Store(':memory:');
    const backOff = new BackOff(store, { apiKey: KEY });
    let early;
    const second = await open((reply) => ((early = backOff.pending()), costing(1)(reply)), { store });
    await (await open(fault, { store })).ask().catch(() => undefined);

    expect(store.all('SELECT failures FROM back_offs')).toEqual([{ failures: 1 }]);
    expect([(await second.ask()).status, early]).toEqual([200, undefined]);
    expect(store.all('SELECT failures FROM back_offs')).toEqual([]);
  });
});

describe('the budget', () => {
  test('parallel runs share the day’s, and what other workers spent counts', async () => {
    const ledger = new Ledger(new Store(':memory:'), () => 1);
    const slowly = (reply) => sleep(20).then(() => costing(0.005)(reply));
    const runs = await Promise.all(
      [...'abcdef'].map((run) => open(slowly, { ledger, run, dailyBudgetUsd: 1.0099 })),
    );
    const statuses = await Promise.all(runs.map(async ({ ask }) => (await ask()).status));
    expect(statuses.sort()).toEqual([200, 200, 402, 402, 402, 402]);
    expect(runs.filter(({ gateway }) => gateway.fault?.of === 'day')).toHaveLength(4);
  });

  async function race(usd: number) {
    const ledger = new Ledger(new Store(':memory:'));
    const slowly = (reply) => sleep(20).then(() => costing(usd)(reply));
    const agents = await Promise.all(
      Array.from({ length: 8 }, () => open(slowly, { ledger, budgetUsd: 0.01 })),
    );
    const statuses = await Promise.all(agents.map(async ({ ask }) => (await ask()).status));
    return { ledger, agents, statuses: statuses.sort() };
  }

  test('parallel agents share it, and stop when it is spent', async () => {
    const { ledger, agents, statuses } = await race(0.005);
    expect(statuses).toEqual([200, 200, ...Array(6).fill(402)]);
    expect(agents.filter(({ gateway }) => gateway.fault?.kind === 'budget')).toHaveLength(6);
    expect(ledger.spent('r')).toBe(0.01);
  });

  test('one agent that sends many requests at once overshoots by one reply', async () => {
    const { ask, ledger } = await open((reply) => sleep(5).then(() => costing(3)(reply)), { budgetUsd: 1 });
    await Promise.all(Array.from({ length: 20 }, () => ask()));
    expect(ledger.spent('r')).toBe(3);
  });

  test('estimates alone refuse nothing', async () => {
    expect((await race(0.0001)).statuses).toEqual(Array(8).fill(200));
  });
});
