import { spellOutUnseen } from '../../domain/unseen.ts';
import { color } from '../terminal.ts';

export function reveal(text: string): string {
  return spellOutUnseen(text, color.inverse);
}

/** For a name, which has no business holding a line break. */
export function revealOneLine(text: string): string {
  return reveal(text).replaceAll('\n', color.inverse('<U+000A>'));
}
