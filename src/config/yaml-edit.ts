import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  type Node,
  type Pair,
  stringify,
  type YAMLMap,
} from 'yaml';
import { parseYaml } from './yaml-file.ts';

// The library's own writer would lay the whole file out anew, so these edits splice its text.

export type YamlValue = string | string[] | { [key: string]: YamlValue };
type Fields = Record<string, YamlValue>;

const NEEDS_QUOTES = /^(~|null|)$|^[“„‘]|[\p{Cc}\u00a0]/iu;

/** Sets the value at `path`, and makes the maps that lead to it. */
export function setIn(text: string, path: readonly string[], value: YamlValue): string {
  const document = parseYaml(text);
  let map = document.contents as YAMLMap;
  for (const [depth, key] of path.entries()) {
    const rest = path.slice(depth + 1);
    const pair = pairOf(map, key);
    if (!pair) {
      // A map that `<<` brought in would be hidden by the new one, so its fields are copied.
      const inherited = (map.toJS(document) as Fields)[key];
      return append(text, document, map, { [key]: withValue(inherited, rest, value) });
    }
    if (rest.length > 0 && isAlias(pair.value) && isMap(pair.value.resolve(document))) {
      return setIn(nest(text, document, map, pair, '<<'), path, value);
    }
    if (rest.length === 0 || !isMap(pair.value)) {
      return replace(text, document, map, pair, withValue(undefined, rest, value));
    }
    map = pair.value;
  }
  return text;
}

/** Adds top-level keys, after the others. */
export function addKeys(text: string, fields: Fields): string {
  const document = parseYaml(text);
  const root = document.contents;
  if (isMap(root)) return append(text, document, root, fields);
  const comments = root ? splice(text, root.range![0], root.range![1], '') : text;
  const lead = comments.trim() === '' ? '' : `${comments.trimEnd()}\n\n`;
  return `${lead}${block(fields, '', '  ').slice(1)}\n`;
}

/** Removes the key at `path`, with any map that this empties. Comments above it stay. */
export function deleteIn(text: string, path: readonly string[]): string {
  const map = mapAt(parseYaml(text), path.slice(0, -1));
  const pair = map && pairOf(map, path.at(-1)!);
  if (!map || !pair) return text;
  if (map.items.length === 1 && path.length > 2) return deleteIn(text, path.slice(0, -1));
  return cut(text, map, pair);
}

/** Removes top-level keys. From the last to the first, so that one parse serves for all. */
export function deleteKeys(text: string, keys: readonly string[]): string {
  const root = mapAt(parseYaml(text), [])!;
  const pairs = new Set(keys.map((key) => pairOf(root, key)));
  return root.items
    .filter((pair) => pairs.has(pair))
    .reduceRight((rest, pair) => cut(rest, root, pair), text);
}

function cut(text: string, map: YAMLMap, pair: Pair): string {
  const [start, end] = [startOf(pair), endOf(text, pair)];
  if (map.flow) {
    const comma = /^\s*, */.exec(text.slice(end))?.[0];
    return comma
      ? splice(text, start, end + comma.length, '')
      : text.slice(0, start).replace(/, *$/, '') + text.slice(end);
  }

  const indented = new RegExp(`^(\\n${indentOf(text, pair)}[ \\t]+#.*)*\\n?`);
  const tail = text.slice(lineEnd(text, end)).replace(indented, '');
  const head = text.slice(0, lineStart(text, start));
  if (!/(^|\n\n)$/.test(head)) return head + tail;
  return tail === '' ? head.replace(/\n$/, '') : head + tail.replace(/^\n/, '');
}

export function renameKey(text: string, key: string, to: string): string {
  const [start, end] = (pairOf(mapAt(parseYaml(text), [])!, key)!.key as Node).range!;
  return splice(text, start, end, to);
}

/** Turns `key: value` into a map that holds the value under `field`. */
export function nestUnder(text: string, key: string, field: string): string {
  const document = parseYaml(text);
  const root = mapAt(document, [])!;
  return nest(text, document, root, pairOf(root, key)!, field);
}

function nest(text: string, document: Document, map: YAMLMap, pair: Pair, field: string): string {
  const [colon, start, end] = [afterColon(text, pair), (pair.value as Node).range![0], endOf(text, pair)];
  if (map.flow) return splice(text, colon, end, ` { ${field}: ${text.slice(colon, end).trim()} }`);
  if (text.slice(colon, start).includes('\n')) return splice(text, start, start, `${field}: `);
  return splice(text, colon, colon, `\n${indentOf(text, pair)}${stepOf(text, document)}${field}:`);
}

