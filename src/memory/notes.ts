import { updateTextFile } from './edit-file.ts';
import { localPathOf, type Project } from './project.ts';

/** What a person or an agent wrote in a file of notes: all but its title and its comments. */
export function notesIn(text: string | undefined): string {
  return (text ?? '')
    .replace(/<!--[^]*?-->/g, '')
    .replace(/^\s*# .*/, '')
    .trim();
}

/** The `##` entry with the latest date. Files are kept newest first or newest last, and the dates tell which. */
export function latestNote(text: string | undefined): string {
  const notes = notesIn(text);
  const entries = notes.split(/^(?=## )/m).filter((entry) => entry.startsWith('## '));
  const dateOf = (entry: string): string =>
    /^.*?(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?)/.exec(entry)?.[1]?.replace('T', ' ') ?? '';
  const dates = entries.map(dateOf).filter(Boolean);
  if (dates.length > 1 && dates[0]! > dates.at(-1)!) entries.reverse();
  if (entries.length === 0) return notes;
  return entries.reduce((latest, entry) => (dateOf(entry) >= dateOf(latest) ? entry : latest)).trim();
}

/** Does nothing if the file has the entry already. */
export function ensureNote(project: Project, path: string, title: string, entry: string): Promise<void> {
  return updateTextFile(localPathOf(project, path), (text) =>
    text?.includes(entry) ? text : `${text?.trimEnd() || `# ${title}`}\n\n${entry}\n`,
  );
}
