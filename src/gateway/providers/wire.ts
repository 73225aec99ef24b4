import { type Dispatcher, fetch as undiciFetch, type RequestInit } from 'undici';
import { SILENCE_MS } from './provider.ts';

/** The `fetch` that the vendors' libraries are given. A redirect would carry credentials elsewhere. */
export function wireOf(dispatcher: Dispatcher, silenceMs = SILENCE_MS): typeof fetch {
  const patient = dispatcher.compose(
    (dispatch) => (options, handler) =>
      dispatch({ ...options, headersTimeout: silenceMs, bodyTimeout: silenceMs }, handler),
  );
  return (url, init) =>
    undiciFetch(url as string, {
      ...(init as RequestInit),
      redirect: 'manual',
      dispatcher: patient,
    });
}
