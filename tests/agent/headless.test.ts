import { EventEmitter, once } from 'node:events';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { afterAll, expect, test } from '@jest/globals';
import { serve } from '../../src/agent/headless/serve.ts';
import { Shell } from '../../src/agent/tools/shell.ts';
import { sixTools } from '../../src/agent/tools/toolbox.ts';
import { Workspace } from '../../src/agent/tools/workspace.ts';
import { findRemoteReach, modelRequestSchema } from '../../src/gateway/model-request.ts';
import { nativeRunner } from '../../src/runners/native.ts';
import { call, reply, startApi, text, thinking } from './api.ts';

const base = mkdtempSync(join(tmpdir(), 'headless-'));
afterAll(() => rmSync(base, { recursive: true }));

const LAUNCH = {
  model: 'claude-opus-5-6',
  effort: 'high',
  tools: ['Read', 'Bash'],
  maxTurns: 9,
  sessionId: 's',
};
const echo = (word: string) => call('run_command', { command: `echo ${word} | tee -a log` });

/** The program, in this process, with the job that its adapter would give it. */
function start(api: { url: string }, launch = {}, folder = mkdtempSync(join(base, 'w'))) {
  const systemPromptFile = join(folder, 'role.md');
  writeFileSync(systemPromptFile, 'You review.');
  const { argv } = nativeRunner.command({ ...LAUNCH, systemPromptFile, ...launch } as never);
  const job = { ...JSON.parse(argv.at(-1)), modelUrl: api.url, sessionFolder: folder };
  const [input, changes, events] = [new PassThrough(), new EventEmitter(), []];
  const tools = sixTools(new Workspace(folder), new Shell(folder, { PATH: process.env.PATH }, 60_000));
  const ended = () => once(changes, 'turn_end').then(([{ end }]) => end);
  const done = serve(job, tools, input, (sent) => {
    const [event] = nativeRunner.decode(JSON.stringify(sent));
    events.push(event);
    changes.emit(event.type, event);
  });
  const send = (message: string) => input.write(nativeRunner.encode(message, message));
  return { folder, events, done, send, ended, ask: (message: string) => (send(message), ended()) };
}

test('a role gets its own tools, thinks, is cached, passes the gateway, and gives a typed result', async () => {
  using api = await startApi(
    reply(
      thinking('Look first.'),
      text('Looking.'),
      echo('one'),
      call('write_file', { path: 'a', content: '' }),
    ),
    reply(call('StructuredOutput', { verdict: 'odd' })),
    reply(call('StructuredOutput', { verdict: 'pass' })),
  );
  const schema = { type: 'object', properties: { verdict: { type: 'string' } } };
  const agent = start(api, { schema, tools: ['Read', 'Bash', 'WebFetch', 'list_dir'] });
  expect(await agent.ask('Review')).toMatchObject({ kind: 'answer', structured: { verdict: 'odd' } });
  expect(await agent.ask('Again')).toMatchObject({ kind: 'answer', structured: { verdict: 'pass' } });

  const [first, second] = api.requests;
  expect(first).toMatchObject({ stream: true, max_tokens: 64_000, thinking: { type: 'adaptive' } });
  expect(first.tools.map(({ name }) => name)).toEqual([
    'list_dir',
    'read_file',
    'run_command',
    'StructuredOutput',
  ]);
  expect(first.tools.at(-1).input_schema).toEqual(schema);
  expect(second.messages[1].content[0]).toEqual(thinking('Look first.'));
  expect(second.messages[2].content).toMatchObject([
    { content: 'one\n[exit 0]' },
    { content: 'There is no tool write_file.', is_error: true, cache_control: { type: 'ephemeral' } },
  ]);
  for (const request of api.requests) {
    expect(findRemoteReach(modelRequestSchema.parse(request))).toBeUndefined();
    expect(JSON.stringify(request).match(/cache_control/g)).toHaveLength(2);
    // Each of these makes the provider do work that a reply's totals leave out.
    expect(Object.keys(request).join()).not.toMatch(/fallbacks|compaction|context_management/);
  }
  expect(agent.events).toContainEqual({ type: 'activity', text: 'Looking.' });
});

test('steering is read before the next request, or starts another turn', async () => {
  using api = await startApi(
    () => (agent.send('Use tabs'), reply(echo('one'))),
    () => (agent.send('And rename it'), reply(text('Done.'))),
    reply(text('Renamed.')),
  );
  const agent = start(api);
  expect(await agent.ask('Work')).toMatchObject({ text: 'Done.' });
  expect(api.requests[1].messages.at(-1).content.at(-1).text).toBe('Use tabs');
  expect(await agent.ended()).toMatchObject({ text: 'Renamed.' });
  expect(agent.events.filter(({ type }) => type === 'read')).toHaveLength(3);
});

