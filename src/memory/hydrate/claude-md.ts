import { diffArrays } from 'diff';
import { InputError } from '../../domain/errors.ts';
import { PATHS } from '../project.ts';
import { sealOf, startsWithSeal, substance, unseal } from './seal.ts';

const BEGIN = '<!-- DAEDALUS_BEGIN -->';
const END = '<!-- DAEDALUS_END -->';
const SLOT = /<!--\s*DAEDALUS_LOCAL\s+([^\s>]+?)\s*-->([^]*?)<!--\s*\/DAEDALUS_LOCAL(?:\s+[^\s>]+?)?\s*-->/g;

export interface Section {
  /** The template, filled in. */
  text: string;
  /** The same with every conditional part. */
  everyBranch: string;
}

export interface Merged {
  text: string;
  /** The old section may hold a person's words that could not be told from the template's. */
  needsBackup: boolean;
  /** How many lines, typed into the section outside a slot, went to the `end` slot. */
  moved: number;
}

function markers(text: string, name: string): RegExpExecArray[] {
  return [...text.matchAll(new RegExp(`^[ \\t]*<!--\\s*${name}\\b[^>\\n]*-->[ \\t]*$`, 'gim'))];
}

/** A file may also show the markers, in a code fence. Those that Daedalus wrote are known by their seal. */
function bounds(text: string): [begins: RegExpExecArray[], ends: RegExpExecArray[]] {
  const [begins, ends] = [markers(text, 'DAEDALUS_BEGIN'), markers(text, 'DAEDALUS_END')];
  const sealed = begins.filter(({ 0: marker, index }) => startsWithSeal(text.slice(index + marker.length)));
  if (sealed[0]) return [sealed, ends.filter(({ index }) => index > sealed[0]!.index).slice(0, 1)];
  const fences = [...text.matchAll(/^(`{3,}|~{3,}).*\n[^]*?^\1[ \t]*$/gm)];
  const counts = ({ index }: RegExpExecArray): boolean =>
    !fences.some((fence) => fence.index < index && index < fence.index + fence[0].length);
  return [begins.filter(counts), ends.filter(counts)];
}

function split(text: string): { before: string; section?: string; after: string } {
  const [begins, ends] = bounds(text);
  const [begin, end] = [begins[0], ends[0]];
  if (!begin && !end)
    return { before: text.trim() && `${text}${text.endsWith('\n') ? '' : '\n'}\n`, after: '\n' };
  if (!begin || !end || begins.length + ends.length > 2 || end.index < begin.index) {
    throw new InputError(
      `${PATHS.claudeMd} must have one ${BEGIN} and, after it, one ${END}. Put them right, and run this again.`,
    );
  }
  return {
    before: text.slice(0, begin.index),
    section: text.slice(begin.index + begin[0].length, end.index),
    after: text.slice(end.index + end[0].length),
  };
}

function slotsOf(section: string): Map<string, string> {
  const slots = new Map<string, string>();
  const all = [...section.matchAll(SLOT)];
  if (all.length !== (section.match(/<!--\s*DAEDALUS_LOCAL\b/g)?.length ?? 0)) {
    throw new InputError(
      `A DAEDALUS_LOCAL slot in ${PATHS.claudeMd} has no name, or no <!-- /DAEDALUS_LOCAL -->. Add it, and run this again.`,
    );
  }
  for (const [, name, text] of all) add(slots, name!.toLowerCase(), text!);
  return slots;
}

function add(slots: Map<string, string>, name: string, text: string): void {
  const parts = [slots.get(name), text.replace(/^\s*\n/, '').trimEnd()];
  slots.set(name, parts.filter(Boolean).join('\n\n'));
}

function slot(name: string, text = ''): string {
  return `<!-- DAEDALUS_LOCAL ${name} -->\n${text && `${text}\n`}<!-- /DAEDALUS_LOCAL -->`;
}

function addedLines(template: string, text: string): string[] {
  const linesOf = (whole: string): string[] => whole.split('\n').filter((line) => line.trim());
  const comparator = (one: string, other: string): boolean => substance(one) === substance(other);
  return diffArrays(linesOf(template), linesOf(text), { comparator }).flatMap(({ added, value }) =>
    added ? value : [],
  );
}

/** CLAUDE.md with its managed section written anew. The text around it and in its slots stays. */
export function mergeSection(current: string | undefined, section: Section): Merged {
  const { before, section: old = '', after } = split(current ?? '');
  const slots = slotsOf(old);
  const { text: managed, seal } = unseal(old.replace(SLOT, ''));
  const edited = managed.trim() !== '' && seal !== sealOf(managed);
  // With no seal, the lines may as well be those of another template.
  const moved = edited && seal ? addedLines(section.everyBranch.replace(SLOT, ''), managed) : [];

  const offered = slotsOf(section.text);
  const template = offered.has('end') ? section.text : `${section.text.trimEnd()}\n\n${slot('end')}`;
  for (const [name, text] of [...slots]) if (name !== 'end' && !offered.has(name)) add(slots, 'end', text);
  add(slots, 'end', moved.join('\n'));
  const body = template.trim().replace(SLOT, (_, written: string) => {
    const name = written.toLowerCase();
    const filled = slot(name, slots.get(name));
    slots.delete(name);
    return filled;
  });
  const fresh = `\n${sealOf(body.replace(SLOT, ''))}\n\n${body}\n\n`;
  const text = substance(fresh) === substance(old) ? current! : `${before}${BEGIN}${fresh}${END}${after}`;
  return { text, needsBackup: edited, moved: moved.length };
}
