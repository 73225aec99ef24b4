import { open } from 'node:fs/promises';
import { stripVTControlCharacters } from 'node:util';
import type { Place, TranscriptEntry, TranscriptPage } from '../domain/run-details.ts';
import { clipMiddle } from '../domain/text.ts';
import { claudeRunner } from '../runners/claude.ts';
import { ownProtocol } from '../runners/own-protocol.ts';
import type { RunnerEvent } from '../runners/runner.ts';

const PAGE_BYTES = 256 * 1024;
const MAX_CHARACTERS = 20_000;
const LOG_LINES_IN_AN_ENTRY = 40;
const NEWLINE = 10;
const GAP = 'A very long line is left out here. The file itself has it.';

type Entry = Omit<TranscriptEntry, 'id'>;

/** The formats share no kind of line, so a transcript needs no word on who wrote it. */
const DECODERS = [claudeRunner, ownProtocol];

/** Tools' inputs and outputs travel as JSON, in which a file is one long line. */
function readable(content: string): string {
  const flatten = (value: unknown): string => {
    if (typeof value !== 'object' || value === null) return String(value);
    if (Array.isArray(value)) return value.map(flatten).join('\n');
    if ('text' in value) return flatten(value.text);
    const fields = Object.entries(value).filter(([name]) => name !== 'name');
    return fields.map(([name, each]) => `${name}: ${flatten(each)}`).join('\n');
  };
  try {
    return flatten(JSON.parse(content));
  } catch {
    return content;
  }
}

function agentEntries(lines: string[]): Entry[] {
  const events: RunnerEvent[] = lines.flatMap((line) => DECODERS.flatMap((runner) => runner.decode(line)));
  return events.flatMap((event, index): Entry[] => {
    const [last, next] = [events[index - 1], events[index + 1]];
    // A call comes behind the one line that sums it up.
    if (event.type === 'activity') return next?.type === 'call' ? [] : [{ kind: 'said', text: event.text }];
    if (event.type === 'call')
      return [
        {
          kind: 'call',
          text: last?.type === 'activity' ? last.text : 'Tool',
          detail: readable(event.content),
        },
      ];
    if (event.type === 'outcome') return [{ kind: 'output', text: readable(event.content) }];
    if (event.type !== 'turn_end') return [];
    const { end } = event;
    if (end.kind !== 'answer') return [{ kind: 'end', text: end.message }];
    return [{ kind: 'end', text: 'Finished', detail: JSON.stringify(end.structured, null, 2) }];
  });
}

function logEntries(lines: string[]): Entry[] {
  return Array.from({ length: Math.ceil(lines.length / LOG_LINES_IN_AN_ENTRY) }, (_, index) => ({
    kind: 'output',
    text: lines.slice(index * LOG_LINES_IN_AN_ENTRY, (index + 1) * LOG_LINES_IN_AN_ENTRY).join('\n'),
  }));
}

function tidy(text: string): string {
  return stripVTControlCharacters(clipMiddle(text, MAX_CHARACTERS));
}

/** Whole lines of a transcript or a log, so that a file of any size costs the same to open. */
export async function readPage(file: string, { from, before }: Place): Promise<TranscriptPage> {
  await using handle = await open(file);
  const { size } = await handle.stat();
  const last = Math.min(size, from === undefined ? (before ?? size) : from + PAGE_BYTES);
  const first = Math.min(size, from ?? Math.max(0, last - PAGE_BYTES));
  const { buffer } = await handle.read(Buffer.alloc(last - first), 0, last - first, first);
  const isTranscript = file.endsWith('.jsonl');
  const head = from === undefined && first > 0 ? buffer.indexOf(NEWLINE) + 1 : 0;
  // A transcript's last line may still be being written.
  const tail = !isTranscript && last === size ? buffer.length : buffer.lastIndexOf(NEWLINE) + 1;
  if (tail <= head && buffer.length === PAGE_BYTES)
    return { entries: [{ id: `${first}`, kind: 'gap', text: GAP }], start: first, end: last, size };
  const lines = tail > head ? buffer.toString('utf8', head, tail).replace(/\n$/, '').split('\n') : [];
  const entries = (isTranscript ? agentEntries : logEntries)(lines).map(({ kind, text, detail }, index) => ({
    id: `${first + head}-${index}`,
    kind,
    text: tidy(text),
    detail: detail && tidy(detail),
  }));
  return { entries, start: first + head, end: first + Math.max(head, tail), size };
}
