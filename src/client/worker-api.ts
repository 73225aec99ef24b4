import { addAbortListener } from 'node:events';
import { runningWorker } from '../config/state-files.ts';
import { FinalError, messageOf } from '../domain/errors.ts';
import { HOST_HEADER } from '../domain/protocol.ts';
import type { Session } from './session.ts';
import { listWorkers } from './status.ts';

/** For the reply to begin. It is above the longest wait that a request asks for. */
const PATIENCE_MS = 5000;

async function addressOf(session: Session, host: string): Promise<{ url: string; token: string }> {
  const { config } = session;
  const local = runningWorker(config);
  if (local?.host === host) return { url: local.apiUrl, token: local.token };
  const worker = (await listWorkers(session)).find(({ id }) => id === host);
  if (!worker || worker.away) throw new Error('is not running. Start it on its machine, with `daedalus up`');
  if (!config.api.token)
    throw new Error(`is on ${worker.name}. To reach it from here, set DAEDALUS_API_TOKEN as it is set there`);
  return { url: worker.api_url, token: config.api.token };
}

/** Asks a worker's API, on this machine or another. The error says why that worker cannot be reached. */
export async function askWorker(
  session: Session,
  host: string,
  path: string,
  stop?: AbortSignal,
): Promise<Response> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), PATIENCE_MS);
  using _link = stop && addAbortListener(stop, () => late.abort());
  try {
    const { url, token } = await addressOf(session, host);
    const headers = { authorization: `Bearer ${token}`, [HOST_HEADER]: host };
    const reply = await fetch(`${url}/${path}`, { headers, signal: late.signal, redirect: 'error' }).catch(
      () => undefined,
    );
    if (reply?.ok) return reply;
    if (reply?.status === 401) throw new Error('refused this machine’s DAEDALUS_API_TOKEN');
    throw new Error(`does not answer at ${url}. Check its DAEDALUS_API_ADDRESS and DAEDALUS_API_URL`);
  } catch (error) {
    throw new FinalError(`The worker ${host} ${messageOf(error)}.`);
  } finally {
    clearTimeout(timer);
  }
}
