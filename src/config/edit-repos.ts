import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../domain/errors.ts';
import type { Config } from './config.ts';
import { entriesIn, parseEntry, type RawEntry, repoFiles } from './repos.ts';
import { rewriteTextFile } from './rewrite-file.ts';
import { likelyName } from './spelling.ts';
import { addKeys, deleteIn, nestUnder, renameKey, setIn, withValue, type YamlValue } from './yaml-edit.ts';
import { parseYamlFile, readYamlFile } from './yaml-file.ts';

/** Fields as they are typed. A dotted name, such as `limits.cpus`, reaches into a map. */
export type EntryFields = Record<string, string | string[] | undefined>;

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

/** The names in `repos.yaml`, also of entries with a fault, which an edit may mend. */
export function entryNames(config: Config): string[] {
  return registered(config).map(({ alias }) => alias.normalize());
}

/** A `path` must be absolute, or start with `~/`. Returns the file. */
export function addEntry(config: Config, name: string, fields: EntryFields): Promise<string> {
  return addEntries(config, new Map([[name, fields]]));
}

export async function addEntries(config: Config, entries: Map<string, EntryFields>): Promise<string> {
  const files = repoFiles(config);
  const file = files.findLast((candidate) => existsSync(candidate)) ?? files.at(-2) ?? files[0]!;
  await edit(config, file, [...entries.keys()], (text) => {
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
  const { file } = find(config, name);
  await edit(config, file, [name], (original) => {
    const { value } = find(config, name);
    let text = typeof value === 'string' ? nestUnder(original, name, 'url') : original;
    for (const [path, field] of given(set)) text = setIn(text, [name, ...path], field);
    for (const path of unset.map(pathOf)) {
      text = deleteIn(text, [name, ...path]);
      const entry = entriesIn(file, parseYamlFile(file, text)).find(
        ({ alias }) => alias.normalize() === name,
      );
      if (path.reduce((map, key) => (map as Record<string, unknown> | undefined)?.[key], entry?.value)) {
        throw new InputError(`${name} takes ${path.join('.')} from an anchor. Set it, or edit ${file}.`);
      }
    }
    return text;
  });
}

export function setFields(config: Config, name: string, set: EntryFields): Promise<void> {
  return changeEntry(config, name, { set });
}

export function unsetFields(config: Config, name: string, unset: readonly string[]): Promise<void> {
  return changeEntry(config, name, { unset });
}

export async function removeEntry(config: Config, name: string): Promise<void> {
  await edit(config, find(config, name).file, [], (text) => deleteIn(text, [find(config, name).alias]), name);
}

export async function renameEntry(config: Config, name: string, to: string): Promise<void> {
  const change = (text: string): string => {
    checkNewName(
      to,
      entryNames(config).filter((other) => other !== name),
    );
    return renameKey(text, find(config, name).alias, to);
  };
  await edit(config, find(config, name).file, [to], change, name);
}

/** Nothing is written unless the `changed` entries are valid, and all but the one that is `gone` remain. */
function edit(
  config: Config,
  file: string,
  changed: string[],
  change: (text: string) => string,
  gone?: string,
): Promise<void> {
  return rewriteTextFile(file, (text) => {
    const before = entriesIn(file, parseYamlFile(file, text)).map(({ alias }) => alias.normalize());
    const draft = change(text);
    try {
      const after = entriesIn(file, parseYamlFile(file, draft));
      for (const raw of after) if (changed.includes(raw.alias.normalize())) parseEntry(raw, config);
      const expected = new Set([...before.filter((name) => name !== gone), ...changed]);
      if (isDeepStrictEqual(new Set(after.map(({ alias }) => alias.normalize())), expected)) return draft;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // The line number is the draft's, which the user never sees.
      const problem = error.message.slice(file.length).replace(/^:\d+: /, '');
      throw new InputError(
        problem.startsWith('a * starts an alias')
          ? `Another entry uses an anchor that this would remove. Edit ${file} by hand.`
          : `${problem} Nothing was changed.`,
      );
    }
    throw new InputError(`${file} has a layout that cannot be edited safely. Edit it by hand.`);
  });
}

function registered(config: Config): RawEntry[] {
  return repoFiles(config).flatMap((file) => entriesIn(file, readYamlFile(file)));
}

function find(config: Config, name: string): RawEntry {
  const entry = registered(config).find(({ alias }) => alias.normalize() === name.normalize());
  if (!entry) throw unknownEntry(name, entryNames(config));
  return entry;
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
