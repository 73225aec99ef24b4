import { createLogUpdate } from 'log-update';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { color } from '../terminal.ts';
import type { Line } from './markdown.ts';

const MARGIN = '  ';
const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 80;
const LIVE_ROWS = 6;
const NARROWEST = 10;

/** Every row gets its gutter, so that no text can pass for the start of another line. */
function rowsOf({ gutter, hanging, text }: Line, wordWrap: boolean): string[] {
  const width = (process.stdout.columns || 80) - MARGIN.length - stringWidth(gutter) - 1;
  const options = { hard: true, trim: false, wordWrap };
  return wrapAnsi(text.replaceAll('\t', '    '), Math.max(NARROWEST, width), options)
    .split('\n')
    .map(
      (row, index) =>
        MARGIN + (index === 0 ? gutter + row : hanging + (wordWrap ? row.replace(/^ /, '') : row)),
    );
}

function shimmer(label: string, frame: number): string {
  const at = frame % (label.length + 8);
  return (
    color.dim(label.slice(0, at)) + color.yellow(label.slice(at, at + 3)) + color.dim(label.slice(at + 3))
  );
}

/** Lines that stay, and below them a spinner with the text that is still coming in. */
export class Screen {
  private readonly live = createLogUpdate(process.stdout);
  private timer: NodeJS.Timeout | undefined;

  /** Returns how many rows it took. Code is cut at the edge, and prose between words. */
  print(line: Line, as: 'prose' | 'code' = 'prose'): number {
    const rows = rowsOf(line, as === 'prose');
    this.live.clear();
    process.stdout.write(`${rows.join('\n')}\n`);
    return rows.length;
  }

  spin(label: string, unfinished: () => Line | undefined): void {
    clearInterval(this.timer);
    const start = Date.now();
    let frame = 0;
    this.timer = setInterval(() => {
      const line = unfinished();
      const clock = color.dim(`${Math.floor((Date.now() - start) / 1000)}s · Ctrl+C stops`);
      const spinner = `${MARGIN}${color.yellow(FRAMES[++frame % FRAMES.length])} ${shimmer(label, frame)} ${clock}`;
      this.live([...(line ? rowsOf(line, true).slice(-LIVE_ROWS) : []), spinner].join('\n'));
    }, FRAME_MS);
  }

  rest(): void {
    clearInterval(this.timer);
    this.live.clear();
    this.live.done();
  }
}
