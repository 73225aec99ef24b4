import { readFileSync, statSync } from 'node:fs';

const MAX_FILE_BYTES = 64 * 1024 * 1024;

export interface FileText {
  text: string;
  /** The bytes of a new text, in this file's encoding and with its byte order mark. */
  encode: (text: string) => Buffer;
}

const ENCODINGS = [
  { label: 'utf-16le', mark: [0xff, 0xfe], bytesOf: (text: string) => Buffer.from(text, 'utf16le') },
  { label: 'utf-16be', mark: [0xfe, 0xff], bytesOf: (text: string) => Buffer.from(text, 'utf16le').swap16() },
  { label: 'utf-8', mark: [0xef, 0xbb, 0xbf], bytesOf: (text: string) => Buffer.from(text) },
  { label: 'utf-8', mark: [], bytesOf: (text: string) => Buffer.from(text) },
];

/** Undefined for a binary file. */
export function decodeText(bytes: Buffer): FileText | undefined {
  const { label, mark, bytesOf } = ENCODINGS.find(({ mark }) =>
    mark.every((byte, at) => bytes[at] === byte),
  )!;
  const text = new TextDecoder(label).decode(bytes);
  if (text.includes('\0')) return undefined;
  return { text, encode: (next) => Buffer.concat([Buffer.from(mark), bytesOf(next)]) };
}

/** Undefined if nothing is there. */
export function readBytes(real: string, name: string): Buffer | undefined {
  const stats = statSync(real, { throwIfNoEntry: false });
  if (!stats) return undefined;
  // Reading a pipe or a device might never end.
  if (!stats.isFile())
    throw new Error(`${name} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}.`);
  if (stats.size > MAX_FILE_BYTES)
    throw new Error(`${name} is larger than ${MAX_FILE_BYTES >> 20} MB. Use a command for it.`);
  return readFileSync(real);
}

export function readText(real: string, name: string): FileText & { bytes: Buffer } {
  const bytes = readBytes(real, name);
  if (!bytes) throw new Error(`${name} does not exist.`);
  const decoded = decodeText(bytes);
  if (!decoded) throw new Error(`${name} is a binary file.`);
  return { ...decoded, bytes };
}

export function linesOf(text: string): string[] {
  const lines = text.split(/\r?\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}
