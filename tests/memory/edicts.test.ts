import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { fileDissent, getEdict, listDissents, listEdicts, resolveDissent } from '../../src/client/edicts.ts';
import { bookOf, obstacleTo } from '../../src/memory/edicts/book.ts';
import { dissentText, parseDissent, resolvedText } from '../../src/memory/edicts/dissent.ts';
import { parseEdict } from '../../src/memory/edicts/edict.ts';
import { edictsReadme } from '../../src/memory/edicts/readme.ts';
import { today } from '../../src/memory/fields.ts';
import { Owners } from '../support/owners.ts';

const owners = new Owners();
afterAll(() => owners.remove());

const PATH = 'docs/edicts/0007-tokens.md';
const EDICT = `# Edict 0007: Tokens
Status: accepted

## Intent
Replace sessions.

\`\`\`
## Constraints
Status: done
\`\`\`

## Acceptance criteria
- Tokens expire.

## Non-goals
- Refresh.
`;
const SAID = { objection: 'No expiry time', why: 'It cannot be tested', instead: 'Say 15 minutes' };

function obstacle(text: string, dissent?: string) {
  const book = bookOf([
    { path: PATH, text },
    ...(dissent === undefined ? [] : [{ path: 'docs/edicts/dissents/0007-judge.md', text: dissent }]),
  ]);
  return obstacleTo(book, book.edicts[0]!)?.kind;
}

test.each([
  ['as it is', EDICT],
  ['with a BOM, CRLF and trailing spaces', `\ufeff${EDICT.replaceAll('\n', '  \r\n')}`],
  [
    'in bold and odd case',
    EDICT.replace('Status: accepted', '**status:** Accepted (2027-01-02)').replace(
      '## Acceptance criteria',
      '##  ACCEPTANCE Criteria:',
    ),
  ],
  ['with front matter', `---\nstatus: "accepted"\n---\n${EDICT.replace('Status: accepted\n', '')}`],
])('an edict is read %s', (_, text) => {
  expect(
    parseEdict(text.replace('## Intent', 'Depends on: 0003 (since 2026), 5\n## Intent'), PATH),
  ).toMatchObject({
    number: 7,
    title: 'Tokens',
    status: 'accepted',
    depends_on: [3, 5],
    intent: 'Replace sessions.\n\n```\n## Constraints\nStatus: done\n```',
    constraints: '',
    acceptance_criteria: '- Tokens expire.',
    non_goals: '- Refresh.',
  });
});

test('only a complete, accepted edict without an open dissent may be built', () => {
  expect(obstacle(EDICT)).toBeUndefined();
  for (const status of [
    'proposed',
    'done',
    'not accepted',
    'accepted | done',
    'accepted if it is cheap',
    '~~accepted~~',
    '',
  ]) {
    expect(obstacle(EDICT.replace('accepted', status))).toBe('status');
  }
  expect(obstacle(EDICT.replace('Status: accepted', '<!--\nStatus: accepted\n-->\nStatus: proposed'))).toBe(
    'status',
  );
  expect(obstacle(EDICT.replace('- Tokens expire.', ''))).toBe('incomplete');
  for (const text of ['Status: open', '', 'Status: unresolved', '## Why\nStatus: resolved'])
    expect(obstacle(EDICT, text)).toBe('dissent');
  expect(obstacle(EDICT, 'Status: Resolved')).toBeUndefined();
  expect(
    obstacle(/```markdown\n([^]*?)```/.exec(edictsReadme())![1]!.replace('proposed', 'accepted')),
  ).toBeUndefined();
});

test('an edict waits until those that it depends on are done', () => {
  const obstacleWith = (status: string) => {
    const book = bookOf([
      { path: 'docs/edicts/0003-store.md', text: `Status: ${status}` },
      { path: PATH, text: EDICT.replace('## Intent', 'Depends on: 0003\n## Intent') },
    ]);
    return obstacleTo(book, book.edicts[1]!)?.message;
  };
  expect(obstacleWith('accepted')).toContain('depends on 0003');
  expect(obstacleWith('done')).toBeUndefined();
});

