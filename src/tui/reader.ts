import { Pager } from './scroll.ts';
import type { Binding, View } from './view.ts';

/** A text on the whole screen. */
export function reader(text: () => string, { atEnd = false, bindings = (): Binding[] => [] } = {}): View {
  const pager = new Pager(atEnd ? Infinity : 0);
  return {
    rows: (size) => pager.rows(text(), size),
    bindings: () => [...bindings(), ...pager.bindings()],
  };
}
