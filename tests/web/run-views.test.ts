import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { timelineOf } from '../../src/domain/timeline.ts';
import { readPage } from '../../src/steps/transcript-pages.ts';
import { graphOf } from '../../src/web/ui/runs/run-graph.ts';

const folder = mkdtempSync(join(tmpdir(), 'daedalus-pages-'));
afterAll(() => rmSync(folder, { recursive: true }));

const line = (value: object) => `${JSON.stringify(value)}\n`;
const said = (text: string) => line({ type: 'assistant', message: { content: [{ type: 'text', text }] } });

function fileWith(name: string, text: string) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

test('pages hold each entry once, forwards and backwards, and step over a line that is too long', async () => {
  const texts = Array.from({ length: 3000 }, (_, index) => `${index} ${'🙂'.repeat((index * 37) % 150)}`);
  const lines = texts.map(said).toSpliced(1500, 0, said('x'.repeat(700_000)));
  const file = fileWith('long.1.jsonl', lines.join(''));
  const forwards = [await readPage(file, { from: 0 })];
  while (forwards.at(-1).end < forwards[0].size)
    forwards.push(await readPage(file, { from: forwards.at(-1).end }));
  const backwards = [await readPage(file, {})];
  while (backwards[0].start > 0) backwards.unshift(await readPage(file, { before: backwards[0].start }));
  for (const pages of [forwards, backwards]) {
    const entries = pages.flatMap((page) => page.entries);
    expect(entries.filter(({ kind }) => kind === 'said').map(({ text }) => text)).toEqual(texts);
    expect(entries[1500].kind).toBe('gap');
    expect(new Set(entries.map(({ id }) => id)).size).toBe(entries.length);
  }
});

test('a line that is half written waits for its end', async () => {
  const second = said('second');
  const file = fileWith('live.1.jsonl', said('first') + second.slice(0, 20));
  const { entries, end } = await readPage(file, {});
  expect(entries).toMatchObject([{ text: 'first' }]);
  expect(await readPage(file, { from: end })).toMatchObject({ entries: [], end });
  appendFileSync(file, second.slice(20));
  expect((await readPage(file, { from: end })).entries).toMatchObject([{ text: 'second' }]);
  expect((await readPage(file, { from: 1e9 })).entries).toEqual([]);
});

test('the other runners’ transcripts, and plain logs, are read too', async () => {
  const own = [
    { type: 'activity', text: 'run_command ls' },
    { type: 'call', id: '1', content: JSON.stringify({ name: 'run_command', command: 'ls' }) },
    { type: 'outcome', id: '1', content: 'a.txt' },
    { type: 'turn_end', end: { kind: 'turn_limit', message: 'Too many turns.' } },
  ];
  expect((await readPage(fileWith('own.1.jsonl', own.map(line).join('')), {})).entries).toMatchObject([
    { kind: 'call', text: 'run_command ls', detail: 'command: ls' },
    { kind: 'output', text: 'a.txt' },
    { kind: 'end', text: 'Too many turns.' },
  ]);
  expect((await readPage(fileWith('gate.log', '\x1b[31mred\x1b[0m\nno newline'), {})).entries).toMatchObject([
    { text: 'red\nno newline' },
  ]);
});

test('the graph has the tasks by their dependencies, and steps that overlapped in one column', () => {
  const steps = [
    ['planner', 0, 1],
    ['baseline tests', 0, 3],
    ['implementer a', 2, 3],
    ['implementer c', 2, 4],
    ['implementer b', 4, 5],
    ['test gate', 6, 8],
    ['reviewer', 7],
  ];
  const events = steps.flatMap(([label, from, to]) => [
    { type: 'step_started', step: label, label, timestamp: `${from}` },
    ...(to
      ? [{ type: 'step_finished', step: label, ok: label !== 'test gate', text: '', timestamp: `${to}` }]
      : []),
  ]);
  const tasks = Object.entries({ a: [], b: ['a'], c: [] }).map(([id, depends_on]) => ({
    id,
    depends_on,
    state: 'done',
  }));
  const { nodes, edges } = graphOf({ tasks, ended_at: null }, timelineOf(events, null), String);
  expect(nodes.map(({ title, state }) => `${title} ${state}`).join()).toBe(
    'planner done,a done,b done,c done,test gate failed,reviewer running',
  );
  expect(edges.map(({ from, to }) => `${from}>${to}`.replaceAll('task ', '')).join()).toBe(
    'planner>a,a>b,planner>c,b>test gate,c>test gate,b>reviewer,c>reviewer',
  );
  expect(timelineOf(events, '9').at(-1)).toMatchObject({ state: 'stopped', ended_at: '9' });
});
