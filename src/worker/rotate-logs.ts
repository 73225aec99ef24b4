import { createReadStream, createWriteStream, existsSync, statSync } from 'node:fs';
import { rename, truncate } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';

const LIMITS = { bytes: 20 * 1024 ** 2, kept: 5 };

/** Processes hold these files open for months and append to them, so a full one is copied and then emptied. */
export async function rotateLog(file: string, { bytes, kept } = LIMITS): Promise<void> {
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) <= bytes) return;
  const old = (age: number): string => `${file}.${age}.gz`;
  await pipeline(createReadStream(file), createGzip(), createWriteStream(old(0), { mode: 0o600 }));
  await truncate(file);
  for (let age = kept - 1; age >= 0; age--) if (existsSync(old(age))) await rename(old(age), old(age + 1));
}