test('a resume goes on from the last saved step, and repeats no call', async () => {
  using api = await startApi(reply(echo('one'), echo('two')), reply(text('Resumed.')));
  const first = start(api, { maxTurns: 1 });
  expect(await first.ask('Work')).toMatchObject({ kind: 'turn_limit' });
  // As if it had been killed while it saved the second result.
  const file = join(first.folder, 's.jsonl');
  writeFileSync(file, readFileSync(file).subarray(0, -20));

  expect(await start(api, { resume: true }, first.folder).ask('Go on')).toMatchObject({ text: 'Resumed.' });
  expect(api.heard()).toMatch(/one\\n.*was interrupted.*Go on/);
  expect(readFileSync(join(first.folder, 'log'), 'utf8')).toBe('one\ntwo\n');

  appendFileSync(file, 'damaged\n');
  for (const folder of [first.folder, undefined]) {
    const lost = start(api, { resume: true }, folder);
    await lost.done;
    expect(lost.events).toMatchObject([{ end: { kind: 'no_session' } }]);
  }
});

test('a long conversation is summarised, and keeps its task word for word, across a resume too', async () => {
  using api = await startApi(
    { ...reply(echo('early')), usage: { cache_read_input_tokens: 150_000 } },
    reply(text('My notes.')),
    reply(echo('late')),
    { status: 400, message: 'prompt is too long: 201000 tokens > 200000 maximum' },
    { status: 400, message: 'prompt is too long' },
    reply(text('Newer notes.')),
    reply(text('Done.')),
    reply(text('Resumed.')),
  );
  const agent = start(api);
  expect(await agent.ask('The task')).toMatchObject({ text: 'Done.' });
  const sent = api.requests.map(({ messages }) => JSON.stringify(messages));
  expect(sent[1]).toMatch(/early.*about to be cut/);
  expect(sent[2]).toMatch(/The task.*My notes/);
  expect(sent[2]).not.toContain('early');
  expect(sent[5]).toMatch(/<conversation>.*late/);
  expect(agent.events).not.toContainEqual({ type: 'activity', text: 'My notes.' });
  await start(api, { resume: true }, agent.folder).ask('Go on');
  expect(JSON.stringify(api.requests.at(-1).messages)).toMatch(
    /^(?!.*late).*The task.*Newer notes.*Done.*Go on/,
  );
});

test('half a reply is never acted on', async () => {
  using api = await startApi(
    { ...reply(echo('broken')), ending: 'cut' },
    { status: 529, message: 'Overloaded' },
    { ...reply(echo('truncated')), stop: 'max_tokens' },
    reply(echo('whole')),
    reply(),
  );
  const agent = start(api);
  expect(await agent.ask('Work')).toMatchObject({ kind: 'answer', text: '' });
  expect(readFileSync(join(agent.folder, 'log'), 'utf8')).toBe('whole\n');
});

test('a declined request goes to another model, as a request that the gateway can price', async () => {
  const details = { type: 'refusal', category: 'cyber', fallback_credit_token: 'credit' };
  using api = await startApi({ ...reply(thinking('Hm.')), stop: 'refusal', details }, reply(echo('one')), {
    stop: 'refusal',
  });
  expect(await start(api).ask('Work')).toEqual({
    kind: 'model_error',
    message: 'The model declined this request.',
  });
  expect(api.requests[1]).toMatchObject({
    model: 'claude-opus-4-8',
    fallback_credit_token: expect.anything(),
  });
  expect(api.requests[2].messages[1].content.map(({ type }) => type)).toEqual(['tool_use']);
});

test('a long wait is left to the worker', async () => {
  using api = await startApi({ status: 429, headers: { 'retry-after': '3600', 'retry-after-ms': '' } });
  expect(await start(api).ask('Work')).toMatchObject({ kind: 'model_error' });
  expect(api.requests).toHaveLength(1);
});

test('an older model is asked in the way that it knows', async () => {
  using api = await startApi(reply(text('Done.')));
  await start(api, { model: 'claude-haiku-4-5' }).ask('Work');
  const [{ thinking, output_config }] = api.requests;
  expect([thinking.type, output_config, api.headers[0]['anthropic-version']]).toEqual([
    'enabled',
    undefined,
    '2023-06-01',
  ]);
});
