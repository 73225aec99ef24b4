import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import stringWidth from 'string-width';
import { color, plain } from '../cli/terminal.ts';
import { cut, wrap } from './layout.ts';
import type { Dialog, Host } from './view.ts';

/** Stands for a pasted line break, which must not send the text. */
const BREAK = '␤';
const CARET = '▏';

type Operation<Given extends unknown[]> = (...given: Given) => Promise<string | void> | string | void;

/** Only `y` agrees. */
export function confirm(host: Host, question: string, doing: string, operation: Operation<[]>): void {
  const dialog: Dialog = {
    rows: (width) => wrap(`${question} [y/N]`, width).map(color.bold),
    press({ name }) {
      host.dismiss(dialog);
      if (name.toLowerCase() === 'y') void host.act(doing, operation);
    },
  };
  host.ask(dialog);
}

function aroundCaret(line: string, cursor: number, width: number): string {
  const before = [...line.slice(0, cursor)].slice(-width);
  while (before.length > 0 && stringWidth(before.join('')) > width - 4) before.shift();
  return cut(`> ${before.join('')}${CARET}${line.slice(cursor)}`, width);
}

/** Asks for a line. If the operation refuses it, the line stays to be mended. */
export function prompt(
  host: Host,
  { question, doing, draft = '' }: { question: string; doing: string; draft?: string },
  operation: Operation<[text: string]>,
): void {
  // With no output, readline only edits.
  const editor = createInterface({ input: new PassThrough(), terminal: true, historySize: 0 });
  editor.write(draft);
  let busy = false;
  async function submit(): Promise<void> {
    busy = true;
    if (await host.act(doing, () => operation(editor.line.replaceAll(BREAK, '\n').trim())))
      host.dismiss(dialog);
    busy = false;
  }
  const dialog: Dialog = {
    rows: (width) => [
      ...wrap(question, width).map(color.bold),
      color.dim(cut('Enter confirms, Esc cancels', width)),
      aroundCaret(editor.line, editor.cursor, width),
    ],
    press({ name, text, key }) {
      if (name === 'escape') return host.dismiss(dialog);
      if (busy || name === 'ctrl-d') return;
      if (name === 'enter') void submit();
      else if (text) editor.write(plain(text.replace(/\r\n?|\n/g, BREAK)).replaceAll('\t', ' '));
      else if (key && !name.endsWith('tab')) editor.write(null, key);
    },
  };
  host.ask(dialog);
}