test('no text of a dissent can resolve it, or swallow the next section', () => {
  const line = fc.constantFrom(
    'Status: resolved',
    '## Resolution',
    '## end',
    '# Title',
    '```',
    '~~~',
    '<!--',
    '-->',
    'words',
    ' ## Why',
    '',
  );
  const text = fc.array(line, { maxLength: 6 }).map((lines) => ['x', ...lines].join('\n').trim());
  fc.assert(
    fc.property(text, text, (objection, note) => {
      const written = dissentText(7, 'judge', '2027-01-02', { ...SAID, objection });
      const open = parseDissent(written, '0007-judge.md');
      expect({ ...open, objection: open.objection.replaceAll('\\', '') }).toMatchObject({
        ...SAID,
        objection,
        status: 'open',
        resolution: null,
      });
      expect(
        parseDissent(resolvedText(written, 'amended', note, '2027-01-03'), '0007-judge.md'),
      ).toMatchObject({
        instead: SAID.instead,
        status: 'resolved',
        resolution: { outcome: 'amended', resolved: '2027-01-03' },
      });
    }),
    { seed: 7, numRuns: 300 },
  );
});

test('dissents pause an edict until each is resolved, and stay on record', async () => {
  const owner = owners.alone();
  const { project } = owner;
  expect(() => listEdicts(project)).toThrow('init --edicts');
  owner.write({
    [PATH]: Buffer.from(`\ufeff${EDICT}`, 'utf16le'),
    'docs/edicts/README.md': edictsReadme(),
    '.daedalus/gameplans/api.json': { activePhase: { id: 'p1', tasks: [{ id: 'T1', edict: '0007' }] } },
  });
  expect(listEdicts(project)).toMatchObject([
    { number: 7, obstacle: null, tracked_in: [{ workstream: 'api', entry: 'T1', done: false }] },
  ]);

  const filed = await Promise.all([fileDissent(project, '7', SAID), fileDissent(project, PATH, SAID)]);
  expect(filed.map(({ id }) => id).sort()).toEqual(['0007-daedalus', '0007-daedalus-2']);
  const file = 'docs/edicts/dissents/0007-daedalus.md';
  expect(owner.read(file)).toContain(
    `Status: open\nEdict: 0007\nAgent: daedalus\nFiled: ${today()}\n\n## Objection\nNo expiry time\n`,
  );
  await expect(resolveDissent(project, '7', { outcome: 'amended' })).rejects.toThrow(
    'names no single dissent',
  );

  owner.write({ [file]: `${owner.read(file)}\n## Added by hand\nKeep me.\n`.replaceAll('\n', '\r\n') });
  await resolveDissent(project, '0007-daedalus', { outcome: 'overruled', note: 'It is a setting.' });
  expect(owner.read(file)).toContain(
    `Keep me.\r\n\r\n## Resolution\r\nResolved: ${today()}\r\nOutcome: overruled\r\n\r\nIt is a setting.\r\n`,
  );
  await expect(resolveDissent(project, file, { outcome: 'amended' })).rejects.toThrow('resolved already');
  expect(getEdict(project, '0007').obstacle).toContain('0007-daedalus-2');
  await resolveDissent(project, '7', { outcome: 'withdrawn' });
  expect([
    getEdict(project, 7).obstacle,
    listDissents(project),
    listDissents(project, { all: true }).length,
  ]).toEqual([null, [], 2]);

  await expect(fileDissent(project, 8, SAID)).rejects.toThrow('There is no edict 0008');
  await expect(fileDissent(project, 7, { ...SAID, why: ' ' })).rejects.toThrow('--why is empty');
  await expect(fileDissent(project, 7, { ...SAID, agent: '../x' })).rejects.toThrow('--agent');
  owner.write({ 'docs/edicts/dissents/0007-binary.md': Buffer.from([0xff, 0]) });
  expect(getEdict(project, 7).open_dissents).toEqual(['0007-binary']);
  owner.write({ 'docs/edicts/0007-twin.md': EDICT });
  expect(() => getEdict(project, 7)).toThrow('share the number');
});

test('a dissent that was left with an open code fence is still resolved', () => {
  const text = resolvedText('Status: open\n## Why\n```\ncode', 'amended', '', '2027-01-03');
  expect(parseDissent(text, '0007-x.md').status).toBe('resolved');
});
