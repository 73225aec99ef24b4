import { spawn } from 'node:child_process';
import split from 'split2';
import { attachCommand } from './open-session.ts';
import type { Session } from './session.ts';

export interface TerminalSize {
  cols: number;
  rows: number;
}

export interface TerminalViewer {
  /** Start afresh at this size. The output that follows draws the scrollback and the screen. */
  onReset(size: TerminalSize): void;
  onOutput(bytes: Buffer): void;
  onEnd(): void;
}

export interface JoinedTerminal extends Disposable {
  type(bytes: Buffer): void;
  resize(size: TerminalSize): void;
}

const SCROLLBACK_LINES = 5000;
const KEYS_IN_A_COMMAND = 256;
/** What tmux knows of the program's settings, and the terminal mode that each one is. */
const MODES = {
  cursor_flag: 25,
  keypad_cursor_flag: 1,
  wrap_flag: 7,
  mouse_standard_flag: 1000,
  mouse_button_flag: 1002,
  mouse_all_flag: 1003,
  mouse_sgr_flag: 1006,
};
const FACTS = ['pane_width', 'pane_height', 'cursor_x', 'cursor_y', 'alternate_on', ...Object.keys(MODES)];
const SNAPSHOT = `display-message -p 'screen #{pane_id} ${FACTS.map((name) => `#{${name}}`).join(' ')}' ; capture-pane -p -e -S -${SCROLLBACK_LINES}`;

function drawing(lines: string[], [, rows = 0, x = 0, y = 0, alternate, ...flags]: number[]): string {
  const [history, screen] = [lines.slice(0, -rows), lines.slice(-rows)];
  // The alternate screen has no scrollback, so the history is first pushed off the normal one.
  const between = alternate ? `${'\r\n'.repeat(rows - 1)}\x1b[?1049h\x1b[H` : '';
  const modes = Object.values(MODES).map((mode, index) => (flags[index] ? `\x1b[?${mode}h` : ''));
  const past = history.map((line) => `${line}\r\n`).join('');
  return `${past}${between}${screen.join('\r\n')}\x1b[0m\x1b[${y + 1};${x + 1}H\x1b[?25l${modes.join('')}`;
}

/**
 * Joins a project's session through tmux's control mode, which needs no pty. Text is held as latin1, one
 * character for each byte, because tmux cuts its output in the middle of characters.
 */
export function joinTerminal(session: Session, name: string, viewer: TerminalViewer): JoinedTerminal {
  const { argv, env } = attachCommand(session, name, { control: true });
  const tmux = spawn(argv[0]!, argv.slice(1), { env, stdio: ['pipe', 'pipe', 'ignore'] });
  const command = (line: string): void => void tmux.stdin.write(`${line}\n`);
  const show = (text: string): void => viewer.onOutput(Buffer.from(text, 'latin1'));
  let block: { guard: string; lines: string[] } | undefined;
  let facts: string[] | undefined;
  let pane: string | undefined;

  function onReply(lines: string[]): void {
    if (!facts) return void (facts = /^screen (.*)/.exec(lines[0] ?? '')?.[1]?.split(' '));
    const numbers = facts.slice(1).map(Number);
    [pane, facts] = [facts[0], undefined];
    viewer.onReset({ cols: numbers[0]!, rows: numbers[1]! });
    show(drawing(lines, numbers));
  }

  function onLine(line: string): void {
    if (block) {
      // The screen's own text can start with `%end` too, but it does not know the number.
      if (line !== `%end${block.guard}` && line !== `%error${block.guard}`)
        return void block.lines.push(line);
      onReply(block.lines);
      block = undefined;
    } else if (line.startsWith('%begin ')) block = { guard: line.slice('%begin'.length), lines: [] };
    else if (line.startsWith(`%output ${pane} `)) {
      const escaped = line.slice(`%output ${pane} `.length);
      show(escaped.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))));
    } else if (/^%(session-changed|layout-change|session-window-changed|window-pane-changed) /.test(line))
      command(SNAPSHOT);
  }

  tmux.stdout.setEncoding('latin1').pipe(split('\n')).on('data', onLine);
  tmux.stdin.on('error', () => undefined);
  tmux.on('error', () => undefined).on('close', () => viewer.onEnd());
  return {
    type(bytes) {
      for (let at = 0; at < bytes.length; at += KEYS_IN_A_COMMAND)
        command(`send-keys -H${bytes.toString('hex', at, at + KEYS_IN_A_COMMAND).replace(/../g, ' $&')}`);
    },
    resize: ({ cols, rows }) => command(`refresh-client -C ${Math.trunc(cols)},${Math.trunc(rows)}`),
    [Symbol.dispose]: () => void tmux.stdin.end(),
  };
}
