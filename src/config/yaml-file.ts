import {
  type Document,
  type ErrorCode,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from 'yaml';
import type { z } from 'zod';
import { InputError } from '../domain/errors.ts';
import { readTextFile } from './text-file.ts';

type Path = readonly PropertyKey[];

export interface YamlFile {
  /** Every scalar is text as it was typed, so that `1.10` and `no` keep their spelling. */
  data: unknown;
  /** Checks the value that stands at `path`. */
  parse<T>(schema: z.ZodType<T>, value: unknown, path: Path): T;
  error(path: Path, problem: string): InputError;
}

// The parser's own messages may quote the file, and with it a credential.
const QUOTE_IT = 'Put a value in quotes if it holds ": " or starts with one of * ! & @ % ` [ {.';
const SYNTAX_PROBLEMS: Partial<Record<ErrorCode, string>> = {
  DUPLICATE_KEY: 'this key appears twice. Remove one of the two.',
  TAB_AS_INDENT: 'YAML allows no tab as indentation. Use spaces.',
  MULTIPLE_DOCS: 'a second document starts here. Remove the --- line.',
};
export const UNKNOWN_ALIAS = 'a * starts an alias.';
const NULL = /^(~|null|)$/i;
const SWITCH = /^(true|false|yes|no|on|off|none)$/i;

/** Undefined if there is no such file. With a `section`, values under other top-level keys go unchecked. */
export function readYamlFile(file: string, section?: string): YamlFile | undefined {
  const text = readTextFile(file);
  return text === undefined ? undefined : parseYamlFile(file, text, section);
}

export function parseYaml(text: string, lineCounter?: LineCounter): Document {
  // Text that is pasted from a web page often has no-break spaces, in its indentation and its commands.
  const source = text.replaceAll('\u00a0', ' ');
  return parseDocument(source, { schema: 'failsafe', merge: true, lineCounter, prettyErrors: false });
}

export function parseYamlFile(file: string, text: string, section?: string): YamlFile {
  const lineCounter = new LineCounter();
  const errorAt = (offset: number | undefined, problem: string): InputError =>
    new InputError(`${file}:${lineCounter.linePos(offset ?? 0).line}: ${problem}`);

  const document = parseYaml(text, lineCounter);
  const fault = document.errors[0] ?? document.warnings[0];
  if (fault) {
    const general = `this is not valid YAML. Check the indentation, colons and quotes. ${QUOTE_IT}`;
    throw errorAt(fault.pos[0], SYNTAX_PROBLEMS[fault.code] ?? general);
  }
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) throw errorAt(alias.range?.[0], `${UNKNOWN_ALIAS} ${QUOTE_IT}`);
    },
    Scalar(position, scalar) {
      if (position === 'key' || scalar.type !== 'PLAIN') return;
      if (/^[“„‘]/.test(String(scalar.value))) {
        throw errorAt(scalar.range?.[0], `the value is in curly quotes. Use ' or ".`);
      }
      if (NULL.test(String(scalar.value))) scalar.value = undefined;
    },
    Pair(_, { key, value }, ancestors) {
      const isOtherSection = section !== undefined && ancestors.length === 2 && String(key) !== section;
      if (isOtherSection && !(isNode(value) && value.anchor)) return visit.SKIP;
      // `test: true` would run the program `true`, and pass every gate.
      const isCommand = isScalar(key) && (key.value === 'test' || key.value === 'setup');
      if (isCommand && isScalar(value) && value.type === 'PLAIN' && SWITCH.test(String(value.value))) {
        const advice =
          'Leave it out to have it detected, write setup: "" for no setup, or quote the command.';
        throw errorAt(
          value.range?.[0],
          `${String(key.value)} takes a shell command, not a switch. ${advice}`,
        );
      }
    },
  });

  let data: unknown;
  try {
    data = document.toJS();
  } catch {
    throw errorAt(0, 'its aliases cannot be expanded. Merge only maps with <<, and use fewer aliases.');
  }
  const error = (path: Path, problem: string): InputError =>
    errorAt(offsetOf(document, path), `${path.filter(isShowable).join('.') || 'the file'} ${problem}`);
  return {
    data,
    error,
    parse(schema, value, path) {
      const result = schema.safeParse(value);
      if (result.success) return result.data;
      const { issues } = result.error;
      const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
      const key = issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
      throw error([...path, ...(issue?.path ?? []), ...key], issue?.message ?? 'is not valid.');
    },
  };
}

/** A slip can turn a URL, with its credential, into a key. */
function isShowable(key: PropertyKey): boolean {
  return typeof key === 'string' && /^[^:@]{1,39}$/.test(key);
}

/** Where the key at `path` stands, or its nearest parent that is written out. */
function offsetOf(document: Document, path: Path): number | undefined {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const key = path.at(-1);
  let node: unknown;
  if (isMap(parent)) node = parent.items.find((pair) => isScalar(pair.key) && pair.key.value === key)?.key;
  if (isSeq(parent)) node = parent.items[Number(key)];
  return isNode(node) ? node.range?.[0] : offsetOf(document, path.slice(0, -1));
}
