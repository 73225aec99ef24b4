import type { AgentEvent, ToolCall } from '../../agent/events.ts';
import type { Action, Outcome, PreviewLine } from '../../agent/tools/tool.ts';
import { clip, oneLine, plural } from '../../domain/text.ts';
import { color, plain } from '../terminal.ts';
import { type Line, Markdown } from './markdown.ts';
import { reveal, revealOneLine } from './reveal.ts';
import { Screen } from './screen.ts';

const ICONS = new Map([
  ['list_dir', '▤'],
  ['read_file', '◫'],
  ['search', '⌕'],
  ['write_file', '✚'],
  ['edit_file', '✎'],
  ['run_command', '❯'],
]);
const SIGNS = { added: '+ ', removed: '- ', context: '  ', remark: '' };
const PAINTS = { added: color.green, removed: color.red, context: color.dim, remark: color.dim };
const OUTPUT_LINES = 15;
const OUTPUT_LINE_CHARACTERS = 400;
const LIVE_CHARACTERS = 1000;

export function elapsed(since: number): string {
  const ms = Date.now() - since;
  return ms < 1000 ? `${ms}ms` : `${(ms / 1000).toFixed(1)}s`;
}

function bare(text: string): Line {
  return { gutter: '', hanging: '', text };
}

function inCard(text: string, sign = ''): Line {
  return { gutter: color.dim('│ ') + sign, hanging: color.dim(sign ? '┆   ' : '┆ '), text };
}

function thought(text: string): Line {
  return { gutter: color.dim('│ '), hanging: color.dim('│ '), text: color.gray(color.italic(plain(text))) };
}

/** A progress bar draws over itself, and only its last state counts. */
function outputLine(text: string): Line {
  return inCard(color.dim(clip(plain(text.trimEnd().split('\r').at(-1)!), OUTPUT_LINE_CHARACTERS)));
}

/** Draws what the agent does. Every text from the model, a file or a command passes `plain` or `reveal` here. */
export class View {
  /** How many rows the open card has taken. */
  cardRows = 0;
  private readonly screen = new Screen();
  private readonly markdown = new Markdown();
  private block: 'text' | 'thinking' | undefined;
  /** The line that is still coming in. */
  private partial = '';
  private output: string[] = [];
  private outputCount = 0;
  private startedAt = 0;

  show(event: AgentEvent): void {
    switch (event.type) {
      case 'request':
        return this.screen.spin('forging…', () => this.unfinished());
      case 'text':
      case 'thinking':
        return this.stream(event.type, event.text);
      case 'block_end':
        return this.endBlock();
      case 'notice':
        return this.remark('!', event.text);
      case 'call':
        return this.openCard(event.call, event.action);
      case 'output':
        return this.collect(event.text);
      case 'outcome':
        return this.closeCard(event.outcome);
    }
  }

  /** Once an action is allowed. The time that the user took to decide is not the tool's. */
  running(): void {
    this.startedAt = Date.now();
    this.screen.spin('running…', () => {
      const latest = this.partial || this.output.at(-1);
      return latest ? outputLine(latest) : undefined;
    });
  }

  remark(sign: '!' | '✗' | '✻', text: string): void {
    const paint = { '!': color.yellow, '✗': color.red, '✻': color.dim }[sign];
    this.screen.print(bare(''));
    this.screen.print({ gutter: paint(`${sign} `), hanging: '  ', text: paint(plain(text)) });
  }

  /** The top of a card, with a text that is shown whole and exactly. */
  quote(title: string, text: string): void {
    this.cardTop(title);
    for (const line of text.split('\n')) this.cardRows += this.screen.print(inCard(reveal(line), '  '));
  }

  rest(): void {
    this.screen.rest();
  }

  private unfinished(): Line | undefined {
    const text = this.partial.slice(-LIVE_CHARACTERS);
    if (!text) return undefined;
    return this.block === 'thinking' ? thought(text) : bare(plain(text));
  }

  private stream(block: 'text' | 'thinking', text: string): void {
    if (!this.block) {
      if (!text.trim()) return;
      this.block = block;
      this.screen.print(bare(''));
      if (block === 'thinking') this.screen.print(bare(color.magenta('✦ thinking')));
    }
    for (const line of this.wholeLines(text)) this.printLine(line);
  }

  private wholeLines(text: string): string[] {
    const lines = text.split('\n');
    lines[0] = this.partial + lines[0];
    this.partial = lines.pop()!;
    return lines;
  }

  private printLine(line: string): void {
    this.screen.print(this.block === 'thinking' ? thought(line) : this.markdown.line(line));
  }

  private endBlock(): void {
    if (this.partial) this.printLine(this.partial);
    const end = this.markdown.end();
    if (end) this.screen.print(end);
    [this.block, this.partial] = [undefined, ''];
  }

  private cardTop(text: string): void {
    this.rest();
    this.screen.print(bare(''));
    this.cardRows = this.screen.print({ gutter: color.dim('╭─ '), hanging: color.dim('┆  '), text }, 'code');
  }

  private openCard({ name }: ToolCall, action?: Action): void {
    const { subject = '', preview = [] } = action ?? {};
    const title = color.bold(`${ICONS.get(name) ?? '?'} ${revealOneLine(clip(name, 60))}`);
    const [first, ...more] =
      name === 'run_command' && action ? `$ ${reveal(subject)}`.split('\n') : [revealOneLine(subject)];
    this.cardTop(`${title}  ${first}`);
    const lines = [...more.map((line) => inCard(line, '> ')), ...preview.map(previewLine)];
    for (const line of lines) this.cardRows += this.screen.print(line, 'code');
    [this.output, this.outputCount, this.startedAt] = [[], 0, Date.now()];
    if (!action?.preview) this.running();
  }

  private collect(text: string): void {
    const lines = this.wholeLines(text);
    this.partial = this.partial.slice(-LIVE_CHARACTERS);
    this.output = [...this.output, ...lines].slice(-OUTPUT_LINES);
    this.outputCount += lines.length;
  }

  private closeCard({ summary, failed }: Outcome): void {
    if (this.partial) this.collect('\n');
    this.rest();
    const earlier = this.outputCount - this.output.length;
    if (earlier > 0) this.screen.print(outputLine(`… ${plural(earlier, 'earlier line')}`));
    for (const line of this.output) this.screen.print(outputLine(line), 'code');
    const mark = failed ? color.red('✗') : color.green('✓');
    const time = summary === 'declined' ? '' : color.dim(` · ${elapsed(this.startedAt)}`);
    const text = `${mark} ${oneLine(plain(summary), 300)}${time}`;
    this.screen.print({ gutter: color.dim('╰─ '), hanging: '     ', text });
  }
}

function previewLine({ kind, text }: PreviewLine): Line {
  return inCard(PAINTS[kind](reveal(text)), SIGNS[kind] && PAINTS[kind](SIGNS[kind]));
}
