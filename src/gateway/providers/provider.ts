import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';

/** A request of the plain Messages API, with no credentials. */
export interface ProviderRequest {
  path: string;
  headers: Record<string, string>;
  /** JSON. */
  body: string;
  signal?: AbortSignal;
}

/** As the Anthropic API would have given it. */
export interface ProviderAnswer {
  statusCode: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** Translates and signs for one provider. It reads its credentials once, so each attempt opens its own. */
export interface Provider {
  /** Throws a `LoginError` if it has nothing to sign with, and another error if the provider is out of reach. */
  send(request: ProviderRequest): Promise<ProviderAnswer>;
  /** Whether this model is served from one region, which costs more. */
  isRegional(model: string): boolean;
  /** The short-lived tokens that it has used, which are in no setting. */
  readonly issued: ReadonlySet<string>;
}

/** Only a person can mend it. */
export class LoginError extends Error {}

/** A model may think this long before its first byte. */
export const SILENCE_MS = 15 * 60_000;

const NETWORK_FAULT = /^(ECONN|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|EPIPE|UND_ERR)/;

function isPassing(error: unknown): boolean {
  if (typeof error !== 'object' || error === null) return false;
  const { code, status, statusCode, $metadata, message, cause } = error as Record<string, unknown>;
  const answered = Number(status ?? statusCode ?? ($metadata as { httpStatusCode?: number })?.httpStatusCode);
  if (answered) return answered === 429 || answered >= 500;
  // Some libraries keep only the text of the error that they wrap.
  return NETWORK_FAULT.test(String(code)) || String(message).includes('fetch failed') || isPassing(cause);
}

/** Tells a login that was refused from a token service that is down for a while. */
export async function logIn<T>(attempt: () => Promise<T>): Promise<T> {
  try {
    return await attempt();
  } catch (error) {
    if (isPassing(error)) throw error;
    throw new LoginError(`The login failed: ${(error as Error).message}`, { cause: error });
  }
}
