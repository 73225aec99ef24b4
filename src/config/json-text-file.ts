import { InputError, messageOf } from '../domain/errors.ts';
import { readTextFile } from './text-file.ts';

/** JSON that a person wrote. Undefined if the file is missing or blank. */
export function readJsonTextFile(file: string): unknown {
  const text = readTextFile(file);
  if (!text?.trim()) return undefined;
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message may quote the file, and with it a credential.
    const offset = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = offset ? `:${text.slice(0, Number(offset)).split('\n').length}` : '';
    throw new InputError(
      `${file}${line}: this is not valid JSON. Look for a comment, a curly quote, or a comma too many or too few.`,
    );
  }
}
