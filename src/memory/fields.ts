import * as z from 'zod';
import { InputError } from '../domain/errors.ts';
import { oneLine } from '../domain/text.ts';

// People edit the memory's files by hand, so each field takes what they would plausibly type.

export const idField = z.union([z.string().trim(), z.number().transform(String)]);
export const textField = z
  .union([
    z.string(),
    z.number().transform(String),
    z.array(z.string()).transform((lines) => lines.join('\n')),
  ])
  .nullish()
  .transform((text) => text ?? '');

export function listField<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

/** `In progress` and `in-progress` are `in_progress`. */
export function foldStatus(status: string): string {
  return status
    .normalize('NFKC')
    .trim()
    .replace(/\.$/, '')
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
}

/** A status that Daedalus does not know is kept, and counts as open. */
export function statusField(fallback: string): z.ZodType<string> {
  return textField.transform((status) => foldStatus(status) || fallback);
}

export function sameId(one: string, other: string): boolean {
  return one.trim().toLowerCase() === other.trim().toLowerCase();
}

/** The local date, as YYYY-MM-DD. */
export function today(now: Date = new Date()): string {
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

// What a command is given is held to more than what a file holds.

export function checkedId(id: string, what: string): string {
  if (/^[^\s\p{C}/]{1,64}$/u.test(id.trim())) return id.trim();
  throw new InputError(
    `"${oneLine(id, 70)}" cannot be the id of a ${what}. Use one short word, such as T1 or p2.`,
  );
}

export function checkedTitle(title: string): string {
  if (title.trim()) return title.trim();
  throw new InputError('The title is empty. Say in a few words what this is.');
}

export function checkedStatus(status: string, known: readonly string[]): string {
  if (known.includes(foldStatus(status))) return foldStatus(status);
  throw new InputError(`"${oneLine(status, 40)}" is not a status. Use one of ${known.join(', ')}.`);
}
