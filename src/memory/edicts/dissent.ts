import { edictId, edictNumber, EDICTS_FOLDER, fileStem } from './edict.ts';
import { outlineOf, sectionText, statusOf, withStatus } from './outline.ts';

export const DISSENTS_FOLDER = `${EDICTS_FOLDER}/dissents`;
export const OUTCOMES = ['amended', 'overruled', 'withdrawn'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export interface Objection {
  objection: string;
  why: string;
  instead: string;
}

export interface Dissent extends Objection {
  /** The file's name without `.md`: `0007-daedalus`. */
  id: string;
  path: string;
  edict: number;
  agent: string;
  filed: string;
  /** Whatever does not say that it is resolved is open. */
  status: 'open' | 'resolved';
  resolution: { resolved: string; outcome: string; note: string } | null;
}

export function isDissentPath(path: string): boolean {
  return /^docs\/edicts\/dissents\/\d{1,6}(?:[-_ ][^/]*)?\.md$/i.test(path);
}

export function parseDissent(text: string, path: string): Dissent {
  const outline = outlineOf(text);
  const id = fileStem(path);
  const resolution = outline.sections.findLast(({ name }) => name === 'resolution');
  return {
    id,
    path,
    edict: edictNumber(/^\d+/.exec(id)?.[0])!,
    agent: outline.fields.get('agent')?.value || id.replace(/^\d+.?/, ''),
    filed: outline.fields.get('filed')?.value ?? '',
    status: statusOf(outline) === 'resolved' ? 'resolved' : 'open',
    objection: sectionText(outline, 'objection'),
    why: sectionText(outline, 'why'),
    instead: sectionText(outline, 'instead'),
    resolution: resolution
      ? {
          resolved: resolution.fields.get('resolved')?.value ?? '',
          outcome: resolution.fields.get('outcome')?.value.toLowerCase() ?? '',
          note: resolution.text.replace(/^(Resolved|Outcome):.*$/gim, '').trim(),
        }
      : null,
  };
}

/** Text that stays inside its section. Code that is closed again needs no escaping. */
function asProse(text: string): string {
  const prose = text.replace(/\r\n?/g, '\n').trim();
  const { title, sections } = outlineOf(`${prose}\n## end`);
  const isContained =
    !title && sections.length === 1 && sections[0]!.text === '' && !/^\s*##\s*end\s*$/im.test(prose);
  return isContained ? prose : prose.replace(/^([^\S\n]*)(#|```|~~~|<!--)/gm, '$1\\$2');
}

export function dissentText(edict: number, agent: string, day: string, said: Objection): string {
  return [
    `# Dissent from edict ${edictId(edict)}`,
    `Status: open\nEdict: ${edictId(edict)}\nAgent: ${agent}\nFiled: ${day}`,
    `## Objection\n${asProse(said.objection)}`,
    `## Why\n${asProse(said.why)}`,
    `## Instead\n${asProse(said.instead)}\n`,
  ].join('\n\n');
}

export function resolvedText(text: string, outcome: Outcome, note: string, day: string): string {
  const parts = [text.trimEnd(), `## Resolution\nResolved: ${day}\nOutcome: ${outcome}`, asProse(note)];
  return withStatus(`${parts.filter(Boolean).join('\n\n')}\n`, 'resolved');
}
