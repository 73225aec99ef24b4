/** A file of tasks or questions, as sections of entries. What is neither stays where it is, as text. */
export interface Section {
  /** The whole line. Empty for what stands before the first heading. */
  heading: string;
  /** The same for two spellings of one heading. */
  name: string;
  intro: string;
  entries: string[];
}

export type Outline = Section[];

export interface Grammar {
  /** The headings that mean something, in their usual order. */
  sections: Record<string, RegExp>;
  /** Down to this level, any other heading starts a section too. Below it, it starts an entry. */
  sectionLevel: number;
  /** Starts the part of an entry that must stay last. */
  end?: RegExp;
}

export interface Placed {
  section: string;
  text: string;
}

const HEADING = /^(#{1,6})\s/;
const ITEM = /^([-*+]|\d{1,9}[.)])\s+\S/;
const MARKS = /^(#{1,6}|[-*+]|\d{1,9}[.)])\s+(\[[ xX]\]\s*)?/;

export function wordsOf(text: string): string {
  return (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(' ');
}

export function titleOf(entry: string): string {
  return entry.split('\n', 1)[0]!.replace(MARKS, '').trim();
}

/** An entry is known by the words of its first line. */
export function keyOf(entry: string): string {
  return wordsOf(titleOf(entry)).replace(/^you /, '');
}

/** Says of each line in turn whether it is inside a code block or a comment. */
function quoteReader(): (line: string) => boolean {
  let closer: string | undefined;
  return (line) => {
    const wasQuoted = closer !== undefined;
    if (closer) closer = line.includes(closer) ? undefined : closer;
    else
      closer =
        /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1] ?? (/^\s*<!--(?!.*-->)/.test(line) ? '-->' : undefined);
    return wasQuoted;
  };
}

export function parseOutline(text: string, { sections, sectionLevel }: Grammar): Outline {
  const outline: Outline = [{ heading: '', name: '', intro: '', entries: [] }];
  const isQuoted = quoteReader();
  for (const line of text.split('\n')) {
    const section = outline.at(-1)!;
    const { entries } = section;
    const structure = isQuoted(line) ? '' : line;
    const level = HEADING.exec(structure)?.[1]!.length ?? 0;
    const words = level > 0 ? wordsOf(line.replace(/\(.*\)/, '')) : '';
    const known = Object.keys(sections).find((name) => sections[name]!.test(words));
    if (level > 0 && (known || level <= sectionLevel))
      outline.push({ heading: line, name: known ?? `# ${words}`, intro: '', entries: [] });
    else if (level > 0 || (ITEM.test(structure) && !entries.at(-1)?.startsWith('#'))) entries.push(line);
    else if (entries.length > 0) entries[entries.length - 1] += `\n${line}`;
    else section.intro += `${line}\n`;
  }
  return outline.map(({ intro, entries, ...section }) => ({
    ...section,
    intro: intro.replace(/^\n+/, '').trimEnd(),
    entries: entries.map((entry) => entry.trimEnd()),
  }));
}

export function renderOutline(outline: Outline): string {
  const blocks = outline.flatMap(({ heading, intro, entries }) => {
    // A list item below a heading would be read as part of that entry.
    const items = entries.filter((entry) => !entry.startsWith('#'));
    return [heading, intro, items.join('\n'), ...entries.filter((entry) => entry.startsWith('#'))];
  });
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

/** Returns the text as it was if `edit` changes nothing, so that a person's layout stays. */
export function editOutline(text: string, grammar: Grammar, edit: (outline: Outline) => void): string {
  const outline = parseOutline(text, grammar);
  const before = renderOutline(outline);
  edit(outline);
  const after = renderOutline(outline);
  return after === before ? text : after;
}

/** It is added if it is missing. */
export function sectionOf(outline: Outline, name: string): Section {
  if (!outline.some((section) => section.name === name))
    outline.push({ heading: `## ${name.replace(/^# /, '')}`, name, intro: '', entries: [] });
  return outline.find((section) => section.name === name)!;
}

/** Every entry by its key. Entries that share one are numbered from the end, where the settled ones stand. */
export function placesIn(outline: Outline): Map<string, Placed> {
  const counts = new Map<string, number>();
  const all = outline.flatMap(({ name, entries }) => entries.map((text) => ({ section: name, text })));
  const keyed = all.reverse().map((placed): [string, Placed] => {
    const key = keyOf(placed.text);
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return [`${key}#${counts.get(key)}`, placed];
  });
  return new Map(keyed.reverse());
}

/** Replaces an entry where it stands, moves it, adds it or removes it. */
export function put(outline: Outline, from: Placed | undefined, to: Placed | undefined): void {
  const holder =
    from && outline.find(({ name, entries }) => name === from.section && entries.includes(from.text));
  const index = holder?.entries.indexOf(from!.text) ?? -1;
  if (holder && to?.section === from.section) return void (holder.entries[index] = to.text);
  holder?.entries.splice(index, 1);
  if (to) sectionOf(outline, to.section).entries.push(to.text);
}

/** The lines of `after` that `before` lacks, with the blank lines between them. */
export function addedLines(before: string, after: string): string {
  if (after.startsWith(before)) return after.slice(before.length).replace(/^\n+/, '').trimEnd();
  const known = new Map<string, number>();
  for (const line of before.split('\n')) known.set(line.trimEnd(), (known.get(line.trimEnd()) ?? 0) + 1);
  const isNew = (line: string): boolean => {
    const left = known.get(line.trimEnd()) ?? 0;
    known.set(line.trimEnd(), left - 1);
    return line.trim() === '' || left <= 0;
  };
  return after
    .split('\n')
    .filter(isNew)
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/^\n+/, '')
    .trimEnd();
}

/** `entry` with what `other` has beyond it and `base`. That goes last, or before the first match of `end`. */
export function joinEntries(entry: string, other: string, base = '', end?: RegExp): string {
  const added = addedLines(`${entry}\n${base}`, other.split('\n').slice(1).join('\n'));
  const at = end?.exec(entry)?.index ?? entry.length;
  return added
    ? [entry.slice(0, at).trimEnd(), added, entry.slice(at)].filter(Boolean).join(end ? '\n\n' : '\n')
    : entry;
}

/** A three-way merge, entry by entry, which cannot conflict. What a person wrote stays, and stays where they put it. */
export function mergeOutlines(grammar: Grammar, base: string, ours: string, theirs: string): string {
  const [old, own] = [parseOutline(base, grammar), parseOutline(ours, grammar)];
  return editOutline(theirs, grammar, (merged) => {
    const [before, mine, persons] = [placesIn(old), placesIn(own), placesIn(merged)];
    for (const { name, heading, intro } of own) {
      const was = old.find((section) => section.name === name);
      if (!was && !merged.some((section) => section.name === name))
        merged.push({ name, heading, intro, entries: [] });
      const added = addedLines(was?.intro ?? '', intro);
      const section = added ? sectionOf(merged, name) : undefined;
      if (section && !section.intro.includes(added)) section.intro = `${section.intro}\n\n${added}`.trim();
    }
    for (const key of new Set([...mine.keys(), ...before.keys()])) {
      const [was, our, their] = [before.get(key), mine.get(key), persons.get(key)];
      const isAsItWas = (placed?: Placed): boolean =>
        placed?.text === was?.text && placed?.section === was?.section;
      if (isAsItWas(their)) put(merged, their, our);
      else if (!our || our.text === was?.text) continue;
      else
        put(
          merged,
          their,
          their ? { ...their, text: joinEntries(their.text, our.text, was?.text, grammar.end) } : our,
        );
    }
  });
}
