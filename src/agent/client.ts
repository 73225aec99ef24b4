import Anthropic, {
  betaRefusalFallbackMiddleware,
  type ClientOptions,
  type Middleware,
} from '@anthropic-ai/sdk';
import { fetch, type RequestInit } from 'undici';
import { proxyDispatcher } from '../util/proxy-dispatcher.ts';

const LONGEST_RETRY_WAIT_S = 30;

/** The SDK would sit out any wait that it is told to, in silence. */
const failOnLongWait: Middleware = async (request, next) => {
  const response = await next(request);
  if (response.ok || !(Number(response.headers.get('retry-after')) > LONGEST_RETRY_WAIT_S)) return response;
  const headers = new Headers([...response.headers]);
  headers.set('x-should-retry', 'false');
  return new Response(await response.text(), { status: response.status, headers });
};

/** Passes a declined request to another model as a request of its own, which any provider takes and the gateway can price. */
export function clientFallback(model: string): Middleware {
  const fallback = model.includes('sonnet') ? 'claude-sonnet-5' : 'claude-opus-4-8';
  return betaRefusalFallbackMiddleware([{ model: fallback }], { onError: () => undefined });
}

export function createClient({ middleware = [], ...options }: ClientOptions): Anthropic {
  return new Anthropic({ logLevel: 'off', ...options, middleware: [...middleware, failOnLongWait] });
}

/** Node's own fetch ignores the proxy variables, and gives up after five minutes whatever the client's limits are. */
export function patientFetch(): ClientOptions['fetch'] {
  const dispatcher = proxyDispatcher(process.env, { headersTimeout: 0, bodyTimeout: 0 });
  return (url, init) => fetch(url as string, { ...(init as RequestInit), dispatcher });
}
