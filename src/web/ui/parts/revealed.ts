/** These would show a line in another order than a compiler or a model reads it in. */
const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

export function revealed(text: string): string {
  return text.replace(REORDERING, (control) => `‹U+${control.charCodeAt(0).toString(16).toUpperCase()}›`);
}
