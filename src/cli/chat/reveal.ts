import { color } from '../terminal.ts';

/** What a terminal obeys, hides or draws as a blank, and marks that pile up over other text. */
const UNSEEN = /(?![\t\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|(?<=\p{M}{3})\p{M}/gu;

/** For what the user approves. Dropping such characters would show another command than the one that runs. */
export function reveal(text: string): string {
  return text.replace(UNSEEN, (unseen) =>
    color.inverse(`<U+${unseen.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}>`),
  );
}

/** For a name, which has no business holding a line break. */
export function revealOneLine(text: string): string {
  return reveal(text).replaceAll('\n', color.inverse('<U+000A>'));
}
