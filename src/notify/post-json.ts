import { unescape } from 'node:querystring';
import { z } from 'zod';
import { FinalError } from '../domain/errors.ts';
import { isPassingStatus, passingError } from '../forges/http-failure.ts';

const TIMEOUT_MS = 10_000;

const networkErrorSchema = z.object({ cause: z.object({ code: z.string() }) });

interface Receiver {
  url: string;
  /** The setting that holds the URL. Messages name it in the URL's place. */
  variable: string;
  /** Set where no 4xx answer is worth another try: what to do about one. */
  onRefusal?: string;
}

export async function postJson(
  { url, variable, onRefusal }: Receiver,
  body: string,
  extraHeaders: Record<string, string> = {},
): Promise<void> {
  const target = URL.parse(url);
  if (!target || !/^https?:$/.test(target.protocol)) {
    throw new FinalError(`${variable} is not a URL. Give one that starts with https:// or http://.`);
  }
  const headers = new Headers({
    'content-type': 'application/json',
    'user-agent': 'daedalus',
    ...extraHeaders,
  });
  // fetch refuses a URL with a credential in it.
  if (target.username || target.password) {
    const credential = Buffer.from(unescape(`${target.username}:${target.password}`));
    headers.set('authorization', `Basic ${credential.toString('base64')}`);
    target.username = target.password = '';
  }

  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const request = { method: 'POST', headers, body, signal, redirect: 'manual' } as const;
  const response = await fetch(target, request).catch((error: unknown) => {
    // The error's own text can hold the URL.
    const code = networkErrorSchema.safeParse(error).data?.cause.code ?? 'the request failed';
    const cause = signal.aborted ? `no reply in ${TIMEOUT_MS / 1000} s` : code;
    throw new Error(`The receiver at ${variable} was not reached (${cause}). Check that it is running.`);
  });
  // The status is the whole answer, and a body could be endless or repeat the URL.
  await response.body?.cancel().catch(() => undefined);
  if (response.ok) return;

  const answered = `The receiver at ${variable} answered ${response.status}.`;
  if (onRefusal && response.status < 500) throw new FinalError(`${answered} ${onRefusal}`);
  if (isPassingStatus(response.status)) throw passingError(answered, response.headers.get('retry-after'));
  const advice =
    response.status < 400
      ? 'Redirects are not followed: set the variable to the final URL.'
      : 'Check that the URL is right and still in use.';
  throw new FinalError(`${answered} ${advice}`);
}
