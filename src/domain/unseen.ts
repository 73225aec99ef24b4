/** What a terminal obeys, hides or draws as a blank, and marks that pile up over other text. */
const UNSEEN = /(?![\t\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|(?<=\p{M}{3})\p{M}/gu;

/** For what a person approves. Dropping such characters would show another text than the one that is used. */
export function spellOutUnseen(text: string, paint = (code: string): string => code): string {
  return text.replace(UNSEEN, (unseen) =>
    paint(`<U+${unseen.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}>`),
  );
}
