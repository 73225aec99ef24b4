import { isAbsolute, join } from 'node:path';
import { InputError } from '../domain/errors.ts';
import { isSlipOf } from './spelling.ts';
import { readJsonFile } from './text-file.ts';

// Every command reads this file, and loading zod would add 30 ms to the start of each.

/** `read` takes a value of its own type, or the text that a person types for it. Undefined means bad. */
interface Rule<T> {
  read(typed: string): T | undefined;
  problem: string;
}

function text(isGood: (typed: string) => boolean, problem: string): Rule<string> {
  return { read: (typed) => (isGood(typed) ? typed : undefined), problem };
}

const path = text(
  (typed) => isAbsolute(typed) || typed.startsWith('~/'),
  'must be an absolute path, or start with ~/',
);
const flag: Rule<boolean> = {
  read: (typed) =>
    /^(true|yes|on|1)$/i.test(typed) || (/^(false|no|off|0)$/i.test(typed) ? false : undefined),
  problem: 'must be true or false',
};
const hours: Rule<number> = {
  read: (typed) => (/^[1-9]\d{0,3}$/.test(typed) ? Number(typed) : undefined),
  problem: 'must be a whole number of hours, from 1 to 9999',
};

export const SETTING_RULES = {
  'data-dir': path,
  debug: flag,
  'no-tmux': flag,
  'image-prefix': text(
    (typed) => /^[a-z\d][a-z\d._-]*(:\d+(?=\/))?(\/[a-z\d][a-z\d._-]*)*$/.test(typed),
    'must be an image name in lower case, with no tag',
  ),
  'log-file': path,
  runner: text((typed) => /^[\w.-]+$/.test(typed), 'must be the name of a runner or a persona'),
  'auth-token': text((typed) => /^[!-~]+$/.test(typed), 'holds a space or a character that no token has'),
  'auth-expiry': hours,
};

export type SettingName = keyof typeof SETTING_RULES;
export type FileSettings = { [Name in SettingName]?: ReturnType<(typeof SETTING_RULES)[Name]['read']> };

export function settingsFile(configDir: string): string {
  return join(configDir, 'config.json');
}

export function readSetting(name: SettingName, value: unknown): FileSettings[SettingName] {
  const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  return isScalar ? SETTING_RULES[name].read(String(value).trim()) : undefined;
}

/** Other keys pass, such as those of project memory, unless one is nearly a key of these. */
export function readSettingsFile(configDir: string): FileSettings {
  const file = settingsFile(configDir);
  const fail = (problem: string): never => {
    throw new InputError(`${file}: ${problem}`);
  };
  const written = readJsonFile(file) ?? {};
  if (typeof written !== 'object' || Array.isArray(written))
    fail('it must hold one JSON object, such as {}.');
  const names = Object.keys(SETTING_RULES) as SettingName[];
  const settings = Object.entries(written).flatMap(([key, value]) => {
    const name = names.find((known) => known === key);
    if (name && value !== null && value !== '') {
      return [[name, readSetting(name, value) ?? fail(`${name} ${SETTING_RULES[name].problem}.`)]];
    }
    if (key.startsWith('defaults.')) fail(`write ${key} inside "defaults": { … }.`);
    const likely = [...names, 'defaults'].find((known) => isSlipOf(key, known)) ?? key;
    return likely === key ? [] : fail(`${key} is not a setting. Did you mean ${likely}?`);
  });
  return Object.fromEntries(settings) as FileSettings;
}
