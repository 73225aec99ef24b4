import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../domain/errors.ts';
import type { Config } from './config.ts';
import { repoEntrySchema } from './repo-schema.ts';
import { entriesIn, entryNames, parseEntry, type RawEntry, repoFiles, writtenEntries } from './repos.ts';
import { rewriteTextFile } from './rewrite-file.ts';
import { likelyName } from './spelling.ts';
import {
  addKeys,
  deleteIn,
  deleteKeys,
  nestUnder,
  renameKey,
  setIn,
  withValue,
  type YamlValue,
} from './yaml-edit.ts';
import { parseYamlFile, UNKNOWN_ALIAS } from './yaml-file.ts';

/** Fields as they are typed. A dotted name, such as `limits.cpus`, reaches into a map. */
export type EntryFields = Record<string, string | string[] | undefined>;

interface Intent {
  changed?: string[];
  gone?: string[];
  beforeWrite?: () => Promise<void>;
}

const NAME = /^[a-z\d][\w.-]{0,63}$/i;
const FIELD = /^[a-z][\w-]*(\.[a-z][\w-]*)*$/i;

/** A name also names a folder and a container, so it must be plain, and differ by more than its case. */
export function checkNewName(name: string, taken: Iterable<string>): void {
  if (!NAME.test(name)) {
    throw new InputError(
      'A name starts with a letter or a digit, and has up to 64 of those, ".", "_" and "-".',
    );
  }
  const same = [...taken].find((other) => other.toLowerCase() === name.toLowerCase());
  if (same) throw new InputError(`${same} is already registered. Choose another name, or remove it first.`);
}

export function unknownEntry(name: string, known: string[]): InputError {
  const likely = likelyName(name, known);
  const advice = likely ? `Did you mean ${likely}?` : '`daedalus repos list` shows those that are.';
  return new InputError(`${/[:@]/.test(name) ? 'That name' : name} is not registered. ${advice}`);
}

/** A `path` must be absolute, or start with `~/`. Returns the file. */
export function addEntry(config: Config, name: string, fields: EntryFields): Promise<string> {
  return addEntries(config, new Map([[name, fields]]));
}

export async function addEntries(config: Config, entries: Map<string, EntryFields>): Promise<string> {
  const files = repoFiles(config);
  const file = files.findLast((candidate) => existsSync(candidate)) ?? files.at(-2) ?? files[0]!;
  await edit(config, file, { changed: [...entries.keys()] }, (text) => {
    const taken = new Set(entryNames(config));
    const added = [...entries].map(([name, fields]): [string, YamlValue] => {
      checkNewName(name, taken);
      taken.add(name);
      return [name, given(fields).reduce<YamlValue>((entry, field) => withValue(entry, ...field), {})];
    });
    return addKeys(text, Object.fromEntries(added));
  });
  return file;
}

/** Sets fields and unsets others, all or none. */
export async function changeEntry(
  config: Config,
  name: string,
  { set = {}, unset = [] }: { set?: EntryFields; unset?: readonly string[] },
): Promise<void> {
  const { file } = findEntry(config, name);
  await edit(config, file, { changed: [name] }, (original) => {
    const { alias, value } = findEntry(config, name);
    const isBareUrl = typeof value === 'string' && given(set).length > 0;
    let text = isBareUrl ? nestUnder(original, name, 'url') : original;
    for (const [path, field] of given(set)) text = setIn(text, [name, ...path], field);
    const isSet = (path: string[]): boolean => {
      const { data } = checkDraft(file, () => parseYamlFile(file, text));
      return (
        [alias, ...path].reduce((map, key) => (map as Record<string, unknown> | undefined)?.[key], data) !==
        undefined
      );
    };
    for (const path of unset.map(pathOf)) {
      if (!isSet(path)) checkField(path);
      text = deleteIn(text, [name, ...path]);
      if (isSet(path)) {
        throw new InputError(`${name} takes ${path.join('.')} from an anchor. Set it, or edit ${file}.`);
      }
    }
    return text;
  });
}

