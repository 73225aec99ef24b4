import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { color, plain } from '../cli/terminal.ts';
import { duration } from '../domain/text.ts';

export type Paint = (text: string) => string;

const ASCII = /^[ -~]*$/;
const GAP = '  ';
const DAY_MS = 86_400_000;
const graphemes = new Intl.Segmenter();

/** Anyone's text as one harmless row, cut to `width` cells. */
export function cut(text: string, width: number): string {
  const row = plain(text).replace(/[^\S ]/g, ' ');
  if (width < 1) return '';
  if (ASCII.test(row)) return row.length > width ? `${row.slice(0, width - 1)}…` : row;
  let [kept, used] = ['', 0];
  for (const { segment, index } of graphemes.segment(row)) {
    used += stringWidth(segment);
    if (used > width) return `${kept}…`;
    if (used < width) kept = row.slice(0, index + segment.length);
  }
  return row;
}

function pad(text: string, width: number): string {
  const row = cut(text, width);
  return row + ' '.repeat(Math.max(0, width - stringWidth(row)));
}

/** Anyone's text as harmless rows, with nothing left out. */
export function wrap(text: string, width: number): string[] {
  return plain(text)
    .replaceAll('\t', '    ')
    .split('\n')
    .flatMap((line) =>
      line.length <= width && ASCII.test(line)
        ? line
        : wrapAnsi(line, Math.max(2, width), { hard: true, trim: false }).split('\n'),
    );
}

export function rule(title: string, width: number): string {
  const start = cut(title ? `── ${title} ` : '', width);
  return color.dim(start + '─'.repeat(width - stringWidth(start)));
}

/** Exactly `height` rows. */
export function fill(rows: string[], height: number): string[] {
  return Array.from({ length: Math.max(0, height) }, (_, index) => rows[index] ?? '');
}

export function since(time: string): string {
  const ms = Date.now() - Date.parse(time);
  return ms < 2 * DAY_MS ? duration(ms).split(' ')[0]! : `${Math.floor(ms / DAY_MS)}d`;
}

export interface Column<Item> {
  title: string;
  /** With `grows`, the least. */
  width: number;
  grows?: boolean;
  /** In a narrow window, the column with the highest goes first. */
  spare?: number;
  text: (item: Item) => string;
  paint?: (item: Item) => Paint | undefined;
}

function fitted<Item>(columns: Column<Item>[], width: number): Column<Item>[] {
  const left = width - columns.reduce((sum, column) => sum + column.width + GAP.length, 0);
  const sparest = columns.reduce((one, other) => ((other.spare ?? 0) >= (one.spare ?? 0) ? other : one));
  const share = Math.floor(left / columns.filter(({ grows }) => grows).length);
  if (left >= 0) return columns.map((each) => (each.grows ? { ...each, width: each.width + share } : each));
  if (columns.length === 1) return [{ ...sparest, width: width - GAP.length }];
  return fitted(
    columns.filter((column) => column !== sparest),
    width,
  );
}

/** The titles, and a row for each item. The mark shows the chosen one where there is no colour. */
export function tableRows<Item>(all: Column<Item>[], items: Item[], width: number, chosen?: Item): string[] {
  const columns = fitted(all, width);
  const row = (item: Item): string => {
    const cells = columns.map(({ text, paint, width }) =>
      ((item !== chosen && paint?.(item)) || String)(pad(text(item), width)),
    );
    return item === chosen ? color.inverse(`> ${cells.join(GAP)}`) : GAP + cells.join(GAP);
  };
  return [color.dim(GAP + columns.map(({ title, width }) => pad(title, width)).join(GAP)), ...items.map(row)];
}

/** Whole pieces side by side, on as many rows as they need. */
export function flow(pieces: string[], width: number): string[] {
  const rows: string[] = [];
  for (const piece of pieces.filter((each) => stringWidth(each) <= width)) {
    const joined = rows.length > 0 && rows.at(-1)! + GAP + piece;
    if (joined && stringWidth(joined) <= width) rows[rows.length - 1] = joined;
    else rows.push(piece);
  }
  return rows;
}
