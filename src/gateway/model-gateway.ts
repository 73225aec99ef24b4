import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Dispatcher } from 'undici';
import { describeAccess } from '../domain/model-access.ts';
import { estimateUsage, type Usage } from '../domain/pricing.ts';
import { redact } from '../domain/redact.ts';
import type { ModelAccess } from '../domain/secrets.ts';
import type { BackOff } from '../store/back-off.ts';
import { causeOf } from './cause.ts';
import { findRemoteReach, type ModelRequest, modelRequestSchema } from './model-request.ts';
import { openProvider } from './providers/open-provider.ts';
import { LoginError, type Provider, type ProviderAnswer } from './providers/provider.ts';
import { PASSED_DOWN, PASSED_UP, passOn, pick, retryAfterMs } from './passing.ts';
import { UsageReader } from './usage-reader.ts';

export interface Meter {
  /** Returns the function that settles the reservation, or else the budget that is spent. */
  reserve(
    model: string,
    estimate: Usage,
    signal: AbortSignal,
  ): Promise<((usage: Usage) => void) | 'run' | 'day'>;
}

export interface GatewayOptions {
  access: ModelAccess;
  /** The `x-daedalus-*` headers. */
  labels: { run: string; role: string; task?: string };
  meter: Meter;
  backOff: BackOff;
  dispatcher: Dispatcher;
}

export interface ProviderFault {
  kind: 'status';
  status: number;
  message: string;
  retryAfterMs?: number;
  /** What to check if the credentials are at fault. */
  variables?: string;
}

/** What the gateway itself saw go wrong, which counts for more than what the agent reports. */
export type ModelFault = { kind: 'budget'; of: 'run' | 'day' } | ProviderFault;

export function willPass({ status }: ProviderFault): boolean {
  return status === 408 || status === 409 || status === 429 || status >= 500;
}

/** A shorter wait is sat out in the sandbox. A longer one is Temporal's, where it holds no sandbox. */
export const LONGEST_HOLD_MS = 30_000;

const MESSAGES = '/v1/messages';
const COUNT_TOKENS = '/v1/messages/count_tokens';
const MAX_REQUEST_BYTES = 32 * 1024 * 1024;
const OVER_BUDGET = 402;
const BAD_GATEWAY = 502;
const SPREAD_MS = 250;

class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly fault: ModelFault = { kind: 'status', status, message },
  ) {
    super(message);
  }
}

async function readRequest(asked: IncomingMessage): Promise<ModelRequest> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of asked as AsyncIterable<Buffer>) {
    if ((size += chunk.length) <= MAX_REQUEST_BYTES) chunks.push(chunk);
  }
  if (size > MAX_REQUEST_BYTES)
    throw new Refusal(413, `A request may have ${MAX_REQUEST_BYTES >> 20} MB at most.`);
  try {
    const body: unknown = JSON.parse(Buffer.concat(chunks).toString());
    // The parsed copy would have its keys in another order.
    modelRequestSchema.parse(body);
    return body as ModelRequest;
  } catch {
    throw new Refusal(400, 'This is not a Messages request.');
  }
}

