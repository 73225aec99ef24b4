import { emitKeypressEvents, type Interface, type Key } from 'node:readline';
import type { Press } from './view.ts';

/** How long Esc may wait for the rest of a sequence. */
const ESCAPE_MS = 50;

function pressOf(text: string | undefined, key: Key): Press {
  if (text && !key.meta && !/\p{Cc}/u.test(text)) return { name: text, text };
  const name = key.name === 'return' ? 'enter' : (key.name ?? '');
  const held = key.ctrl ? 'ctrl-' : key.shift ? 'shift-' : key.meta && name !== 'escape' ? 'alt-' : '';
  return { name: held + name, key };
}

/**
 * A paste is one press, so that its letters are never taken for commands. Node decodes the keys, because
 * terminal-kit knows no paste, and hangs on a character that arrives in two parts.
 */
export function readKeys(input: NodeJS.ReadableStream, onPress: (press: Press) => void): void {
  let pasted: string | undefined;
  emitKeypressEvents(input, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  input.on('keypress', (text: string | undefined, key: Key) => {
    if (key.name === 'paste-start') pasted = '';
    else if (pasted === undefined) onPress(pressOf(text, key));
    else if (key.name !== 'paste-end') pasted += text ?? '';
    else {
      onPress({ name: 'paste', text: pasted });
      pasted = undefined;
    }
  });
}
