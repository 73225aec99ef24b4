import type { IncomingMessage, Server } from 'node:http';
import { STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { messageOf } from '../domain/errors.ts';
import type { App } from './api/route.ts';
import { CLOSED } from './api/closed.ts';
import type { Login } from './logins.ts';

const MAX_MESSAGE_BYTES = 1024 * 1024;
/** A reader that is this far behind is dropped, and starts afresh when it connects again. */
const MAX_UNSENT_BYTES = 16 * 1024 * 1024;
const LOGIN_CHECK_MS = 1000;
const PING_MS = 30_000;

/** A request for a WebSocket takes the same way through the app as any other, so it meets the same checks. */
export function acceptSockets(server: Server, app: App): WebSocketServer {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });
  async function answer(incoming: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    let upgraded = false;
    const upgrade = (): Promise<WebSocket> => {
      upgraded = true;
      return new Promise((resolve) => sockets.handleUpgrade(incoming, stream, head, resolve));
    };
    const headers = incoming.headers as Record<string, string>;
    const reply = await app.request(incoming.url!, { headers }, { incoming, upgrade });
    const status = reply.ok ? 400 : reply.status;
    if (!upgraded)
      stream.end(
        `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n`,
      );
  }
  server.on('upgrade', (incoming: IncomingMessage, stream: Duplex, head: Buffer) => {
    stream.on('error', () => undefined);
    answer(incoming, stream, head).catch(() => stream.destroy());
  });
  return sockets;
}

export function send(socket: WebSocket, message: Buffer | object): void {
  if (socket.bufferedAmount > MAX_UNSENT_BYTES) socket.terminate();
  else socket.send(Buffer.isBuffer(message) ? message : JSON.stringify(message));
}

/** A socket lasts no longer than the login that opened it. */
export function keepServing(
  socket: WebSocket,
  login: Login | undefined,
  serve: (socket: WebSocket) => Disposable,
): void {
  socket.on('error', () => undefined);
  try {
    const served = serve(socket);
    const timers = [
      setInterval(() => {
        if (!login?.isOver()) return;
        // The other side need not play along with the closing.
        socket.removeAllListeners('message').close(CLOSED.loggedOut);
      }, LOGIN_CHECK_MS),
      // A proxy drops a connection that is silent.
      setInterval(() => socket.ping(), PING_MS),
    ];
    socket.on('close', () => {
      timers.forEach(clearInterval);
      served[Symbol.dispose]();
    });
  } catch (error) {
    send(socket, { type: 'error', message: messageOf(error) });
    socket.close(CLOSED.ended);
  }
}
