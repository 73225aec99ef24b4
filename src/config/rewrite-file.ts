import { existsSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../domain/errors.ts';
import { exclusively } from '../util/background.ts';
import { MAX_SETTINGS_BYTES, readTextFile } from './text-file.ts';

/**
 * Changes a settings file that a person also edits: whole or not at all, and one process at a time.
 * Its encoding, line ends and mode stay, and so does a link to it. A new file is for the owner's eyes only.
 */
export async function rewriteTextFile(
  file: string,
  change: (text: string) => Promise<string> | string,
): Promise<void> {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    await exclusively(existsSync(file) ? realpathSync(file) : file, async () => {
      const before = readTextFile(file);
      const after = await change(before ?? '');
      if (after === (before ?? '')) return;
      const bytes = before === undefined ? Buffer.from(after) : encodeLike(readFileSync(file), after);
      if (bytes.length > MAX_SETTINGS_BYTES) {
        throw new InputError(`${file} would pass the limit of ${MAX_SETTINGS_BYTES / 1024} KB. Shorten it.`);
      }
      await writeFileAtomic(file, bytes, before === undefined ? { mode: 0o600 } : {});
    });
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (!['EACCES', 'EPERM', 'EROFS'].includes(code)) throw error;
    throw new InputError(`${file} cannot be written (${code}). Check its permissions and its folder's.`);
  }
}

export function encodeLike(old: Buffer, text: string): Buffer {
  const encoding = getBOMEncoding(old);
  const lineEnd = /\r\n?|\n/.exec(new TextDecoder(encoding ?? 'utf-8').decode(old))?.[0] ?? '\n';
  const whole = `${encoding ? '\ufeff' : ''}${text.replaceAll('\n', lineEnd)}`;
  if (!encoding || encoding === 'utf-8') return Buffer.from(whole);
  const bytes = Buffer.from(whole, 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
