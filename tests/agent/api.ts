import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';

/** Finer than the scripted model: a reply has any blocks, stop reason and usage. */
export interface Reply {
  content?: object[];
  stop?: string;
  details?: object;
  usage?: object;
  /** After its blocks, the stream breaks off or stays open. */
  ending?: 'cut' | 'hang';
  status?: number;
  message?: string;
  headers?: Record<string, string>;
}

let calls = 0;
export const text = (text: string) => ({ type: 'text', text });
export const thinking = (thinking: string) => ({ type: 'thinking', thinking, signature: 'signed' });
export const call = (name: string, input: object) => ({
  type: 'tool_use',
  id: `toolu_${++calls}`,
  name,
  input,
});
export const reply = (...content: object[]): Reply => ({ content });

function piecesOf(block) {
  const pieces = (whole: string) => whole.match(/[^]{1,7}/gu) ?? [];
  if (block.type === 'text')
    return [{ text: '' }, ...pieces(block.text).map((text) => ({ type: 'text_delta', text }))];
  if (block.type === 'tool_use')
    return [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
  if (block.type !== 'thinking') return [{}];
  return [
    { thinking: '', signature: '' },
    ...pieces(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
    { type: 'signature_delta', signature: block.signature },
  ];
}

/** Rules for which the real API refuses a conversation. */
function faultIn({ messages }) {
  if (messages[0].role !== 'user' || messages.at(-1).role !== 'user')
    return 'It must start and end with the user.';
  for (const [index, { role, content }] of messages.entries()) {
    if (content.length === 0 || content.some((block) => block.text?.trim() === '')) return 'Empty content.';
    if (role !== 'user') continue;
    const asked = (messages[index - 1]?.content ?? []).filter(({ type }) => type === 'tool_use');
    const results = content.filter(({ type }) => type === 'tool_result');
    if (results.length !== asked.length || asked.some(({ id }, at) => content[at].tool_use_id !== id))
      return 'Each call needs its result, first in the next message.';
  }
}

function send(response: ServerResponse, model: string, { content = [], ending, ...rest }: Reply) {
  if (rest.status) {
    response.writeHead(rest.status, {
      'content-type': 'application/json',
      'retry-after-ms': '1',
      ...rest.headers,
    });
    return response.end(
      JSON.stringify({ type: 'error', error: { type: 'api_error', message: rest.message } }),
    );
  }
  const event = (type: string, data = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const usage = { input_tokens: 1000, output_tokens: 50, ...rest.usage };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const message = { id: 'msg_1', type: 'message', role: 'assistant', model, content: [] };
  event('message_start', { message: { ...message, usage: { ...usage, output_tokens: 1 } } });
  for (const [index, block] of content.entries()) {
    const [empty, ...deltas] = piecesOf(block);
    event('content_block_start', { index, content_block: { ...block, ...empty } });
    for (const delta of deltas) event('content_block_delta', { index, delta });
    if (!ending) event('content_block_stop', { index });
  }
  if (ending) return ending === 'cut' && response.end();
  const stop_reason = rest.stop ?? (content.some((block) => 'input' in block) ? 'tool_use' : 'end_turn');
  event('message_delta', { delta: { stop_reason, stop_details: rest.details ?? null }, usage });
  event('message_stop');
  response.end();
}

type Step = Reply | (() => Reply | Promise<Reply>);

/** Answers each request with the next of `replies`. */
export async function startApi(...replies: Step[]) {
  const requests = [];
  const headers: IncomingHttpHeaders[] = [];
  const server = createServer(async (incoming, response) => {
    const body = JSON.parse(await readText(incoming));
    requests.push(body);
    headers.push(incoming.headers);
    const fault = faultIn(body);
    const next = (!fault && replies.shift()) || { status: 400, message: fault ?? 'The script has ended.' };
    send(response, body.model, typeof next === 'function' ? await next() : next);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    ...{ requests, headers, replies },
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** The last message of the last request, as JSON. */
    heard: () => JSON.stringify(requests.at(-1).messages.at(-1)),
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
