import { outlineOf, sectionText, statusOf } from './outline.ts';

export const EDICTS_FOLDER = 'docs/edicts';
export const EDICT_STATUSES = ['proposed', 'accepted', 'done'];

export interface Edict {
  /** From the file's name. */
  number: number;
  /** From the repository's root. */
  path: string;
  title: string;
  /** One of EDICT_STATUSES, or else whatever was written, in lower case. Empty if there is none. */
  status: string;
  depends_on: number[];
  intent: string;
  constraints: string;
  acceptance_criteria: string;
  non_goals: string;
  text: string;
}

/** The number in `7`, `0007`, `#7`, `edict 7` or `0007-token-store.md`. */
export function edictNumber(given: unknown): number | undefined {
  if (typeof given !== 'string' && typeof given !== 'number') return undefined;
  const digits = /^(?:edict[\s:-]*)?#?(\d{1,6})(?:$|[-_ .]\D)/i.exec(String(given).trim())?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** `0007`. */
export function edictId(number: number): string {
  return String(number).padStart(4, '0');
}

export function fileStem(path: string): string {
  return path.replace(/^.*\//s, '').replace(/\.md$/i, '');
}

/** Whether a path from the repository's root names an edict. */
export function isEdictPath(path: string): boolean {
  return /^docs\/edicts\/\d{1,6}(?:[-_ ][^/]*)?\.md$/i.test(path);
}

/** It never fails: what is wrong with an edict is for `doctor` and the dispatch rule to say. */
export function parseEdict(text: string, path: string): Edict {
  const outline = outlineOf(text);
  const dependencies = (outline.fields.get('depends on')?.value ?? '').replace(/\([^()]*\)/g, '');
  return {
    number: parseInt(fileStem(path), 10),
    path,
    title: outline.title?.value.replace(/^edict\s*#?\d+\s*[:.–—-]?\s*/i, '') || fileStem(path),
    status: statusOf(outline),
    depends_on: [...new Set(dependencies.match(/\b\d{1,6}\b/g)?.map(Number))],
    intent: sectionText(outline, 'intent'),
    constraints: sectionText(outline, 'constraints'),
    acceptance_criteria: sectionText(outline, 'acceptance criteria'),
    non_goals: sectionText(outline, 'non goals'),
    text: outline.lines.join('\n'),
  };
}
