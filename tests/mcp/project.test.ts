import { readFileSync, symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readProjectOverview } from '../../src/client/project-overview.ts';
import { parseSprints } from '../../src/domain/sprints.ts';
import { addProjectTools } from '../../src/mcp/project-tools.ts';
import { useMachine } from '../input/machine.ts';
import { clientOf } from './support.ts';

const { path, write } = useMachine();
const agent = () => clientOf((server) => addProjectTools(server, path('app')));

const SPRINTS = `# Sprints

## Current Sprint

### Sprint 2: Search (fast) (v0.2.0)

Goal: Find any invoice

| # | Item | Status |
|---|------|--------|
| 1 | Index a \\| b | Done |
| 2 | Query | In Progress |
| 3 | Rank | |

\`\`\`
### Sprint 9: An example
| 4 | Not an item | |
\`\`\`

## History

| 7 | Not in a sprint | Done |

### Sprint 1: Start

| 1 | Repo | Done |
`;
const CURRENT = {
  ...{ number: 2, title: 'Search (fast)', version: '0.2.0', goal: 'Find any invoice', isCurrent: true },
  items: [
    { number: 1, description: 'Index a | b', status: 'Done' },
    { number: 2, description: 'Query', status: 'In Progress' },
    { number: 3, description: 'Rank', status: '' },
  ],
};
const FIRST = {
  ...{ number: 1, title: 'Start', version: '', goal: '', isCurrent: false },
  items: [{ number: 1, description: 'Repo', status: 'Done' }],
};

test.each([
  ['as documented', SPRINTS],
  ['with a BOM, CRLF and trailing spaces', `\uFEFF${SPRINTS.replaceAll('\n', '  \r\n')}`],
  ['in another case', SPRINTS.replace(/Sprint|Done|In Progress|Goal/g, (word) => word.toUpperCase())],
  ['with bold and dashes', SPRINTS.replace(/Goal:|Done/g, '**$&**').replace(/(Sprint \d):/g, '$1 –')],
  ['with colour codes', SPRINTS.replace(/^\| 2.*/m, '\x1b[32m$&\x1b[0m')],
  ['with no outer pipes', SPRINTS.replace(/^\| | \|$/gm, '')],
])('sprints are read %s', (_, text) => {
  expect(parseSprints(text)).toEqual([CURRENT, FIRST]);
});

test('the tools read SPRINTS.md before ROADMAP.md, and the backlog', async () => {
  write('app/README.md', '');
  const { call, json } = await agent();
  expect([await json('get_roadmap'), await json('get_current_sprint'), await json('get_backlog')]).toEqual([
    [],
    null,
    [],
  ]);
  write('app/ROADMAP.md', '### Sprint 1: Start\n| 1 | Repo | Done |\n');
  expect(await json('get_roadmap')).toEqual([FIRST]);
  write('app/SPRINTS.md', SPRINTS);
  write('app/BACKLOG.md', '| # | Item |\n|---|---|\n| 12 | Export |\n');
  expect(await json('get_sprints')).toEqual([CURRENT, FIRST]);
  expect(await json('get_current_sprint')).toEqual(CURRENT);
  expect(await json('get_backlog')).toEqual([{ number: 12, description: 'Export' }]);
  expect(await call('get_strategic_roadmap')).toMatch(/^### Sprint 1/);
});

test('progress keeps its other fields, can go back to 0, and a broken file is not overwritten', async () => {
  const file = write('app/.daedalus/progress.json', '{"progressPct": 140, "team": "red"}');
  const { call, json } = await agent();
  expect((await json('get_progress')).progressPct).toBe(100);
  await Promise.all([
    call('set_vision', { vision: 'Invoices for all' }),
    call('set_version', { version: '1.2.0' }),
    call('report_progress', { pct: 0, message: 'Starting over' }),
  ]);
  expect(readProjectOverview(path('app')).progress).toEqual({
    ...{ progressPct: 0, message: 'Starting over', vision: 'Invoices for all', projectVersion: '1.2.0' },
    team: 'red',
  });
  await expect(call('report_progress', { pct: 101 })).rejects.toThrow('100');
  write('app/.daedalus/progress.json', '{"vision": "Half');
  await expect(call('set_version', { version: '2' })).rejects.toThrow('Mend it');
  expect(readFileSync(file, 'utf8')).toBe('{"vision": "Half');
});

test('the host follows no link in a project, and one bad file hides no other', () => {
  write('app/SPRINTS.md', SPRINTS);
  write('app/BACKLOG.md', '| 1 | x |\n'.repeat(110_000));
  symlinkSync(write('private/progress.json', '{"vision": "private"}'), path('app/ROADMAP.md'));
  symlinkSync(path('private'), path('app/.daedalus'));
  expect(readProjectOverview(path('app'))).toEqual({
    ...{ progress: {}, sprints: [CURRENT, FIRST], currentSprint: CURRENT, backlog: [], roadmap: '' },
    problems: [/\.daedalus is a link/, /BACKLOG.md is larger/, /ROADMAP.md is a link/].map((each) =>
      expect.stringMatching(each),
    ),
  });
});
