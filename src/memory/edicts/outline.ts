export interface Field {
  value: string;
  /** Its index in `lines`. */
  line: number;
}

export interface Section {
  /** In lower case, and without punctuation: `non goals`. */
  name: string;
  text: string;
  fields: Map<string, Field>;
}

/** The shape that edicts and dissents share: a title, `Name: value` lines, and H2 sections. */
export interface Outline {
  lines: string[];
  title?: Field;
  /** Those above the first section. */
  fields: Map<string, Field>;
  sections: Section[];
}

const FENCE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^ {0,3}(#{1,2})(?!#)\s*(\S.*)$/;
// `Status: x`, also in bold or as a list item.
const FIELD = /^\s{0,3}(?:[-*+]\s)?[*_]{0,2}([a-z][a-z -]{0,20})[*_]{0,2}\s?:(?:\*\*|__)?(.*)$/i;

function nameOf(text: string): string {
  return (text.toLowerCase().match(/\p{L}+/gu) ?? []).join(' ');
}

/** Each line as a reader of the rendered page meets it: blank inside code and comments. */
function visibleLines(lines: string[]): string[] {
  let closes: RegExp | undefined;
  return lines.map((line) => {
    if (closes) {
      if (closes.test(line)) closes = undefined;
      return '';
    }
    const fence = FENCE.exec(line)?.[1];
    if (fence) closes = new RegExp(`^ {0,3}${fence}${fence[0]}*\\s*$`);
    else if (/^\s*<!--/.test(line) && !line.includes('-->')) closes = /-->/;
    return closes ? '' : line.replaceAll('\u00a0', ' ').trimEnd();
  });
}

/** By lines and not with the Markdown parser, which the brief has no time to load. */
export function outlineOf(text: string): Outline {
  const lines = text.replace(/^\ufeff/, '').split(/\r\n?|\n/);
  const outline: Outline = { lines, fields: new Map(), sections: [] };
  const starts: number[] = [];
  for (const [line, visible] of visibleLines(lines).entries()) {
    const [, marks, heading = ''] = HEADING.exec(visible) ?? [];
    const [, name, value = ''] = FIELD.exec(visible) ?? [];
    const { fields } = outline.sections.at(-1) ?? outline;
    if (marks === '#') outline.title ??= { value: heading, line };
    else if (marks) {
      starts.push(line);
      outline.sections.push({ name: nameOf(heading), text: '', fields: new Map() });
    } else if (name && !fields.has(nameOf(name))) fields.set(nameOf(name), { value: value.trim(), line });
  }
  for (const [index, section] of outline.sections.entries()) {
    const own = lines.slice(starts[index]! + 1, starts[index + 1]);
    section.text = own
      .map((line) => line.trimEnd())
      .join('\n')
      .replace(/^\n+/, '')
      .trimEnd();
  }
  return outline;
}

export function sectionText({ sections }: Outline, name: string): string {
  return sections
    .filter((section) => section.name === name)
    .map(({ text }) => text)
    .join('\n\n');
}

/** `**Accepted** (2026-01-02)` is accepted. `accepted | done` and `accepted if …` stay as they are, and so count as neither. */
export function statusOf({ fields }: Outline): string {
  const written = (fields.get('status')?.value ?? '').replace(/[*_`"']/g, '').toLowerCase();
  return /^(\p{L}+)\.?\s*(?:$|\(|<!--|(?:[,–—-]\s*|on )?\d{4}-)/u.exec(written)?.[1] ?? written;
}

/** The text with its `Status:` line set, or added. Its line ends are kept. */
export function withStatus(text: string, status: string): string {
  const { lines, fields, title } = outlineOf(text);
  const present = fields.get('status');
  lines.splice(present?.line ?? (title ? title.line + 1 : 0), present ? 1 : 0, `Status: ${status}`);
  return lines.join(text.includes('\r\n') ? '\r\n' : '\n');
}
