import { join } from 'node:path';
import * as z from 'zod';
import type { Variables } from '../config/config.ts';
import { homeOf, isFolder, resolvePath, standardFolder } from '../config/paths.ts';
import { settingsFile } from '../config/read-settings.ts';
import { readTextFile } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import { isRecord, parseJsonFile } from './edit-file.ts';
import { PATHS, pathOf, type Project } from './project.ts';

// Each takes its own type, and the text that a person types for it.
const text = z.string('must be text').trim();
const name = text.regex(/^[^\s-]\S*$/, 'must be one word that does not start with a dash');
const flag = z.union([z.boolean(), text.pipe(z.stringbool())], 'must be true or false');
const list = z.union(
  [z.array(text), text.transform((items) => items.split(/\s*,\s*/).filter(Boolean))],
  'must be a list, with commas between its items',
);

function whole(least: number, most = 1_000_000): z.ZodType<number> {
  const error = `must be a whole number from ${least} to ${most}`;
  const digits = (value: unknown): unknown =>
    typeof value === 'string' && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
  return z.preprocess(digits, z.int(error).min(least, error).max(most, error));
}

const settingsSchema = z.object({
  'user.name': text.default(''),
  'user.communication_style': text.default(''),
  'user.email': text.default(''),
  'git.authorship': text
    .toLowerCase()
    .pipe(z.enum(['daedalus', 'user'], 'must be daedalus or user'))
    .default('daedalus'),
  'sections.squash': flag.default(true),
  'sections.versioning': flag.default(true),
  'edicts.enabled': flag.default(false),
  'doctor.stale_commits': whole(1).default(10),
  'doctor.stale_task_days': whole(0).default(14),
  'hooks.session_start': flag.default(true),
  'hooks.board': flag.default(true),
  'hooks.capture': flag.default(false),
  'board.branch': name.default('daedalus/board'),
  'board.remote': name.default('origin'),
  'board.poll_minutes': whole(0).default(5),
  'reconstruct.score_threshold': whole(0, 101).default(50),
  'reconstruct.sample_size': whole(0).default(3),
  'reconstruct.diff_cap': whole(0).default(8000),
  'reconstruct.evidence_paths': list.default([]),
  'ariadne.worker_model': name.optional(),
  'ariadne.judge_model': name.optional(),
  'workstream.current': name.default('default'),
});

export type Settings = z.output<typeof settingsSchema>;
export type SettingKey = keyof Settings;
export const SETTING_KEYS = Object.keys(settingsSchema.shape) as SettingKey[];
export const layerSchema = z.record(z.string(), z.unknown());

export interface Layer {
  name: 'global' | 'project';
  file: string;
  values: Record<string, unknown>;
}

export function configFolder(env: Variables): string {
  const folder = env.DAEDALUS_CONFIG_DIR?.trim();
  return folder ? resolvePath(folder, '.', homeOf(env)) : standardFolder('config', env);
}

/** The strongest first. A linked worktree has its own project layer, above the main worktree's. */
export function readLayers(project: Project): Layer[] {
  const layer = (name: Layer['name'], file: string): Layer => ({
    name,
    file,
    values: parseJsonFile(file, readTextFile(file), layerSchema),
  });
  const roots = project.mainRoot ? [project.root, project.mainRoot] : [project.root];
  return [
    ...roots.map((root) => layer('project', pathOf({ ...project, root }, PATHS.config))),
    layer('global', settingsFile(configFolder(project.env))),
  ];
}

/** A file may nest a key, or spell it with its dot. */
export function valueIn(values: Record<string, unknown>, key: string): unknown {
  const [group = '', member = ''] = key.split('.');
  const nested = values[group];
  return (isRecord(nested) ? nested[member] : undefined) ?? values[key] ?? undefined;
}

export function parseSetting(key: SettingKey, value: unknown, file?: string): unknown {
  const parsed = settingsSchema.shape[key].safeParse(value);
  if (parsed.success) return parsed.data;
  throw new InputError(`${key}${file ? ` in ${file}` : ''} ${parsed.error.issues[0]!.message}.`);
}

export function layerOf(layers: Layer[], key: string): Layer | undefined {
  return layers.find(({ values }) => (valueIn(values, key) ?? '') !== '');
}

export function readSettings(project: Project, layers: Layer[] = readLayers(project)): Settings {
  const entries = SETTING_KEYS.map((key) => {
    const layer = layerOf(layers, key);
    if (!layer && key === 'edicts.enabled') return [key, isFolder(join(project.root, PATHS.edicts))];
    return [key, parseSetting(key, layer && valueIn(layer.values, key), layer?.file)];
  });
  return Object.fromEntries(entries) as Settings;
}
