import { once } from 'node:events';
import { type ClientHttp2Session, type ClientHttp2Stream, connect } from 'node:http2';
import { Duplex } from 'node:stream';
import { z } from 'zod';
import { boundedLines } from '../util/lines.ts';
import type { Stdio } from './backend.ts';
import { FencedStream, readFrames, SESSION_OPTIONS, SESSION_WINDOW } from './framing.ts';
import { MAX_OUTPUT_BYTES, type ProcessExit, type ProcessRequest } from './supervisor/protocol.ts';

/** Who takes the connections that are made to each forwarded port on the sandbox's loopback. */
export type Forwards = ReadonlyMap<number, (connection: Duplex) => void>;

const MAX_OPEN_CALLS = 1024;
const MAX_REPLY_BYTES = 64 * 1024;
const exitSchema = z.object({ code: z.number(), errors: z.string() });

export class ChannelLostError extends Error {
  override name = 'ChannelLostError';

  constructor() {
    super('The connection to the sandbox was lost.');
  }
}

/**
 * Node 20 frees a string that is written to an HTTP/2 stream together with a buffer before it is sent, and
 * then sends whatever took its place in memory. This wrapper turns every write into a buffer.
 */
function ofBytes(stream: ClientHttp2Stream): Duplex {
  return Duplex.from({ readable: stream, writable: stream }).on('error', () => undefined);
}

/** The worker's end of a sandbox's stdio. Of all who attach, only the highest `fence` is served. */
export class Channel implements Disposable {
  private readonly session: ClientHttp2Session;
  private openCalls = 0;

  constructor(
    private readonly stdio: Stdio,
    fence: number,
    forwards: Forwards,
  ) {
    const lose = (): void => this[Symbol.dispose]();
    const stream = new FencedStream(stdio.input, fence).on('error', lose).on('close', lose);
    stdio.input.on('error', lose);
    stdio.output.on('error', lose).on('close', lose);
    readFrames(stdio.output, (frame) => {
      if (frame.fence === fence) stream.receive(frame);
    });
    this.session = connect('http://supervisor', {
      ...SESSION_OPTIONS,
      settings: { ...SESSION_OPTIONS.settings, enablePush: false },
      createConnection: () => stream,
    });
    this.session.on('error', lose).once('connect', () => {
      if (!this.session.destroyed) this.session.setLocalWindowSize(SESSION_WINDOW);
    });
    this.answerCalls(forwards);
    if (stdio.output.destroyed) lose();
  }

  get lost(): boolean {
    return this.session.destroyed;
  }

  async has(id: string): Promise<boolean> {
    const stream = this.open('HEAD', `/processes/${id}`);
    const status = await this.statusOf(stream);
    stream.resume();
    return status === 200;
  }

  async ensureProcess(id: string, request: ProcessRequest): Promise<void> {
    await this.call('PUT', `/processes/${id}`, JSON.stringify(request));
  }

  /** The process reads `text` once, however often it is sent under the same key. */
  async write(id: string, key: string, text: string): Promise<void> {
    await this.call('POST', `/processes/${id}/input?key=${encodeURIComponent(key)}`, text);
  }

  output(id: string, from = 0): AsyncGenerator<Buffer> {
    return this.read('GET', `/processes/${id}/output?from=${from}`, MAX_OUTPUT_BYTES);
  }

  /** Starts a process, and returns its stdin and stdout. */
  async startStreamed(id: string, request: ProcessRequest): Promise<Duplex> {
    await this.ensureProcess(id, { ...request, streamed: true });
    return ofBytes(this.open('POST', `/processes/${id}/stream`));
  }

  async exit(id: string): Promise<ProcessExit> {
    return exitSchema.parse(JSON.parse(await this.call('GET', `/processes/${id}/exit`)));
  }

  async stop(id: string): Promise<void> {
    await this.call('DELETE', `/processes/${id}`);
  }

  /** Detaches. The sandbox and its processes go on. */
  [Symbol.dispose](): void {
    this.session.destroy();
    this.stdio.close();
  }

  private open(method: string, path: string): ClientHttp2Stream {
    if (this.lost) throw new ChannelLostError();
    return this.session.request({ ':method': method, ':path': path }).on('error', () => undefined);
  }

  private statusOf(stream: ClientHttp2Stream): Promise<number | undefined> {
    return new Promise((resolve, reject) => {
      stream.once('response', (headers) => resolve(headers[':status']));
      stream.once('close', () => reject(new ChannelLostError()));
    });
  }

  private async *read(method: string, path: string, limit: number, body?: string): AsyncGenerator<Buffer> {
    const stream = this.open(method, path);
    if (!stream.writableEnded) stream.end(Buffer.from(body ?? ''));
    if ((await this.statusOf(stream)) !== 200) throw new Error(`The supervisor refused ${method} ${path}.`);
    let size = 0;
    try {
      for await (const chunk of stream as AsyncIterable<Buffer>) {
        if ((size += chunk.length) > limit) throw new Error('The sandbox sent more than it may.');
        yield chunk;
      }
    } catch (error) {
      if (!this.lost) throw error;
    }
    // A session that is destroyed ends its streams as if they were complete.
    if (this.lost) throw new ChannelLostError();
  }

  private async call(method: string, path: string, body?: string): Promise<string> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.read(method, path, MAX_REPLY_BYTES, body)) chunks.push(chunk);
    return Buffer.concat(chunks).toString();
  }

  private answerCalls(forwards: Forwards): void {
    const calls = this.open('GET', '/calls').pipe(boundedLines(64));
    calls.on('data', (line: string) => {
      const [id, port] = line.split(' ').map(Number);
      const take = forwards.get(port ?? 0);
      if (!take || this.lost) return;
      const connection = this.open('POST', `/calls/${id}`);
      void once(connection, 'close')
        .catch(() => undefined)
        .finally(() => this.openCalls--);
      if (++this.openCalls > MAX_OPEN_CALLS) connection.destroy();
      else take(ofBytes(connection));
    });
  }
}
