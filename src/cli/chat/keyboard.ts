import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { plain } from '../terminal.ts';

const PASTE = { on: '\x1b[?2004h', off: '\x1b[?2004l', start: '\x1b[200~', end: '\x1b[201~' };
const CTRL_C = '\x03';
/** Stands for a line break that must not send the line. */
const BREAK = '␤';

function asDraft(keys: string): string {
  return plain(keys.replace(/\r\n?|\n/g, BREAK));
}

/** Owns the terminal's input, so that only what is typed after a question can answer it. */
export class Keyboard implements Disposable {
  /** Called on Ctrl-C while no line is being read. */
  onInterrupt = (): void => undefined;
  private reader: PassThrough | undefined;
  /** Defined while a paste is coming in. */
  private pasted: string | undefined;
  private typedAhead = '';
  private history: string[] = [];

  constructor() {
    this.capture(true);
    process.stdin.setEncoding('utf8').on('data', (keys: string) => this.receive(keys));
  }

  /** A task or a command. Undefined if the user wants to leave. */
  async task(prompt: string): Promise<string | undefined> {
    const draft = this.typedAhead.replace(new RegExp(`${BREAK}+$`), '');
    this.typedAhead = '';
    return (await this.read(prompt, draft))?.replaceAll(BREAK, '\n').trim();
  }

  /** Ctrl-C and Ctrl-D give no answer, and interrupt. */
  async answer(prompt: string): Promise<string> {
    const line = await this.read(prompt);
    if (line === undefined) this.onInterrupt();
    return line?.trim().toLowerCase() ?? '';
  }

  [Symbol.dispose](): void {
    this.capture(false);
  }

  private capture(on: boolean): void {
    process.stdin.setRawMode(on);
    process.stdout.write(on ? PASTE.on : PASTE.off);
  }

  private receive(keys: string): void {
    const mark = this.pasted === undefined ? PASTE.start : PASTE.end;
    const all = (this.pasted ?? '') + keys;
    const at = all.indexOf(mark);
    const before = at < 0 ? all : all.slice(0, at);
    if (this.pasted === undefined) this.deliver(before);
    else if (at < 0) this.pasted = before;
    else this.deliver(asDraft(before));
    if (at < 0) return;
    this.pasted = this.pasted === undefined ? '' : undefined;
    this.receive(all.slice(at + mark.length));
  }

  private deliver(keys: string): void {
    if (this.reader) this.reader.write(keys);
    else if (keys.includes(CTRL_C)) {
      this.typedAhead = '';
      this.onInterrupt();
    } else if (keys === '\x7f') this.typedAhead = this.typedAhead.replace(/.$/su, '');
    else this.typedAhead += asDraft(keys);
  }

  /** Only a task has a draft. */
  private read(prompt: string, draft?: string): Promise<string | undefined> {
    const isTask = draft !== undefined;
    const input = (this.reader = new PassThrough());
    const history = isTask ? this.history : [];
    const lines = createInterface({ input, output: process.stdout, terminal: true, prompt, history });
    let line: string | undefined;
    lines.once('line', (typed) => {
      line = typed;
      lines.close();
    });
    lines.on('SIGINT', () => {
      if (!isTask || lines.line === '') return lines.close();
      for (const name of ['e', 'u']) lines.write(null, { ctrl: true, name });
    });
    lines.on('SIGTSTP', () => {
      this.capture(false);
      process.kill(0, 'SIGTSTP');
      this.capture(true);
      lines.prompt(true);
    });
    lines.prompt();
    if (draft) lines.write(draft);
    return new Promise((resolve) =>
      lines.on('close', () => {
        this.reader = undefined;
        if (line === undefined) process.stdout.write('\n');
        resolve(line);
      }),
    );
  }
}
