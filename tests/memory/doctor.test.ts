import { rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { getBrief, runDoctor } from '../../src/client/memory-health.ts';
import { hydrateProject, initProject } from '../../src/client/memory-setup.ts';
import { createWorkstream } from '../../src/client/memory-workstreams.ts';
import { composeBrief } from '../../src/memory/brief.ts';
import { claimsOverlap } from '../../src/memory/claims.ts';
import { packagesOf } from '../../src/memory/doctor/project-map.ts';
import { today } from '../../src/memory/fields.ts';
import { latestNote } from '../../src/memory/notes.ts';
import { propose } from '../../src/memory/pending.ts';
import { filesFrom } from '../../src/memory/project.ts';
import { at, checkout, PLAN, planWith } from './checkout.ts';

const WEB = '.daedalus/gameplans/web.json';
const SUMMARIES = '.daedalus/session-summaries.md';
const edict = (status) => `# Edict 0007: Tokens\n\nStatus: ${status}\n`;

function daysAgo(days) {
  const date = new Date();
  date.setDate(date.getDate() - days);
  return date;
}

const started = (days) => planWith([{ id: 'T1', status: 'in_progress', updated: today(daysAgo(days)) }]);

test.each([
  ['gameplan-unreadable', { [PLAN]: '\n' }, { [PLAN]: {} }],
  ['phase-tasks-all-done', { [PLAN]: planWith([{ id: 'T1', status: 'done' }]) }, { [PLAN]: planWith([]) }],
  ['stale-task', { [PLAN]: started(15) }, { [PLAN]: started(14) }],
  [
    'stale-task',
    {
      [PLAN]: {
        activePhase: { id: 'p1', started: '2020-01-01', tasks: [{ id: 1, status: 'In progress.' }] },
      },
    },
    { '.daedalus/config.json': { doctor: { stale_task_days: 99_999 } } },
  ],
  ['gameplan-ignored', { [PLAN]: {}, '.gitignore': '*.json' }, { '.gitignore': '*.json\n!gameplan.json' }],
  [
    'gameplan-unreadable',
    { [WEB]: '{', 'docs/edicts/0007-a.md': edict('accepted') },
    { [WEB]: planWith([{ id: 'T1', edict: '0007' }]) },
  ],
  [
    'collision-edict',
    { [PLAN]: planWith([{ id: 'T1', edict: 7 }]), [WEB]: { phases: [{ id: 'p', edict: '0007-tokens' }] } },
    { [WEB]: { phases: [{ id: 'p', edict: 7, status: 'done' }] } },
  ],
  [
    'collision-claims',
    { [PLAN]: { claims: ['src/'] }, [WEB]: { claims: ['src/web/*.ts'] } },
    { [PLAN]: { claims: ['src/api/'] } },
  ],
  [
    'edict-bad-status',
    { 'docs/edicts/0007-a.md': edict('approved') },
    { '.daedalus/config.json': { 'edicts.enabled': false } },
  ],
  [
    'edict-duplicate-number',
    { 'docs/edicts/0007-a.md': edict('done'), 'docs/edicts/7-b.md': edict('proposed') },
    { '.daedalus/config.json': { 'edicts.enabled': false } },
  ],
  [
    'edict-not-in-gameplan',
    { 'docs/edicts/0007-a.md': edict('accepted') },
    { [WEB]: { phases: [{ id: 'p', edict: 7 }] } },
  ],
  [
    'project-map-missing-packages',
    { '.daedalus/project-map.md': '- rapid: all', 'api/main.go': '' },
    { '.daedalus/project-map.md': '- `API/`: all' },
  ],
  [
    'board-ask-rule-missing',
    { '.daedalus/board/state.json': {} },
    { '.claude/settings.json': { permissions: { ask: ['Bash(daedalus board post:*)'] } } },
  ],
])('%s is found, and goes when its cause does', async (name, broken, mended) => {
  const repo = checkout(broken);
  expect(await repo.findings()).toEqual([name]);
  repo.write(mended);
  expect(await repo.findings()).toEqual([]);
});

test('empty-file-read-by-hook needs the hook, an empty file and more than 14 days', async () => {
  const repo = checkout();
  await initProject(repo.project);
  const age = (days) =>
    [SUMMARIES, '.daedalus/roadmap/index.json'].forEach((path) =>
      utimesSync(join(repo.root, path), daysAgo(days), daysAgo(days)),
    );
  age(14);
  expect(await repo.findings()).toEqual([]);
  age(15);
  expect(await repo.findings()).toEqual(['empty-file-read-by-hook', 'empty-file-read-by-hook']);
  repo.write({ [SUMMARIES]: 'A note' });
  age(15);
  expect(await repo.findings()).toHaveLength(1);
  rmSync(join(repo.root, '.claude/settings.json'));
  expect(await repo.findings()).toEqual([]);
});

test("commits-after-gameplan counts the owner's commits since the plan's last one, without merges", async () => {
  const repo = checkout({ code: '' });
  repo.commit();
  repo.pile(12);
  repo.write({ [PLAN]: {}, [WEB]: { owner: { git_author: 'web[bot]' } } });
  expect(await repo.findings()).toEqual([]);
  repo.commit();
  repo.git('branch', 'side');
  repo.pile(8, 'Web[bot]');
  repo.git('checkout', '-q', 'side');
  repo.commit();
  repo.git('checkout', '-q', 'main');
  repo.git('merge', '-q', '--no-ff', '-m', 'Merge', 'side');
  expect(await repo.findings()).toEqual([]);

  const messages = async () =>
    (await runDoctor(repo.project)).findings.map(({ message }) => message.split(' came')[0]);
  repo.pile(1, 'Daedalus', 'Web[bot]');
  expect(await messages()).toEqual(['10 commits']);
  repo.pile(1, 'Web[bot]');
  expect(await messages()).toEqual(['11 commits', '10 commits by web[bot]']);
  repo.pile(10_000);
  expect(await messages()).toEqual(['At least 10000 commits', '10 commits by web[bot]']);
  expect((await getBrief(repo.project)).text).toContain('commits-after-gameplan: At least 500 commits');
  expect((await getBrief(repo.project, { workstream: 'web' })).text).toContain(
    'commits-after-gameplan: 10 commits by web[bot]',
  );
});

test('a fix names its workstream wherever the reader may have another', async () => {
  const repo = checkout({ [PLAN]: planWith([{ id: 'T1', status: 'done' }]) });
  const fix = async () => (await runDoctor(repo.project)).findings[0].fix;
  expect(await fix()).toContain('gameplan phase status p1 done');
  repo.write({ [WEB]: planWith([]) });
  expect(await fix()).toContain('gameplan -w default phase status p1 done');
});

test('a shallow clone says what it cannot see', async () => {
  const repo = checkout({ [PLAN]: {} });
  repo.commit();
  repo.pile(20);
  for (const depth of [1, 15])
    repo.git('clone', '-q', `--depth=${depth}`, `file://${repo.root}`, `../depth-${depth}`);
  expect(await runDoctor(at(repo.home, 'depth-1').project)).toEqual({
    findings: [],
    notes: [expect.stringContaining('shallow')],
  });
  expect((await runDoctor(at(repo.home, 'depth-15').project)).findings[0].message).toMatch(
    /^At least 14 commits/,
  );
});

test('a linked worktree has its own plan and workstream, and shares the notes and proposals', async () => {
  const repo = checkout({
    [PLAN]: planWith([{ id: 'T1', title: 'Store' }]),
    [SUMMARIES]: '## 2026-01-01: Halfway',
  });
  await initProject(repo.project);
  repo.commit();
  repo.git('worktree', 'add', '-q', '../linked');
  const linked = at(repo.home, 'linked');
  expect((await hydrateProject(linked.project)).changes).toEqual([]);
  await propose(repo.project, 'default', [{ kind: 'task-status', task: 'T1', status: 'done' }]);
  expect((await getBrief(linked.project)).text).toMatch(
    /linked worktree[^]*Next task: T1[^]*1 proposal[^]*Halfway/,
  );
  await linked.book().decide('apply', 'all');
  expect([await linked.findings(), await repo.findings()]).toEqual([['phase-tasks-all-done'], []]);
  await createWorkstream(linked.project, 'web', { use: true });
  expect([linked.book().workstream, repo.book().workstream]).toEqual(['web', 'default']);
});

test('the project map knows the packages of the common languages', () => {
  const packages = {
    'shop/cart': '__init__.py',
    'packages/ui': 'package.json',
    'crates/core': 'Cargo.toml',
    'internal/auth': 'token.go',
    'Shop.Api': 'Shop.Api.csproj',
    'server/src/main/java/com/example/billing': 'Invoice.java',
    'src/routes': 'deep/er/index.ts',
    'lib/mailer': 'send.rb',
  };
  const others = [
    'package.json',
    'src/index.ts',
    'tests/unit/__init__.py',
    'vendor/x/y.go',
    'a/b/c/d/e/__init__.py',
    'src/img/a.png',
  ];
  expect(packagesOf([...Object.entries(packages).map((parts) => parts.join('/')), ...others])).toEqual(
    Object.keys(packages).sort(),
  );
});

test.each([
  ['src/billing/', './src/billing', true],
  ['src/*.ts', 'src/a.ts', true],
  ['src/**', 'src/a/b', true],
  ['.', 'docs', true],
  ['src/bill', 'src/billing', false],
  ['src/*.ts', 'src/a.py', false],
])('the claims %s and %s overlap: %s', (one, other, expected) => {
  expect([claimsOverlap(one, other), claimsOverlap(other, one)]).toEqual([expected, expected]);
});

test('the brief stays under 40 lines when everything overflows, and needs no checkout', () => {
  const long = 'Line\n'.repeat(500);
  const many = (make) => Array.from({ length: 60 }, (_, index) => make(index));
  const plan = JSON.stringify(
    planWith([
      { id: 'T1', status: 'done' },
      { id: 'T2', title: long, details: long },
    ]),
  );
  const texts = new Map([
    [PLAN, plan],
    [SUMMARIES, `## Today\n${long}`],
    ['.daedalus/roadmap/pending.json', '{"proposals":[{"id":"P1"}]}'],
    ['.daedalus/roadmap/index.json', '[{"id":"R1"}]'],
    ...many((index) => [`.daedalus/gameplans/w${index}.json`, plan]),
  ]);
  const brief = composeBrief(filesFrom(texts), {
    findings: many(() => ({ name: 'stale-task', message: long })),
    unreadPosts: 2,
    remarks: many(() => long),
  });
  expect(brief.split('\n').length).toBeLessThan(40);
  expect(brief).toMatch(
    /p1 Tokens \(1 of 2[^]*Replace sessions[^]*Next task: T2[^]*2 unread posts[^]*stale-task[^]*- w0: p1[^]*55 more[^]*Today/,
  );
});

test('broken files cost the brief only their own parts', async () => {
  const repo = checkout({
    [PLAN]: planWith([{ id: 'T1' }]),
    '.daedalus/config.json': '{',
    '.daedalus/roadmap/pending.json': '[',
    [WEB]: '{',
    [SUMMARIES]: 'Halfway',
  });
  expect((await getBrief(repo.project)).text).toMatch(
    /config\.json[^]*Next task: T1[^]*pending\.json[^]*gameplan-unreadable \(web\)[^]*Halfway/,
  );
});

test('the latest note is found whichever way the file is kept', () => {
  const entries = ['## 2026-01-01: a', '## 2026-01-02: b', '## 2026-01-02: c'];
  for (const order of [entries, entries.toReversed()])
    expect(latestNote(`# Notes\n${order.join('\n')}`)).toBe(entries[2]);
});
