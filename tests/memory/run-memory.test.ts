import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { resolveRun } from '../../src/client/run-request.ts';
import { loadConfig } from '../../src/config/load-config.ts';
import { protectedAmong } from '../../src/domain/protected-paths.ts';
import { Mirror } from '../../src/git/mirror.ts';
import { Snapshot } from '../../src/git/snapshot.ts';
import { openDissents } from '../../src/memory/edicts/book.ts';
import { gameplanSchema } from '../../src/memory/gameplan.ts';
import { readPending } from '../../src/memory/pending.ts';
import { filesOf, findProject } from '../../src/memory/project.ts';
import { bookAt } from '../../src/steps/edicts.ts';
import { memoryClone, memoryFor } from '../../src/steps/memory.ts';
import { remember, tasksOfRun } from '../../src/steps/remember.ts';
import { render } from '../../src/steps/templates.ts';
import { cleanEnv, git, writeFiles } from '../support/machine.ts';
import { commitIn, edictText, emptyRepo, GAMEPLAN, gameplanWith, newHome } from '../support/memory-repo.ts';

const home = newHome();
const env = {
  ...cleanEnv(home),
  DAEDALUS_DATA_DIR: join(home, 'data'),
  DAEDALUS_CONFIG_DIR: join(home, 'config'),
};
afterAll(() => rmSync(home, { recursive: true }));

/** As much of a run's site as its memory needs, over a real repo. */
function siteOf(root: string, commit: string, records = []) {
  const mirror = new Mirror(join(root, '.git'));
  const notes: string[] = [];
  const input = { settings: { clones: [root] }, intent: { title: 'Finish T1.', ref: 'run-1' } };
  return {
    ...{ run: 'bcdfghjk', mirror, notes, context: { input, base: { commit }, start: commit } },
    host: { config: { variables: env }, secrets: () => ({}) },
    baseFiles: () => Snapshot.of(mirror, commit),
    records: () => records,
    emit: ({ text }) => notes.push(text),
  };
}

describe('the planner’s memory', () => {
  test('is the base’s, with what the clone has not committed, and stays bounded', async () => {
    const root = emptyRepo(home);
    const decisions = '# Decisions\n\n## 2026-03-01 Use cents\nNo floats.\n\n## 2026-01-01 Use SQLite\n';
    const first = commitIn(root, 'Start', {
      [GAMEPLAN]: gameplanWith([{ id: 'T1', title: 'Old title' }]),
      '.daedalus/decisions.md': `${decisions}\n## 2025-01-01 Taken back\n`,
    });
    const base = commitIn(root, 'On', {
      [GAMEPLAN]: gameplanWith([{ id: 'T1', title: 'Doubling' }]),
      '.daedalus/decisions.md': decisions,
    });
    git(root, 'reset', '-q', '--hard', first);
    writeFiles(root, {
      '.daedalus/decisions.md':
        `\ufeff## 2026-04-01 Not yet committed\n\n${decisions.slice(13)}\n## 2025-01-01 Taken back\n`.replaceAll(
          '\n',
          '\r\n',
        ),
      '.daedalus/lessons.md': Array.from({ length: 5000 }, (_, index) => `- Lesson ${index}.\n`).join(''),
    });

    const { attachments, memory } = await memoryFor(siteOf(root, base));

    const text = render('briefing/memory', { memory });
    expect(text).toMatch(
      /Next task: T1 Doubling[^]*Not yet committed[^]*Use cents\nNo floats[^]*SQLite[^]*Lesson 4999\.\n\n- Lesson 4998[^]*search `\S+lessons.md`/,
    );
    expect(text).not.toMatch(/Taken back|Lesson 0\./);
    expect(text.length).toBeLessThan(8000);
    expect(attachments['lessons.md'].match(/Lesson/g)).toHaveLength(5000);
  });

  test('is nothing in a repo that has none, follows no link to a private file, and outlives a broken one', async () => {
    const root = emptyRepo(home);
    const site = siteOf(root, commitIn(root, 'Start'));
    writeFiles(root, { '.daedalus/progress.json': '{}' });
    expect([await memoryFor(site), memoryClone(site)]).toEqual([{}, undefined]);
    writeFiles(root, { '.env': 'PASSWORD=private', '.daedalus/lessons.md': 'a\0b' });
    symlinkSync('../.env', join(root, '.daedalus/decisions.md'));
    expect(await memoryFor(site)).toEqual({});
    expect(site.notes).toEqual([expect.stringContaining('lessons.md is not UTF-8')]);
  });
});

