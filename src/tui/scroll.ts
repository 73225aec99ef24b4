import { type Column, fill, rule, tableRows, wrap } from './layout.ts';
import type { Binding, Size } from './view.ts';

function clamp(value: number, most: number): number {
  return Math.max(0, Math.min(value, most));
}

function moves(page: number, move: (by: number) => void): Binding[] {
  return [
    { names: ['j', 'down'], run: () => move(1) },
    { names: ['k', 'up'], run: () => move(-1) },
    { names: ['pagedown', ' '], run: () => move(page) },
    { names: ['pageup'], run: () => move(-page) },
    { names: ['G', 'end'], run: () => move(Infinity) },
    { names: ['g', 'home'], run: () => move(-Infinity) },
  ];
}

/** A table with a cursor that stays on its item while others come and go. Only the rows in sight are laid out. */
export class List<Item> {
  private id: string | undefined;
  private index = 0;
  private top = 0;
  private page = 1;

  constructor(
    private readonly items: () => Item[],
    private readonly idOf: (item: Item) => string,
    private readonly columns: Column<Item>[],
    private readonly onEnd?: () => void,
  ) {}

  chosen(): Item | undefined {
    const items = this.items();
    const found = items.findIndex((item) => this.idOf(item) === this.id);
    return this.place(items, found < 0 ? this.index : found);
  }

  choose(id: string): void {
    this.id = id;
  }

  bindings(): Binding[] {
    return moves(this.page, (by) => {
      this.chosen();
      const items = this.items();
      if (this.place(items, this.index + by) === items.at(-1)) this.onEnd?.();
    });
  }

  rows({ width, height }: Size): string[] {
    const [chosen, items] = [this.chosen(), this.items()];
    const overflows = items.length >= height && height > 2;
    this.page = Math.max(1, height - (overflows ? 2 : 1));
    const top = Math.min(this.index, Math.max(this.top, this.index - this.page + 1));
    this.top = clamp(top, items.length - this.page);
    const rows = tableRows(this.columns, items.slice(this.top, this.top + this.page), width, chosen);
    if (overflows) rows.push(rule(`${this.index + 1} of ${items.length}`, width));
    return height > 1 ? rows : rows.slice(1);
  }

  private place(items: Item[], index: number): Item | undefined {
    this.index = clamp(index, items.length - 1);
    const item = items[this.index];
    if (item !== undefined) this.id = this.idOf(item);
    return item;
  }
}

/** A text that may be longer than its place. One that starts at its end stays there as it grows. */
export class Pager {
  private wrapped = { text: '', width: 0, rows: [''] };
  private page = 1;
  private last = 0;

  constructor(private top = 0) {}

  bindings(): Binding[] {
    return moves(this.page, (by) => {
      const top = clamp(Math.min(this.top, this.last) + by, this.last);
      this.top = by > 0 && top === this.last ? Infinity : top;
    });
  }

  rows(text: string, { width, height }: Size, more = 'j/k scroll'): string[] {
    if (text !== this.wrapped.text || width !== this.wrapped.width)
      this.wrapped = { text, width, rows: wrap(text, width) };
    const { rows } = this.wrapped;
    this.page = rows.length > height ? Math.max(1, height - 1) : height;
    this.last = Math.max(0, rows.length - this.page);
    if (this.last === 0) return rows;
    const top = Math.min(this.top, this.last);
    const place = rule(`lines ${top + 1}-${top + this.page} of ${rows.length}, ${more}`, width);
    return fill([...rows.slice(top, top + this.page), place], height);
  }
}
