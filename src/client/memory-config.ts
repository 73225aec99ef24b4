import { settingsFile } from '../config/read-settings.ts';
import { SETTING_NAMES, settingsFileSchema } from '../config/settings-file.ts';
import { likelyName } from '../config/spelling.ts';
import { InputError } from '../domain/errors.ts';
import { writeSettings } from '../memory/edit-settings.ts';
import { mergeIgnoreRules } from '../memory/hydrate/gitignore.ts';
import { updateTextFile } from '../memory/edit-file.ts';
import { PATHS, pathOf, type Project } from '../memory/project.ts';
import {
  configFolder,
  type Layer,
  layerOf,
  parseSetting,
  readLayers,
  readSettings,
  SETTING_KEYS,
  type SettingKey,
  valueIn,
} from '../memory/settings.ts';

export interface SettingReport {
  key: string;
  value: unknown;
  source: Layer['name'] | 'default';
}

const ALL_KEYS: string[] = [...SETTING_KEYS, ...SETTING_NAMES];

function isMemoryKey(key: string): key is SettingKey {
  return SETTING_KEYS.includes(key as SettingKey);
}

function checkedKey(key: string): string {
  if (ALL_KEYS.includes(key)) return key;
  const likely = likelyName(key, ALL_KEYS);
  throw new InputError(
    `"${key}" is not a setting. ${likely ? `Did you mean ${likely}?` : '`daedalus config` lists them.'}`,
  );
}

function reportOf(project: Project, layers: Layer[], key: string): SettingReport {
  const layer = layerOf(isMemoryKey(key) ? layers : layers.slice(-1), key);
  if (layer) return { key, value: valueIn(layer.values, key), source: layer.name };
  return {
    key,
    value: (isMemoryKey(key) ? readSettings(project, [])[key] : undefined) ?? null,
    source: 'default',
  };
}

/** The token of the dashboard is shown only when it is asked for by name. */
export function listSettings(project: Project): SettingReport[] {
  const layers = readLayers(project);
  return ALL_KEYS.map((key) => reportOf(project, layers, key)).map((report) =>
    report.key === 'auth-token' && report.value ? { ...report, value: '(hidden)' } : report,
  );
}

export function getSetting(project: Project, key: string): SettingReport {
  return reportOf(project, readLayers(project), checkedKey(key));
}

function parsed(key: string, typed: string): unknown {
  if (isMemoryKey(key)) return parseSetting(key, typed);
  const { data, error } = settingsFileSchema.safeParse({ [key]: typed });
  if (data) return data[key];
  throw new InputError(`${key} ${error.issues[0]!.message}.`);
}

/** An empty value removes the key from that layer. Returns what now applies, which a stronger layer may decide. */
export async function setSetting(
  project: Project,
  key: string,
  typed: string,
  layer: Layer['name'] = 'global',
): Promise<SettingReport> {
  checkedKey(key);
  const value = typed.trim() ? parsed(key, typed) : undefined;
  if (layer === 'project') {
    if (!isMemoryKey(key)) throw new InputError(`${key} applies to every project. Leave out --project.`);
    // The file is never committed, even where `init` has not run.
    await updateTextFile(pathOf(project, '.gitignore'), (text) => mergeIgnoreRules(project, text));
  }
  const file = layer === 'project' ? pathOf(project, PATHS.config) : settingsFile(configFolder(project.env));
  await writeSettings(file, { [key]: value });
  return getSetting(project, key);
}
