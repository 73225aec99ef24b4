import { appendFileSync, existsSync, readFileSync, truncateSync } from 'node:fs';
import { type Entry, History } from '../history.ts';

/** Drops a last line that a crash cut short. Empty if the file is missing or damaged. */
function readEntries(file: string): Entry[] {
  if (!existsSync(file)) return [];
  const bytes = readFileSync(file);
  const end = bytes.lastIndexOf('\n') + 1;
  truncateSync(file, end);
  try {
    const lines = bytes.toString('utf8', 0, end).split('\n');
    return lines.slice(0, -1).map((line) => JSON.parse(line) as Entry);
  } catch {
    return [];
  }
}

/** A history that is in its file before anything acts on it, so that a resume repeats no call. */
export function openJournal(file: string): History {
  return new History(readEntries(file), (entry) => appendFileSync(file, `${JSON.stringify(entry)}\n`));
}
