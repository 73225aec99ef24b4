import { isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { InputError } from '../domain/errors.ts';
import { likelyName } from './spelling.ts';
import { readJsonFile } from './text-file.ts';

const text = z.string('must be text, in double quotes').trim();
const path = text.refine(
  (value) => isAbsolute(value) || value.startsWith('~/'),
  'must be an absolute path, or start with ~/',
);
const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false');
const HOURS = 'must be a whole number of hours, from 1 to 8760';

/** Daedalus's own keys of `config.json`. Other keys pass. Each value may also be text, as it is typed. */
export const settingsFileSchema = z
  .looseObject(
    {
      'data-dir': path,
      debug: flag,
      'no-tmux': flag,
      'image-prefix': text.regex(
        /^[a-z\d][a-z\d._-]*(:\d+(?=\/))?(\/[a-z\d][a-z\d._-]*)*$/,
        'must be an image name in lower case, with no tag',
      ),
      'log-file': path,
      runner: text.regex(/^[\w.-]+$/, 'must be the name of a runner or a persona'),
      'auth-token': text.regex(/^[!-~]+$/, 'holds a space or a character that no token has'),
      'auth-expiry': z
        .union([z.number(), z.string().transform(Number)], HOURS)
        .pipe(z.int(HOURS).min(1, HOURS).max(8760, HOURS)),
    },
    'must hold one JSON object, such as {}',
  )
  .partial();

export type FileSettings = z.infer<typeof settingsFileSchema>;

export const SETTING_NAMES = Object.keys(settingsFileSchema.shape);

export function settingsFile(configDir: string): string {
  return join(configDir, 'config.json');
}

export function readSettingsFile(configDir: string): FileSettings {
  const file = settingsFile(configDir);
  const written = readJsonFile(file) ?? {};
  const isObject = typeof written === 'object' && !Array.isArray(written);
  const isSet = ([, value]: [string, unknown]): boolean => value !== null && value !== '';
  const result = settingsFileSchema.safeParse(
    isObject ? Object.fromEntries(Object.entries(written).filter(isSet)) : written,
  );
  if (!result.success) {
    const { path: keys, message } = result.error.issues[0]!;
    throw new InputError(`${file}: ${String(keys[0] ?? 'the file')} ${message}.`);
  }
  for (const key of Object.keys(result.data)) {
    const likely = likelyName(key, [...SETTING_NAMES, 'defaults']) ?? key;
    if (likely !== key) throw new InputError(`${file}: ${key} is not a setting. Did you mean ${likely}?`);
  }
  return result.data;
}