describe('a run that ends', () => {
  const block = {
    kind: 'agent',
    assignment: 'review',
    result: {
      verdict: 'block',
      criteria: [],
      findings: [{ severity: 'critical', file: 'lib.js', message: 'It rounds.' }],
    },
  };

  test('proposes once, proposes done only if it delivered, and survives a broken file', async () => {
    const root = emptyRepo(home);
    const base = commitIn(root, 'Start', { [GAMEPLAN]: gameplanWith([{ id: 'T1' }, { id: 'T10' }]) });
    const status = { phase: 'done', branch: 'agent/x', current_sha: commitIn(root, 'Work') };
    const site = siteOf(root, base, [block, block]);
    const pending = () => readPending(filesOf(findProject(root, env)), 'default');
    const lesson = { kind: 'lesson', text: expect.stringMatching(/lib\.js.*It rounds\./) };

    await remember(site, { ...status, phase: 'abandoned' });
    expect(pending()).toMatchObject([lesson]);
    await remember(site, status);
    await remember(site, status);
    expect(pending()).toMatchObject([lesson, { task: 'T1', status: 'done', commits: [status.current_sha] }]);
    expect(git(root, 'diff')).toBe('');

    writeFiles(root, { '.daedalus/roadmap/pending.json': '{' });
    await remember(site, status);
    expect(site.notes.at(-1)).toContain('not valid JSON');
  });

  test.each([
    [{ title: 'Raise 3 limits in the docs' }, {}, true, []],
    [{ title: 'token store' }, {}, true, ['T1']],
    [{ ref: 't1' }, {}, true, ['T1']],
    [{ title: 'After T1' }, { task: '3' }, true, ['3']],
    [{ title: 'T1' }, { edict: 7 }, false, ['docs']],
  ])('finds its task from %j and %j', (intent, options, isOwn, ids) => {
    const tasks = [
      { id: 'T1', title: 'Token store' },
      { id: 3 },
      { id: 'docs', edict: '0007' },
      { id: 'T4', edict: 7, status: 'done' },
    ];
    const plan = gameplanSchema.parse(JSON.parse(gameplanWith(tasks)));
    const found = tasksOfRun(plan, { intent: { title: 'x', ref: 'x', ...intent }, options }, isOwn);
    expect(found.map(({ task }) => task.id)).toEqual(ids);
  });
});

describe('a request', () => {
  const cwd = emptyRepo(home);
  const resolve = (request: object) => resolveRun(loadConfig({ env }), { cwd, ...request }, 'bcdfghjk');
  commitIn(cwd, 'Start', {
    [GAMEPLAN]: gameplanWith([{ id: 'T1', title: 'Doubling', details: 'For any number.' }]),
    'docs/edicts/0001-a.md': edictText(1, 'done'),
    'docs/edicts/0002-b.md': `\ufeff${edictText(2, 'Accepted', 'Depends on: 0001\n').replaceAll('\n', '\r\n')}`,
    'docs/edicts/0003-c.md': edictText(3, 'proposed'),
    'docs/edicts/0004-d.md': edictText(4, 'accepted', 'Depends on: 1, 2, 9\n'),
    'docs/edicts/0005-e.md': Buffer.from(`\ufeff${edictText(5, 'accepted')}`, 'utf16le'),
  });
  writeFiles(cwd, {
    'docs/edicts/0003-c.md': edictText(3, 'accepted'),
    'docs/edicts/0006-f.md': edictText(6, 'accepted'),
  });

  test('for an edict has its text and criteria, and the two models', async () => {
    writeFiles(home, {
      'config/config.json': JSON.stringify({ ariadne: { worker_model: 'cheap', judge_model: 'strong' } }),
    });
    const { input } = await resolve({ edict: '0002', casts: true });
    expect(input).toMatchObject({
      intent: {
        title: 'Edict 0002: Doubling',
        criteria: ['`double(4)` is 8', 'It is exported'],
        goal: expect.stringContaining('Tripling'),
      },
      options: { edict: 2 },
      settings: { agents: { implementer: { model: 'cheap' }, reviewer: { model: 'strong' } } },
    });
    expect((await resolve({ goal: 'Anything' })).input.settings.agents).toEqual({});
  });

  test.each([
    [{ edict: 1 }, 'is done'],
    [{ edict: 3 }, /is "proposed".*as they stand on main/],
    [{ edict: 4 }, 'depends on 0002 and 0009'],
    [{ edict: 5 }, 'not UTF-8'],
    [{ edict: 6 }, 'no edict 0006'],
    [{ edict: 'x' }, 'by its number'],
    [{ edict: 2, goal: 'More' }, 'no goal or ticket'],
    [{ task: 'T2' }, 'has no task T2'],
  ])('%j is refused', async (request, message) => {
    await expect(resolve(request)).rejects.toThrow(message);
  });

  test('for a task has it as its goal', async () => {
    expect((await resolve({ task: 't1' })).input).toMatchObject({
      intent: { goal: 'Doubling\n\nFor any number.' },
      options: { task: 'T1' },
    });
  });
});

test('the base’s resolution ends a clone’s copy of a dissent, and not another dissent of the same name', async () => {
  const root = emptyRepo(home);
  const dissent = (status: string, objection: string) => ({
    'docs/edicts/dissents/0001-daedalus.md': `Status: ${status}\n\n## Objection\n${objection}\n`,
  });
  const base = commitIn(root, 'Overrule', dissent('resolved', 'Too slow'));
  const open = async () => openDissents(await bookAt(new Mirror(join(root, '.git')), base, [root]), 1);
  writeFiles(root, dissent('open', 'Too slow'));
  expect(await open()).toEqual([]);
  writeFiles(root, dissent('open', 'It loses data'));
  expect(await open()).toMatchObject([{ objection: 'It loses data' }]);
});

test('no agent changes an edict or a dissent unasked', () => {
  const paths = ['docs/edicts/0001-a.md', 'docs/edicts/dissents/0001-x.md'];
  expect(protectedAmong([...paths, 'docs/edicts.md'], [])).toEqual(paths);
});