export async function removeEntries(config: Config, names: readonly string[]): Promise<void> {
  const entries = findEntries(config, names);
  for (const file of new Set(entries.map((entry) => entry.file))) {
    const gone = entries.filter((entry) => entry.file === file).map(({ alias }) => alias.normalize());
    await edit(config, file, { gone }, (text) => deleteKeys(text, gone));
  }
}

/** `moveState` runs under the lock, once the new name is known to be good. If it fails, the name stays. */
export async function renameEntry(
  config: Config,
  name: string,
  to: string,
  moveState?: () => Promise<void>,
): Promise<void> {
  const change = (text: string): string => {
    checkNewName(
      to,
      entryNames(config).filter((other) => other !== name),
    );
    return renameKey(text, findEntry(config, name).alias, to);
  };
  await edit(
    config,
    findEntry(config, name).file,
    { changed: [to], gone: [name.normalize()], beforeWrite: moveState },
    change,
  );
}

/** Nothing is written unless the `changed` entries are valid, and all others remain but those that are `gone`. */
function edit(
  config: Config,
  file: string,
  { changed = [], gone = [], beforeWrite }: Intent,
  change: (text: string) => string,
): Promise<void> {
  const namesOf = (entries: RawEntry[]): string[] => entries.map(({ alias }) => alias.normalize());
  const wanted = changed.map((name) => name.normalize());
  return rewriteTextFile(file, async (text) => {
    const kept = namesOf(entriesIn(file, parseYamlFile(file, text))).filter((name) => !gone.includes(name));
    const draft = change(text);
    const after = checkDraft(file, () => {
      const entries = entriesIn(file, parseYamlFile(file, draft));
      for (const raw of entries) if (wanted.includes(raw.alias.normalize())) parseEntry(raw, config);
      return entries;
    });
    if (!isDeepStrictEqual(new Set(namesOf(after)), new Set([...kept, ...wanted]))) {
      throw new InputError(`${file} has a layout that cannot be edited safely. Edit it by hand.`);
    }
    await beforeWrite?.();
    return draft;
  });
}

/** A message about a draft must not give a line number, since the user never sees that text. */
function checkDraft<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const problem = error.message.slice(file.length).replace(/^:\d+: /, '');
    throw new InputError(
      problem.startsWith(UNKNOWN_ALIAS)
        ? `Another entry uses an anchor that this would remove. Edit ${file} by hand.`
        : `${problem} Nothing was changed.`,
    );
  }
}

export function findEntries(config: Config, names: readonly string[]): RawEntry[] {
  const entries = new Map(writtenEntries(config).map((entry) => [entry.alias.normalize(), entry]));
  return names.map((name) => {
    const entry = entries.get(name.normalize());
    if (!entry) throw unknownEntry(name, [...entries.keys()]);
    return entry;
  });
}

export function findEntry(config: Config, name: string): RawEntry {
  return findEntries(config, [name])[0]!;
}

function given(fields: EntryFields): [string[], string | string[]][] {
  return Object.entries(fields).flatMap(([field, value]) =>
    value === undefined ? [] : [[pathOf(field), value]],
  );
}

/** `no-tmux`, as the flag is spelt, stands for `no_tmux`. */
function pathOf(field: string): string[] {
  if (!FIELD.test(field))
    throw new InputError('Name a field as in repos.yaml, such as target or limits.cpus.');
  return field.toLowerCase().replaceAll('-', '_').split('.');
}

/** Unsetting a mistyped field would otherwise seem to work, and leave the real one on. */
function checkField(path: string[]): void {
  const issues = repoEntrySchema.safeParse(withValue(undefined, path, {})).error?.issues ?? [];
  const unknown = issues.find(({ code }) => code === 'unrecognized_keys' || code === 'custom');
  if (unknown) throw new InputError(`${path.join('.')} ${unknown.message}`);
}
