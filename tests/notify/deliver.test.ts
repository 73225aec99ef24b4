import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { Webhook } from 'standardwebhooks';
import { channelsOf, deliver } from '../../src/notify/deliver.ts';
import { failureOf } from '../forges/repos.ts';

const SECRET = `whsec_${Buffer.from('0123456789abcdef01234567').toString('base64')}`;
const ENVELOPE = { id: 'k3f9-7', workflow_id: 'k3f9', timestamp: '2025-01-01T00:00:00.000Z' };
const FAILED = { ...ENVELOPE, type: 'workflow_failed', error: 'Größe 😀' };
const TEMPORAL = 'http://localhost:8233/namespaces/default/workflows/w';

let server, url, received, answer;
beforeEach(async () => {
  received = [];
  answer = (response) => response.end('ok');
  server = createServer(async (request, response) => {
    received.push({ headers: request.headers, body: await text(request) });
    answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${server.address().port}/hook/s3cr3t`;
});
afterEach(() => void server.close().closeAllConnections());

const toWebhook = (webhook = {}) => deliver('webhook', FAILED, { secrets: { webhook: { url, ...webhook } } });
async function toSlack(event) {
  await deliver('slack', { ...ENVELOPE, ...event }, { secrets: { slack: { url } }, temporalUrl: TEMPORAL });
  const { attachments } = JSON.parse(received.at(-1).body);
  expect(attachments).toHaveLength(1);
  return attachments[0];
}

test('a channel is on when its URL is set', () => {
  expect(channelsOf({})).toEqual([]);
  expect(channelsOf({ slack: { url }, webhook: { url } })).toEqual(['slack', 'webhook']);
});

test('the Standard Webhooks library verifies the flat event, with either kind of secret', async () => {
  await toWebhook({ signingSecret: SECRET });
  await toWebhook({ signingSecret: 'any string' });
  const [first, second] = received;
  expect(new Webhook(SECRET).verify(first.body, first.headers)).toEqual(FAILED);
  expect(new Webhook('any string', { format: 'raw' }).verify(second.body, second.headers)).toEqual(FAILED);
  expect(first.headers['webhook-id']).toBe(FAILED.id);
});

test.each([SECRET, 'päss word', 'whsec_not base64!'])(
  "the manual's example verifies with %s",
  async (secret) => {
    await toWebhook({ signingSecret: secret });
    const [, example] = /```js\n([^]*?)```/.exec(
      readFileSync(new URL('../../docs/events.md', import.meta.url), 'utf8'),
    );
    const [{ headers, body }] = received;
    const calls = [
      [secret, headers, body],
      [secret, headers, `${body} `],
      ['other', headers, body],
      [secret, {}, body],
    ];
    const input = `${example}\nconsole.log(${JSON.stringify(calls)}.map((call) => verify(...call)).join());`;
    expect((await execa('node', ['--input-type=module'], { input })).stdout).toBe('true,false,false,false');
  },
);

test('a credential in the URL is sent as basic authentication', async () => {
  await toWebhook({ url: url.replace('//', '//me:p%40ss@') });
  expect(received[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
});

test.each([
  [500, {}, { name: 'Error' }],
  [408, {}, { name: 'Error' }],
  [429, { 'retry-after': '7' }, { name: 'RetryLaterError', delayMs: 7000 }],
  [404, {}, { name: 'FinalError' }],
  [410, {}, { name: 'FinalError' }],
  [307, { location: '/hook/s3cr3t/' }, { name: 'FinalError' }],
])('the answer %i %j is one attempt, and its error holds no URL', async (status, headers, expected) => {
  answer = (response) => response.writeHead(status, headers).end(`Cannot POST ${url}`);
  const error = await failureOf(toWebhook());
  expect(error).toMatchObject({ ...expected, message: expect.stringContaining('EVENT_WEBHOOK_URL') });
  expect(inspect(error)).not.toMatch(/s3cr3t|127\.0/);
  expect(received).toHaveLength(1);
});

test.each([
  ['drops the connection', (response) => response.destroy(), 'not reached'],
  ['never answers', () => undefined, 'no reply in 10 s'],
])('a receiver that %s can be tried again', async (_, behaviour, message) => {
  answer = behaviour;
  const error = await failureOf(toWebhook());
  expect(error).toMatchObject({ name: 'Error', message: expect.stringContaining(message) });
  expect(inspect(error)).not.toMatch(/s3cr3t|127\.0/);
});

test('a URL that is none is final, and is not repeated', async () => {
  const error = await failureOf(toWebhook({ url: 'hook/s3cr3t' }));
  expect(error.name).toBe('FinalError');
  expect(inspect(error)).not.toContain('s3cr3t');
});

test.each([
  [
    { type: 'workflow_started', goal: 'Add it', repo: 'app', base: 'main', branch: 'b', budget_usd: 5 },
    'Add it',
  ],
  [{ type: 'phase_changed', phase: 'executing', task_count: 3 }, '3 tasks'],
  [{ type: 'task_completed', task_id: 't1', files_changed: ['a.ts'], success: true }, 'a.ts'],
  [{ type: 'hitl_required', item: 'k3f9-1', blocked_reason: 'Tests fail', actions: [] }, 'Tests fail'],
  [
    {
      type: 'workflow_completed',
      summary: 'Added',
      final_commit: 'abc',
      tasks_completed: 1,
      pr_url: null,
      cost_usd: 1,
    },
    '$1.00',
  ],
  [FAILED, FAILED.error],
])('Slack gets a coloured attachment with a Temporal link for %j', async (event, expected) => {
  expect(await toSlack(event)).toMatchObject({
    color: expect.stringMatching(/^#[\da-f]{6}$/),
    text: expect.stringContaining(expected),
    fields: expect.arrayContaining([{ title: 'Temporal', value: `<${TEMPORAL}|Open the run>` }]),
  });
});

test('a pause lists its commands, and its reason stays text', async () => {
  const blocked_reason = `<!channel> & <http://h.example|x> @here ${'😀'.repeat(9000)}`;
  const message = await toSlack({
    type: 'hitl_required',
    item: 'k3f9-1',
    blocked_reason,
    actions: ['approve', 'reject'],
  });
  expect(message.fields[0].value).toBe(
    '`daedalus approve k3f9`\n`daedalus reject k3f9`\n`daedalus abandon k3f9`',
  );
  expect(message.text).toMatch(
    /^&lt;!channel&gt; &amp; &lt;http:\/\/h.example\|x&gt; @\u200bhere 😀{1,750}…$/u,
  );
  expect(message.mrkdwn_in).toEqual(['fields']);
});

test('Pushover gets five kinds, each at its priority, and none of a run’s small steps', async () => {
  const secrets = { pushover: { token: 'app-token', user: 'user-key', url } };
  const question = { type: 'question_asked', item: 'ask-1', repo: 'lib', question: '😀'.repeat(2000) };
  const events = [
    { ...question, blocking: true },
    { ...question, blocking: false },
    { ...question, type: 'question_resolved' },
    {
      type: 'workflow_completed',
      summary: 'Done',
      final_commit: 'a',
      tasks_completed: 1,
      cost_usd: 1,
      pr_url: TEMPORAL,
    },
    FAILED,
    { type: 'hitl_required', item: 'k3f9-1', blocked_reason: 'Why?' },
    { type: 'phase_changed', phase: 'testing' },
  ];
  for (const event of events) await deliver('pushover', { ...ENVELOPE, ...event }, { secrets });
  const messages = received.map(({ body }) => JSON.parse(body));
  expect(messages.map(({ priority }) => priority)).toEqual([1, 0, -1, -2, 1, 1]);
  expect(messages[0]).toMatchObject({
    token: 'app-token',
    user: 'user-key',
    message: expect.stringMatching(/😀…\n\ndaedalus answer ask-1/),
  });
  expect([messages[0].message.length <= 1024, messages[3].url]).toEqual([true, TEMPORAL]);

  for (const [status, name] of [
    [429, 'FinalError'],
    [500, 'Error'],
  ]) {
    answer = (response) => response.writeHead(status).end();
    await expect(deliver('pushover', FAILED, { secrets })).rejects.toMatchObject({ name });
  }
});
