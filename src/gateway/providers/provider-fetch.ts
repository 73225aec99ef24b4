import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { redact } from '../../domain/redact.ts';
import type { ModelAccess } from '../../domain/secrets.ts';
import { openProvider } from './open-provider.ts';
import { LoginError, type Provider } from './provider.ts';

/**
 * Lets a plain client of `@anthropic-ai/sdk` use any provider or login:
 * `new Anthropic({ apiKey: 'unused', fetch: providerFetch(access) })`. The client's own key and host are ignored.
 */
export function providerFetch(
  access: ModelAccess,
  dispatcher: Dispatcher = new EnvHttpProxyAgent(),
): typeof fetch {
  let provider: Provider | undefined;
  const clean = (message: string): string => redact(message, { model: access }, provider?.issued);
  return async (url, { headers: given, body, signal } = {}) => {
    const { pathname, search } = new URL(url instanceof Request ? url.url : url);
    const headers = [...new Headers(given)].filter(([name]) => /^(anthropic-|content-type$)/.test(name));
    try {
      provider ??= await openProvider(access, dispatcher);
      const answer = await provider.send({
        path: pathname.slice(pathname.lastIndexOf('/v1/')) + search,
        headers: Object.fromEntries(headers),
        body: body as string,
        signal: signal ?? undefined,
      });
      const init = { status: answer.statusCode, headers: answer.headers as Record<string, string> };
      if (answer.statusCode >= 300) return new Response(clean(await text(answer.body)), init);
      return new Response(Readable.toWeb(answer.body) as ReadableStream, init);
    } catch (error) {
      if (!(error instanceof LoginError)) throw error;
      const refusal = { type: 'authentication_error', message: clean(error.message) };
      provider = undefined;
      return Response.json({ type: 'error', error: refusal }, { status: 401 });
    }
  };
}
