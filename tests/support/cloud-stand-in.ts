import { createHash, createHmac, createVerify, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';

export const AWS = {
  AWS_ACCESS_KEY_ID: 'dummy-access-key-id',
  AWS_SECRET_ACCESS_KEY: 'dummy/aws+secret-41c7',
  AWS_SESSION_TOKEN: 'dummy-aws-session-9e02',
};
export const BEDROCK_KEY = 'dummy-bedrock-key-c3d1';
export const SUBJECT_TOKEN = 'dummy-workload-identity';

const sha256 = (data: string) => createHash('sha256').update(data).digest('hex');
const hmac = (key, data: string) => createHmac('sha256', key).update(data).digest();

/** Signature Version 4, worked out again from its specification. */
function isSigned({ method, url, headers }: IncomingMessage, body: string) {
  const [, id, scope, names, signature] =
    /^AWS4-HMAC-SHA256 Credential=([^/]+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(
      headers.authorization,
    ) ?? [];
  if (id !== AWS.AWS_ACCESS_KEY_ID || headers['x-amz-security-token'] !== AWS.AWS_SESSION_TOKEN) return false;
  const lines = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const path = url.split('/').map(encodeURIComponent).join('/');
  const canonical = [method, path, '', lines.join(''), names, sha256(body)].join('\n');
  const key = scope.split('/').reduce(hmac, `AWS4${AWS.AWS_SECRET_ACCESS_KEY}`);
  const signed = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n');
  return scope.endsWith('/eu-west-1/bedrock/aws4_request') && hmac(key, signed).toString('hex') === signature;
}

/** One message of Amazon's binary event stream. */
function frame(headers: Record<string, string>, payload: object) {
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const head = Buffer.concat(
    Object.entries(headers).flatMap(([name, value]) =>
      [[name.length], name, [7, 0, value.length], value].map((part) => Buffer.from(part)),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = Buffer.concat([word(16 + head.length + body.length), word(head.length)]);
  const message = Buffer.concat([prelude, word(crc32(prelude)), head, body]);
  return Buffer.concat([message, word(crc32(message))]);
}

function json(reply: ServerResponse, status: number, value: unknown) {
  reply.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

/**
 * Vertex AI, Bedrock in eu-west-1 and Google's token service, on loopback. It checks each request as they
 * would, and has the scripted model at `modelUrl` answer it.
 */
export async function startClouds(modelUrl: string) {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const requests: { path: string; headers; body }[] = [];
  const tokens: string[] = [];
  const state = { tokenServiceDown: false, revoked: false };

  function issueToken(body: string, reply: ServerResponse) {
    if (state.tokenServiceDown) return json(reply, 503, { error: 'unavailable' });
    const form = new URLSearchParams(body);
    const [, signed = '', signature = ''] = /^(.*)\.(.*)$/.exec(form.get('assertion') ?? '') ?? [];
    const isKnown =
      form.get('subject_token') === SUBJECT_TOKEN ||
      createVerify('RSA-SHA256').update(signed).verify(publicKey, signature, 'base64url');
    if (!isKnown)
      return json(reply, 400, { error: 'invalid_grant', error_description: 'Invalid JWT Signature.' });
    tokens.push(`dummy-google-token-${tokens.length}`);
    json(reply, 200, { access_token: tokens.at(-1), token_type: 'Bearer', expires_in: 3600 });
  }

  function askModel({ headers }: IncomingMessage, request: object) {
    const labels = Object.entries(headers).filter(([name]) => /^x-(daedalus|claude)/.test(name));
    return fetch(`${modelUrl}/v1/messages`, {
      method: 'POST',
      headers: labels,
      body: JSON.stringify(request),
    });
  }

  async function vertex(asked: IncomingMessage, request, reply: ServerResponse) {
    const refuse = (code: number, message: string) => json(reply, code, [{ error: { code, message } }]);
    const { authorization = '' } = asked.headers;
    if (state.revoked || !tokens.includes(authorization.slice('Bearer '.length)))
      return refuse(401, `Invalid credentials: ${authorization}`);
    const [, model, verb] =
      /^\/v1\/projects\/acme\/locations\/[\w-]+\/publishers\/anthropic\/models\/(.+):(\w+)$/.exec(
        asked.url,
      ) ?? [];
    if (model === 'count-tokens') return json(reply, 200, { input_tokens: 8 });
    if (verb !== (request.stream ? 'streamRawPredict' : 'rawPredict')) return refuse(404, 'Not found.');
    if (request.model || !request.anthropic_version) return refuse(400, 'Extra inputs are not permitted.');
    const answer = await askModel(asked, { ...request, model: decodeURIComponent(model) });
    reply
      .writeHead(answer.status, { 'content-type': answer.headers.get('content-type') })
      .end(await answer.text());
  }

  async function bedrock(asked: IncomingMessage, body: string, reply: ServerResponse) {
    const request = JSON.parse(body);
    if (state.revoked || !(asked.headers.authorization === `Bearer ${BEDROCK_KEY}` || isSigned(asked, body)))
      return json(reply, 403, {
        message: `The signature does not match: ${asked.headers['x-amz-security-token']}`,
      });
    const [, , model, action] = asked.url.split('/');
    if (action === 'count-tokens') return json(reply, 200, { inputTokens: 8 });
    if (request.model || 'stream' in request || !request.anthropic_version)
      return json(reply, 400, { message: 'Extra inputs are not permitted.' });
    if (request.anthropic_beta?.some((beta) => /^(claude-code|oauth|mid-conversation)-/.test(beta)))
      return json(reply, 400, { message: 'invalid beta flag' });
    const stream = action === 'invoke-with-response-stream';
    const answer = await askModel(asked, { ...request, model: decodeURIComponent(model), stream });
    if (!answer.ok) return json(reply, answer.status, { message: (await answer.json()).error.message });
    if (!stream) return json(reply, 200, await answer.json());

    const events = (await answer.text()).match(/(?<=^data: ).*/gm);
    const frames = events.map((event) =>
      frame(
        { ':message-type': 'event', ':event-type': 'chunk' },
        { bytes: Buffer.from(event).toString('base64') },
      ),
    );
    if (!events.at(-1).includes('message_stop'))
      frames.push(
        frame(
          { ':message-type': 'exception', ':exception-type': 'throttlingException' },
          { message: 'Too many tokens.' },
        ),
      );
    const bytes = Buffer.concat(frames);
    reply.writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' });
    // Frames arrive in pieces that have nothing to do with their own bounds.
    for (let at = 0; at < bytes.length; at += 97) reply.write(bytes.subarray(at, at + 97));
    reply.end();
  }

  const server = createServer(async (asked, reply) => {
    const body = await text(asked);
    if (asked.url.endsWith('/token')) return issueToken(body, reply);
    requests.push({ path: decodeURIComponent(asked.url), headers: asked.headers, body: JSON.parse(body) });
    const serving = asked.url.startsWith('/model/')
      ? bedrock(asked, body, reply)
      : vertex(asked, JSON.parse(body), reply);
    await serving.catch(() => reply.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    ...{ url, requests, tokens, state },
    serviceAccount: {
      type: 'service_account',
      client_email: 'agent@acme.example.invalid',
      private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    },
    vertexEnv: {
      CLAUDE_CODE_USE_VERTEX: '1',
      ANTHROPIC_VERTEX_PROJECT_ID: 'acme',
      ANTHROPIC_VERTEX_BASE_URL: `${url}/v1`,
    },
    bedrockEnv: { CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'eu-west-1', ANTHROPIC_BEDROCK_BASE_URL: url },
    close: () => server.close().closeAllConnections(),
  };
}
