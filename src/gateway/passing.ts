import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import type { UsageReader } from './usage-reader.ts';

export const PASSED_UP =
  /^(anthropic-(version|beta)|accept|user-agent|x-app|x-claude-code-session-id|x-stainless-.*)$/;
export const PASSED_DOWN = /^(content-type|request-id|retry-after(-ms)?|x-should-retry)$/;

export function pick(headers: IncomingHttpHeaders, names: RegExp): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => names.test(name)));
}

export function retryAfterMs(header: unknown): number | undefined {
  if (typeof header !== 'string') return undefined;
  const delay = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return delay > 0 ? delay : undefined;
}

/** Passes whole events only, so that no part of an error event gets through. Throws unless the reply is complete. */
export async function passOn(
  body: AsyncIterable<Buffer>,
  reader: UsageReader,
  reply: ServerResponse,
): Promise<void> {
  const held: Buffer[] = [];
  for await (const chunk of body) {
    reader.feed(chunk);
    if (reader.failure) break;
    held.push(chunk);
    if (/\n\r?\n$/.test(chunk.toString('latin1', chunk.length - 3)))
      reply.write(Buffer.concat(held.splice(0)));
  }
  if (reader.cutShort) throw new Error('The stream ended early.');
  reply.end(Buffer.concat(held));
}