/** One step's way to the model: it adds the key, and meters every reply. Connections are handed to it. */
export class ModelGateway {
  /** Of the latest message request. An agent carries on when a token count fails. */
  fault: ModelFault | undefined;
  /** Any process of the sandbox can send requests, and a budget may be overshot by one reply only. */
  private readonly inTurn = pLimit(1);
  private opening: Promise<Provider> | undefined;
  private provider: Provider | undefined;
  private readonly server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (asked, reply) => {
    const isMessage = asked.method === 'POST' && asked.url?.split('?')[0] === MESSAGES;
    this.serve(asked, reply).catch((error: unknown) => this.refuse(reply, error, isMessage));
  });

  constructor(private readonly options: GatewayOptions) {}

  accept(connection: Duplex): void {
    this.server.emit('connection', connection);
  }

  private async serve(asked: IncomingMessage, reply: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(asked.url ?? '', 'http://gateway');
    if (asked.method !== 'POST' || (pathname !== MESSAGES && pathname !== COUNT_TOKENS)) {
      throw new Refusal(404, 'Daedalus passes only message and token-count requests.');
    }
    const gone = new AbortController();
    reply.on('close', () => gone.abort());
    const parsed = await readRequest(asked);
    const reach = findRemoteReach(parsed);
    if (reach) throw new Refusal(400, `Daedalus does not pass ${reach}.`);

    // What was checked is what is sent: a parser upstream may read duplicate keys otherwise.
    const body = JSON.stringify(parsed);
    const regional = (await this.open()).isRegional(parsed.model);
    const estimate = { ...estimateUsage(body.length, parsed.max_tokens), regional };
    const path = pathname + (searchParams.has('beta') ? '?beta=true' : '');
    const send = (): Promise<ProviderAnswer> => this.send(path, asked, body, gone.signal);
    if (pathname === MESSAGES)
      return this.inTurn(() => this.relayMessage(send, reply, parsed.model, estimate, gone.signal));
    const answer = await send();
    if (answer.statusCode >= 300) await this.relayError(answer, reply);
    else await pipeline(answer.body, reply.writeHead(answer.statusCode, pick(answer.headers, PASSED_DOWN)));
  }

  private async relayMessage(
    send: () => Promise<ProviderAnswer>,
    reply: ServerResponse,
    model: string,
    estimate: Usage,
    gone: AbortSignal,
  ): Promise<void> {
    const { meter, backOff } = this.options;
    await this.waitForProvider(gone);
    const settle = await meter.reserve(model, estimate, gone);
    if (typeof settle === 'string')
      throw new Refusal(OVER_BUDGET, 'The budget is spent.', { kind: 'budget', of: settle });

    const fail = (fault: ProviderFault): void => {
      if (gone.aborted) return;
      this.fault = fault;
      if (willPass(fault)) backOff.failed(fault);
    };
    let usage = (): Usage => (gone.aborted ? estimate : {});
    try {
      const answer = await send().catch((error: unknown) => {
        fail(this.faultOf(error));
        throw error;
      });
      if (answer.statusCode >= 300) {
        usage = () => ({});
        return fail(await this.relayError(answer, reply));
      }
      this.fault = undefined;
      const reader = new UsageReader(String(answer.headers['content-type']).includes('text/event-stream'));
      usage = () => reader.finish() ?? estimate;
      reply.writeHead(answer.statusCode, pick(answer.headers, PASSED_DOWN));
      try {
        await passOn(answer.body, reader, reply);
      } catch (error) {
        const message = this.redact(reader.failure ?? 'Its reply broke off.');
        fail({ kind: 'status', status: BAD_GATEWAY, message });
        // The agent sees a broken connection, and so cannot take half a reply for a whole one.
        throw error;
      }
      backOff.succeeded();
    } finally {
      settle({ ...usage(), regional: estimate.regional });
    }
  }

  private async waitForProvider(signal: AbortSignal): Promise<void> {
    const { backOff } = this.options;
    for (let fault = backOff.pending(); fault; fault = backOff.pending()) {
      if (fault.retryAfterMs > LONGEST_HOLD_MS)
        throw new Refusal(429, 'The provider asked for a wait.', fault);
      await sleep(fault.retryAfterMs + Math.random() * SPREAD_MS, undefined, { signal });
    }
  }

  private async open(): Promise<Provider> {
    this.opening ??= openProvider(this.options.access, this.options.dispatcher);
    return (this.provider = await this.opening.catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    }));
  }

  private redact(message: string): string {
    return redact(message, { model: this.options.access }, this.provider?.issued);
  }

  private providerFault(status: number, message: string): ProviderFault {
    return { kind: 'status', status, message, variables: describeAccess(this.options.access).variables };
  }

  private faultOf(error: unknown): ProviderFault {
    return error instanceof LoginError
      ? this.providerFault(401, this.redact(error.message))
      : this.providerFault(BAD_GATEWAY, `The provider cannot be reached: ${this.redact(causeOf(error))}`);
  }

  private async send(
    path: string,
    asked: IncomingMessage,
    body: string,
    signal: AbortSignal,
  ): Promise<ProviderAnswer> {
    const { labels } = this.options;
    const headers = {
      ...(pick(asked.headers, PASSED_UP) as Record<string, string>),
      'content-type': 'application/json',
      'x-daedalus-run': labels.run,
      'x-daedalus-role': labels.role,
      ...(labels.task && { 'x-daedalus-task': encodeURIComponent(labels.task) }),
    };
    return (await this.open()).send({ path, headers, body, signal });
  }

  private async relayError(answer: ProviderAnswer, reply: ServerResponse): Promise<ProviderFault> {
    // Some providers quote the key that they rejected.
    const message = this.redact(await text(answer.body));
    const status = answer.statusCode;
    const headers = pick(answer.headers, PASSED_DOWN);
    // Left to itself, Claude Code tries a rejected key again for three minutes.
    if (status === 401 || status === 403) headers['x-should-retry'] = 'false';
    reply.writeHead(status, headers).end(message);
    return {
      ...this.providerFault(status, message),
      retryAfterMs: retryAfterMs(answer.headers['retry-after']),
    };
  }

  private refuse(reply: ServerResponse, error: unknown, isMessage: boolean): void {
    if (reply.headersSent || reply.destroyed) return void reply.destroy();
    const fault = error instanceof Refusal ? error.fault : this.faultOf(error);
    const { status, message } = error instanceof Refusal ? error : (fault as ProviderFault);
    const refused = error instanceof Refusal || error instanceof LoginError;
    if (isMessage) this.fault = fault;
    reply.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': String(!refused) });
    const type = refused ? 'invalid_request_error' : 'api_error';
    reply.end(JSON.stringify({ type: 'error', error: { type, message } }));
  }
}
