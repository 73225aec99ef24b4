import terminalKit from 'terminal-kit';
import type { Size } from './view.ts';

/** Marked pastes on, and wrapping off: a character that is wider than we think must not push rows down. */
const MODES = { on: '\x1b[?2004h\x1b[?7l', off: '\x1b[?2004l\x1b[?7h' };

/** The whole terminal, for as long as it is held. */
export class Screen {
  held = false;
  private readonly terminal = terminalKit.terminal;
  private shown: string[] = [];

  constructor() {
    // Also after an error that nobody caught, whose report must not vanish with the screen.
    process.on('exit', () => this.hold(false));
  }

  get size(): Size {
    const [width, height] = process.stdout.getWindowSize();
    return { width: width || 80, height: height || 24 };
  }

  hold(held: boolean): void {
    if (held === this.held) return;
    this.held = held;
    this.forget();
    this.terminal.fullscreen(held);
    this.terminal.hideCursor(held);
    process.stdout.write(held ? MODES.on : MODES.off);
    process.stdin.setRawMode(held);
    // A program that gets the terminal next must get every key.
    if (held) process.stdin.resume();
    else process.stdin.pause();
  }

  /** Makes the next drawing a whole one. */
  forget(): void {
    this.shown = [];
  }

  /** Writes the rows that have changed. They never pass through terminal-kit, which would read markup in them. */
  draw(rows: string[]): void {
    const { moveTo, eraseLine } = this.terminal.str as unknown as Sequences;
    const changes = rows.map((row, index) =>
      row === this.shown[index] ? '' : moveTo(1, index + 1) + eraseLine() + row,
    );
    this.shown = rows;
    process.stdout.write(changes.join(''));
  }
}

interface Sequences {
  moveTo: (x: number, y: number) => string;
  eraseLine: () => string;
}
