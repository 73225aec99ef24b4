import { updateTextFile } from './edit-file.ts';
import { localPathOf, type Project } from './project.ts';

/** What a person or an agent wrote in a file of notes: all but its title and its comments. */
export function notesIn(text: string | undefined): string {
  return (text ?? '')
    .replace(/<!--[^]*?-->/g, '')
    .replace(/^\s*# .*/, '')
    .trim();
}

/** Files are kept newest first or newest last, and the dates tell which. An entry with none goes with the one before. */
function newestFirst(entries: string[]): string[] {
  const dateOf = (entry: string): string =>
    /^.*?(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?)/.exec(entry)?.[1]?.replace('T', ' ') ?? '';
  const dates = entries.map(dateOf).filter(Boolean);
  let date = '';
  return (dates.length > 1 && dates[0]! > dates.at(-1)! ? entries.toReversed() : entries)
    .map((entry) => ({ entry: entry.trim(), date: (date = dateOf(entry) || date) }))
    .reverse()
    .sort((one, other) => other.date.localeCompare(one.date))
    .map(({ entry }) => entry);
}

/** The `##` entry with the latest date. */
export function latestNote(text: string | undefined): string {
  const notes = notesIn(text);
  return newestFirst(notes.split(/^(?=## )/m).filter((entry) => entry.startsWith('## ')))[0] ?? notes;
}

/** A file's `##` entries and the lessons that runs have added, or else its list items and paragraphs. */
export function notesNewestFirst(text: string | undefined): string[] {
  const notes = notesIn(text);
  const start = /^## /m.test(notes) ? /^(?=## |- .*\(run \w{8}\)$)/m : /^(?=[-*] |\d+\. |#+ )|\n\n(?=\S)/m;
  return newestFirst(notes.split(start).filter((entry) => entry.trim()));
}

/** Does nothing if the file has the entry already. */
export function ensureNote(project: Project, path: string, title: string, entry: string): Promise<void> {
  return updateTextFile(localPathOf(project, path), (text) =>
    text?.includes(entry) ? text : `${text?.trimEnd() || `# ${title}`}\n\n${entry}\n`,
  );
}
