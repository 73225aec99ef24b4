import { readFileSync, statSync } from 'node:fs';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { InputError } from '../domain/errors.ts';

export const MAX_SETTINGS_BYTES = 1024 * 1024;

/** A file that a person wrote, with LF line ends. Undefined if there is none. */
export function readTextFile(file: string, maxBytes = MAX_SETTINGS_BYTES): string | undefined {
  let bytes: Buffer;
  try {
    const stats = statSync(file);
    if (stats.isDirectory()) throw new InputError(`${file} is a folder. Name a file.`);
    if (stats.size > maxBytes) throw tooLarge(file, maxBytes);
    bytes = readFileSync(file);
  } catch (error) {
    if (error instanceof InputError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw new InputError(`${file} cannot be read (${code}). Check its name and its permissions.`);
  }
  return decodeText(file, bytes);
}

export function tooLarge(file: string, maxBytes: number): InputError {
  return new InputError(`${file} is larger than the limit of ${maxBytes / 1024} KB. Shorten it.`);
}

export function decodeText(file: string, bytes: Uint8Array): string {
  let text: string;
  try {
    text = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw notText(file);
  }
  if (text.includes('\0')) throw notText(file);
  return text.replace(/\r\n?/g, '\n');
}

/** Undefined if there is no such file, or an empty one. The parser's message could quote a key. */
export function readJsonFile(file: string, maxBytes?: number): unknown {
  return parseJsonText(file, readTextFile(file, maxBytes));
}

export function parseJsonText(file: string, text: string | undefined): unknown {
  if (!text?.trim()) return undefined;
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec((error as Error).message)?.[1];
    const line = position ? `:${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new InputError(
      `${file}${line}: this is not valid JSON. Use straight double quotes, no comments, and no comma before } or ].`,
    );
  }
}

function notText(file: string): InputError {
  return new InputError(`${file} is not UTF-8 text. Save it as UTF-8.`);
}
