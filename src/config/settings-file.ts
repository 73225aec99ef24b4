import { z } from 'zod';
import { readSetting, SETTING_RULES, type SettingName } from './read-settings.ts';

export const SETTING_NAMES = Object.keys(SETTING_RULES);

const shape = (SETTING_NAMES as SettingName[]).map((name) => [
  name,
  z
    .unknown()
    .refine((value) => readSetting(name, value) !== undefined, SETTING_RULES[name].problem)
    .transform((value) => readSetting(name, value)),
]);

/** For whatever writes `config.json`: it turns typed text into the value to store. Other keys pass. */
export const settingsFileSchema = z
  .looseObject(Object.fromEntries(shape) as Record<SettingName, z.ZodType<string | number | boolean>>)
  .partial();
