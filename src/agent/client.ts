import Anthropic, {
  betaRefusalFallbackMiddleware,
  type ClientOptions,
  type Middleware,
} from '@anthropic-ai/sdk';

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
