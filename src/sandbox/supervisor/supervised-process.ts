import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { constants } from 'node:os';
import { type Duplex, PassThrough } from 'node:stream';
import { MAX_OUTPUT_BYTES, type ProcessExit, type ProcessRequest } from './protocol.ts';

const KEPT_ERROR_CHARACTERS = 8000;
const GRACE_MS = 2000;

/** A process whose output is kept, so that a worker can come back for what it missed. */
export class SupervisedProcess {
  readonly exit: Promise<ProcessExit>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly chunks: Buffer[] = [];
  private readonly inputKeys = new Set<string>();
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly unread = new PassThrough();
  private size = 0;
  private errors = '';
  private ended = false;

  constructor({ argv: [program = '', ...args], env, streamed }: ProcessRequest) {
    this.child = spawn(program, args, { env: { ...process.env, ...env }, detached: true });
    this.child.stdin.on('error', () => undefined);
    if (streamed) this.child.stdout.pipe(this.unread);
    else this.child.stdout.on('data', (chunk: Buffer) => this.keep(chunk));
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => this.keepError(text));
    this.exit = this.waitForExit();
  }

  write(key: string, data: Buffer): void {
    if (this.inputKeys.has(key)) return;
    this.inputKeys.add(key);
    this.child.stdin.write(data);
  }

  async join(peer: Duplex): Promise<void> {
    peer.pipe(this.child.stdin);
    this.unread.pipe(peer);
    await this.exit;
    // A child that it left behind may hold stdout open.
    this.child.stdout.unpipe(this.unread);
    if (!this.unread.writableEnded) this.unread.end(this.child.stdout.read() ?? undefined);
  }

  stop(): void {
    this.child.kill('SIGTERM');
    setTimeout(() => this.child.kill('SIGKILL'), GRACE_MS);
  }

  async *output(from: number): AsyncGenerator<Buffer> {
    let offset = 0;
    for (let index = 0; ; index++) {
      while (index === this.chunks.length && !this.ended) await once(this.changes, 'change');
      const chunk = this.chunks[index];
      if (!chunk) return;
      if (offset + chunk.length > from) yield chunk.subarray(Math.max(0, from - offset));
      offset += chunk.length;
    }
  }

  private keep(chunk: Buffer): void {
    if (this.ended) return;
    this.size += chunk.length;
    if (this.size > MAX_OUTPUT_BYTES) {
      this.keepError(`\nStopped: it printed more than ${MAX_OUTPUT_BYTES >> 20} MB.`);
      this.child.kill('SIGKILL');
      return;
    }
    this.chunks.push(chunk);
    this.changes.emit('change');
  }

  private keepError(text: string): void {
    this.errors = (this.errors + text).slice(-KEPT_ERROR_CHARACTERS);
  }

  private async waitForExit(): Promise<ProcessExit> {
    const code = await new Promise<number>((resolve) => {
      const settle = (status: number | null, signal: NodeJS.Signals | null): void =>
        resolve(status ?? 128 + constants.signals[signal ?? 'SIGKILL']);
      this.child.on('error', (error) => {
        this.keepError(error.message);
        resolve(127);
      });
      this.child.on('close', settle);
      // A child that it left behind can hold stdout open for ever.
      this.child.on('exit', (status, signal) => setTimeout(settle, GRACE_MS, status, signal));
    });
    this.ended = true;
    this.changes.emit('change');
    return { code, errors: this.errors };
  }
}