function append(text: string, document: Document, map: YAMLMap, fields: Fields): string {
  const last = map.items.at(-1);
  if (map.flow || !last) {
    const at = last ? endOf(text, last) : map.range![0] + 1;
    return splice(text, at, at, `${last ? ', ' : ''}${flow(fields).slice(2, -2)}`);
  }
  const indent = indentOf(text, last);
  const isRoot = map === document.contents;
  const end = lineEnd(text, endOf(text, last));
  const comments = new RegExp(`^(\\n${indent}[ \\t]${isRoot ? '+' : '*'}#.*)*`).exec(text.slice(end))![0];
  const isSpaced =
    isRoot && (map.items.length === 1 || /\n\n( *#.*\n)* *$/.test(text.slice(0, startOf(last))));
  const step = stepOf(text, document);
  const added = Object.entries(fields).map(
    ([key, value]) => `${isSpaced ? '\n' : ''}${block({ [key]: value }, indent, step)}`,
  );
  return splice(text, end + comments.length, end + comments.length, added.join(''));
}

function replace(text: string, document: Document, map: YAMLMap, pair: Pair, value: YamlValue): string {
  const [colon, end] = [afterColon(text, pair), endOf(text, pair)];
  const old = pair.value as Node | null;
  const isBlockText = isScalar(old) && old.type?.startsWith('BLOCK');
  const isInline = map.flow || (isCollection(old) ? old.flow : typeof value === 'string' && !isBlockText);
  const written = (): string => (typeof value === 'string' && !map.flow ? scalar(value) : flow(value));
  if (isInline) {
    return end === colon
      ? splice(text, colon, colon, ` ${written()}`)
      : splice(text, old!.range![0], end, written());
  }
  const keyLineEnd = lineEnd(text, colon);
  const anchor = old?.anchor ? ` &${old.anchor}` : '';
  const comment =
    end <= keyLineEnd
      ? text.slice(end, keyLineEnd)
      : (/\s+#.*/.exec(text.slice(colon, keyLineEnd))?.[0] ?? '');
  const step = stepOf(text, document);
  const lines =
    typeof value === 'string'
      ? ` ${written()}${comment}`
      : comment + block(value, indentOf(text, pair) + step, step);
  return splice(text, colon, lineEnd(text, end), anchor + lines);
}

export function withValue(
  old: YamlValue | undefined,
  [key, ...rest]: readonly string[],
  value: YamlValue,
): YamlValue {
  if (key === undefined) return value;
  const fields = typeof old === 'object' && !Array.isArray(old) ? old : {};
  return { ...fields, [key]: withValue(fields[key], rest, value) };
}

function scalar(value: string): string {
  if (NEEDS_QUOTES.test(value)) return quoted(value);
  return stringify(value, { schema: 'failsafe', lineWidth: 0, blockQuote: false, singleQuote: true }).trim();
}

/** The reader takes a bare no-break space for a space. */
function quoted(value: string): string {
  return JSON.stringify(value).replaceAll('\u00a0', '\\u00a0');
}

/** Each line starts with its line break. */
function block(value: string[] | Fields, indent: string, step: string): string {
  if (Array.isArray(value)) return value.map((item) => `\n${indent}- ${scalar(item)}`).join('');
  const lines = Object.entries(value).map(([key, item = '']) => {
    const written = typeof item === 'string' ? ` ${scalar(item)}` : block(item, indent + step, step);
    return `\n${indent}${key}:${written}`;
  });
  return lines.join('');
}

function flow(value: YamlValue): string {
  if (typeof value === 'string') return /[,[\]{}]/.test(value) ? quoted(value) : scalar(value);
  if (Array.isArray(value)) return `[${value.map(flow).join(', ')}]`;
  const pairs = Object.entries(value).map(([key, item = '']) => `${key}: ${flow(item)}`);
  return `{ ${pairs.join(', ')} }`;
}

function mapAt(document: Document, path: readonly string[]): YAMLMap | undefined {
  let node: unknown = document.contents;
  for (const key of path) node = isMap(node) ? pairOf(node, key)?.value : undefined;
  return isMap(node) ? node : undefined;
}

function pairOf(map: YAMLMap, name: string): Pair | undefined {
  return map.items.find(({ key }) => isScalar(key) && key.source?.normalize() === name.normalize());
}

/** The file's own depth of indentation. */
function stepOf(text: string, document: Document): string {
  const outer = mapAt(document, [])?.items.find(({ value }) => isMap(value) && !value.flow);
  if (!outer) return '  ';
  return indentOf(text, (outer.value as YAMLMap).items[0]!).slice(indentOf(text, outer).length);
}

function indentOf(text: string, pair: Pair): string {
  return ' '.repeat(startOf(pair) - lineStart(text, startOf(pair)));
}

function startOf(pair: Pair): number {
  return (pair.key as Node).range![0];
}

function afterColon(text: string, pair: Pair): number {
  return text.indexOf(':', (pair.key as Node).range![1]) + 1;
}

/** Where its last value ends. A block's own range also covers the comments that follow it. */
function endOf(text: string, item: unknown): number {
  if (isPair(item)) {
    const isEmpty = !isNode(item.value) || item.value.range![0] === item.value.range![1];
    return isEmpty ? afterColon(text, item) : endOf(text, item.value);
  }
  if (isCollection(item) && !item.flow) return endOf(text, item.items.at(-1));
  return text.slice(0, (item as Node).range![1]).trimEnd().length;
}

function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

function lineEnd(text: string, offset: number): number {
  const end = text.indexOf('\n', offset);
  return end < 0 ? text.length : end;
}

function splice(text: string, start: number, end: number, insert: string): string {
  return text.slice(0, start) + insert + text.slice(end);
}
