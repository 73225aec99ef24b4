import { accessSync, constants, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type * as z from 'zod';
import { parseJsonText, readTextFile } from '../config/text-file.ts';
import { InputError, messageOf } from '../domain/errors.ts';
import { MAX_MEMORY_FILE_BYTES } from './project.ts';

// What only writers need is loaded late, since the brief reads through this file too.

/** Whole or not at all. A file that exists keeps its mode, its encoding and its line ends. */
export async function writeTextFile(file: string, text: string): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  const { encodeLike } = await import('../config/rewrite-file.ts');
  mkdirSync(dirname(file), { recursive: true });
  await writeFileAtomic(file, existsSync(file) ? encodeLike(readFileSync(file), text) : text);
}

/** Runs `work` while no other process holds the lock of `file`. It is not re-entrant. */
export async function withLock<T>(file: string, work: () => T | Promise<T>): Promise<T> {
  const { exclusively } = await import('../util/background.ts');
  try {
    mkdirSync(dirname(file), { recursive: true });
    accessSync(dirname(file), constants.W_OK);
  } catch (error) {
    throw new InputError(`${file} cannot be written (${messageOf(error)}). Check its folder.`);
  }
  return exclusively(file, async () => work());
}

/** Locked and atomic. `change` gets undefined if there is no file. */
export function updateTextFile(
  file: string,
  change: (text: string | undefined) => string | undefined | Promise<string | undefined>,
): Promise<void> {
  return withLock(file, async () => {
    const before = readTextFile(file, MAX_MEMORY_FILE_BYTES);
    const after = await change(before);
    if (after !== undefined && after !== before) await writeTextFile(file, after);
  });
}

/** A missing or blank file reads as `{}`. */
export function parseJsonFile<T>(file: string, text: string | undefined, schema: z.ZodType<T>): T {
  if (/^<{7} /m.test(text ?? '')) throw new InputError(`${file} has a merge conflict. Resolve it.`);
  const parsed = schema.safeParse(parseJsonText(file, text) ?? {});
  if (parsed.success) return parsed.data;
  const { path, message } = parsed.error.issues[0]!;
  throw new InputError(
    `${file} is wrong at ${path.join('.') || 'its top'} (${message}). Correct it by hand.`,
  );
}

/** The text that says `after`. What is the same as in `before` stays as it was typed, in its order. */
export function editedJson(text: string | undefined, before: unknown, after: unknown): string {
  if (JSON.stringify(before) === JSON.stringify(after)) return text ?? '';
  const value = text?.trim() ? withChanges(JSON.parse(text.trim()), before, after) : after;
  return `${JSON.stringify(value, null, /^[ \t]+(?=["{])/m.exec(text ?? '')?.[0] ?? 2)}\n`;
}

/** Locked and atomic. `change` edits the value in place. Give a loose schema, so that unknown fields stay. */
export async function updateJsonFile<T, Result>(
  file: string,
  schema: z.ZodType<T>,
  change: (value: T) => Result | Promise<Result>,
): Promise<Result> {
  let result: Result;
  await updateTextFile(file, async (text) => {
    const before = parseJsonFile(file, text, schema);
    const after = structuredClone(before);
    result = await change(after);
    return editedJson(text, before, after) || undefined;
  });
  return result!;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function withChanges(raw: unknown, before: unknown, after: unknown): unknown {
  if (JSON.stringify(before) === JSON.stringify(after)) return raw;
  if (Array.isArray(raw) && Array.isArray(before) && Array.isArray(after)) {
    const idOf = (item: unknown): unknown => (isRecord(item) ? item.id : undefined);
    const places = new Map(before.map((item, index) => [idOf(item), index]));
    return after.map((item: unknown) => {
      const index = idOf(item) === undefined ? undefined : places.get(idOf(item));
      return index === undefined ? item : withChanges(raw[index], before[index], item);
    });
  }
  if (!isRecord(raw) || !isRecord(before) || !isRecord(after)) return after;
  const keys = new Set([...Object.keys(raw), ...Object.keys(after)]);
  return Object.fromEntries([...keys].map((key) => [key, withChanges(raw[key], before[key], after[key])]));
}
