import type { IncomingHttpHeaders, ServerHttp2Stream } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { splice } from '../../util/splice.ts';
import type { ProcessRequest } from './protocol.ts';
import { SupervisedProcess } from './supervised-process.ts';
import type { Switchboard } from './switchboard.ts';

/** The routes that `protocol.ts` lists. */
export class Routes {
  private readonly processes = new Map<string, SupervisedProcess>();

  constructor(private readonly switchboard: Switchboard) {}

  async serve(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<void> {
    const url = new URL(headers[':path'] ?? '/', 'http://supervisor');
    const [, collection, id = '', part = ''] = url.pathname.split('/');
    if (collection === 'calls') return this.serveCall(stream, id);
    if (part === 'stream') {
      stream.respond();
      return this.processes.get(id)!.join(stream);
    }

    // Reading a stream to its end would destroy it, and with it the reply.
    const body = await buffer(stream.iterator({ destroyOnReturn: false }));
    if (headers[':method'] === 'PUT' && !this.processes.has(id)) {
      this.processes.set(id, new SupervisedProcess(JSON.parse(body.toString()) as ProcessRequest));
    }
    const child = this.processes.get(id);
    if (!child) return stream.respond({ ':status': 404 }, { endStream: true });

    stream.respond();
    if (part === 'output') return pipeline(child.output(Number(url.searchParams.get('from'))), stream);
    if (part === 'input') child.write(url.searchParams.get('key') ?? '', body);
    if (headers[':method'] === 'DELETE') child.stop();
    stream.end(Buffer.from(part === 'exit' ? JSON.stringify(await child.exit) : ''));
  }

  private serveCall(stream: ServerHttp2Stream, id: string): void {
    stream.respond();
    if (!id) return this.switchboard.announceTo(stream);
    const socket = this.switchboard.take(id);
    if (socket) splice(socket, stream);
    else stream.close();
  }
}
