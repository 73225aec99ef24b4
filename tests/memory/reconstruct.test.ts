import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import which from 'which';
import { Planbook } from '../../src/client/memory-plan.ts';
import {
  checkReconstruction,
  gatherReconstruction,
  importReconstruction,
} from '../../src/client/reconstruct.ts';
import { findProject } from '../../src/memory/project.ts';
import { scoreOf } from '../../src/memory/reconstruct/score.ts';
import { evidenceOf } from '../../src/steps/reconstruction-evidence.ts';
import { cleanEnv, git, writeFiles } from '../support/machine.ts';
import { commitIn, emptyRepo, GAMEPLAN, gameplanWith, newHome } from '../support/memory-repo.ts';

const home = newHome();
const env = cleanEnv(home);
const cwd = emptyRepo(home);
const sha: Record<string, string> = {};
const gather = (request = {}) => gatherReconstruction({ cwd, env, ...request });
const subjects = async (request) => (await gather(request)).bundle.commits.map(({ subject }) => subject);
const TOLD = 'Add the token store (T1)';

beforeAll(() => {
  sha.old = commitIn(cwd, 'Start', {
    'old.js': 'one\n'.repeat(20),
    '.gitignore': '.daedalus/*\n!.daedalus/roadmap\n!.daedalus/gameplans\nindex.json\npending.json\nlogs\n',
  });
  sha.plan = commitIn(
    cwd,
    'Plan',
    {
      [GAMEPLAN]: gameplanWith([
        { id: 'T1', title: 'Token store' },
        { id: 'T2', title: 'Middleware' },
      ]),
      '.daedalus/gameplans/bot.json': JSON.stringify({ owner: { id: 'bot', git_author: 'helper[bot]' } }),
    },
    '2026-05-31',
  );
  sha.told = commitIn(
    cwd,
    `${TOLD}\n\n${'Why. '.repeat(16)}`,
    { 'store.js': 'a\nb\n', 'docs/why.md': 'x\n' },
    '2026-06-01',
  );
  const many = Object.fromEntries(
    Array.from({ length: 40 }, (_, index) => [`gen/${index}.js`, `${index} line\n`.repeat(100)]),
  );
  sha.wip = commitIn(
    cwd,
    'wip',
    { ...many, 'a.lock': 'pinned\n', 'tab\tand é.js': 'odd\n' },
    '2026-06-30',
    'helper[bot]',
  );
  git(cwd, 'checkout', '-qb', 'side');
  git(cwd, 'mv', 'old.js', 'new.js');
  sha.moved = commitIn(cwd, 'v1.2.0', {}, '2026-07-01');
  git(cwd, 'checkout', '-q', 'main');
  git(cwd, 'merge', '-q', '--no-ff', '-m', 'Merge', 'side');
  writeFiles(cwd, {
    '.daedalus/roadmap/index.json': JSON.stringify({
      items: [
        { id: 'R1', title: 'Tokens' },
        { id: 'R2', title: 'Later' },
        { id: 'R3', status: 'done' },
      ],
    }),
  });
});
afterAll(() => rmSync(home, { recursive: true }));

test.each([
  ['wip', '', 100, 0],
  ['wip', '', 0, 10],
  ['fix some stuff', '', 1000, 0],
  ['Parse dates lazily', '', 60, 23],
  ['Decode UTF-8 and SHA-256', '', 1000, 20],
  ['Fix #12', '', 1000, 20],
  ['Follow edict 7', 'x', 1000, 70],
  ['PAY-31', 'x'.repeat(119), 10_000, 52],
  ['Add the token store (T1)', 'x'.repeat(2000), 5, 100],
])('%s scores as the format says (%#)', (subject, body, lines, score) => {
  expect(scoreOf({ subject, body }, lines)).toBe(score);
});

describe('gather', () => {
  test('takes the commits since the plan, and gives diffs to those that say little and to a sample', async () => {
    const { bundle, file } = await gather();
    const [told, wip, moved] = bundle.commits;

    expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual(bundle);
    expect(bundle.window).toMatchObject({ from: sha.plan, from_date: '2026-05-31', commits: 3 });
    expect(told).toMatchObject({
      sha: sha.told,
      score: 81,
      lines_changed: 3,
      diff_reason: 'calibration sample',
    });
    expect(wip).toMatchObject({ score: 0, files_changed: 42, lines_changed: 4002, diff_reason: 'low score' });
    expect([wip.files.length, wip.diff.length]).toEqual([30, 8000]);
    expect(wip.diff).toMatch(/^diff --git a\/a.lock b\/a.lock\ndiff --git a\/gen/);
    expect(moved).toMatchObject({ files: ['new.js'], lines_changed: 0 });
    expect(bundle).toMatchObject({
      releases: [{ sha: sha.moved }],
      documents_added: [{ path: 'docs/why.md' }],
      open_tasks: [{ id: 'T1' }, { id: 'T2' }],
      open_roadmap_items: [{ id: 'R1' }, { id: 'R2' }],
    });
  });

  test('narrows by whole days, commits, author and workstream', async () => {
    expect(await subjects({ since: '2026-06-01', until: '2026-06-30' })).toEqual([TOLD, 'wip']);
    expect(await subjects({ since: sha.told, until: 'side' })).toEqual(['wip', 'v1.2.0']);
    expect(await subjects({ until: '2026-05-30' })).toEqual(['Start']);
    expect(await subjects({ author: 'HELPER' })).toEqual(['wip']);
    expect(await subjects({ workstream: 'bot' })).toEqual(['wip']);
    expect((await gather({ since: 'HEAD' })).file).toBeNull();
    for (const since of ['June', '2026-02-30', '--all'])
      await expect(gather({ since })).rejects.toThrow('no day and no commit');
  });

  test('follows its settings, and not the owner’s settings for git', async () => {
    const own = join(home, 'own');
    const reconstruct = { score_threshold: 0, sample_size: 1, diff_cap: 50, evidence_paths: ['logs'] };
    writeFiles(own, {
      '.gitconfig': '[color]\nui=always\n[diff]\nnoprefix\nexternal=false\n[log]\nfollow\ndecorate\n',
      'config.json': JSON.stringify({ reconstruct }),
    });
    writeFiles(cwd, { 'logs/pilot.txt': 'ok' });
    const { bundle } = await gather({ env: { ...env, HOME: own, DAEDALUS_CONFIG_DIR: own } });
    expect(bundle.commits.flatMap(({ diff }) => diff ?? [])).toEqual([
      expect.stringMatching(/^diff --git a\/[^]{37}$/),
    ]);
    expect(bundle).toMatchObject({
      evidence_scope: 'git+paths',
      outside_git: [{ path: 'logs/pilot.txt', bytes: 2 }],
    });
  });

  test('starts as many git processes for one commit as for three', async () => {
    const [bin, log] = [join(home, 'bin'), join(home, 'calls')];
    writeFiles(bin, { git: `#!/bin/sh\necho >>'${log}'\nexec '${which.sync('git')}' "$@"\n` });
    chmodSync(join(bin, 'git'), 0o755);
    const count = async (since: string) => {
      writeFileSync(log, '');
      await gather({ since, env: { ...env, PATH: `${bin}:${env.PATH}` } });
      return readFileSync(log).length;
    };
    expect([await count(sha.wip), await count(sha.plan)]).toEqual([9, 9]);
  });

  test('copes with no commits, a shallow clone and a linked worktree', async () => {
    await expect(gather({ cwd: emptyRepo(home) })).rejects.toThrow('has no commits');
    git(home, 'clone', '-q', '--depth=2', `file://${cwd}`, 'shallow');
    const { bundle } = await gather({ cwd: join(home, 'shallow'), since: '2020-01-01' });
    expect(bundle.notes).toEqual([expect.stringContaining('shallow')]);
    expect(bundle.commits.flatMap(({ files }) => files)).not.toContain('store.js');
    git(cwd, 'worktree', 'add', '-q', join(home, 'linked'), sha.told);
    expect((await gather({ cwd: join(home, 'linked') })).bundle).toMatchObject({
      commits: [{ sha: sha.told }],
      open_roadmap_items: [{ id: 'R1' }, { id: 'R2' }],
    });
  });

  test('a large window stays bounded in the prompt, and whole in its files', async () => {
    const { bundle } = await gather();
    const commits = Array.from({ length: 2000 }, (_, index) => ({
      ...bundle.commits[1],
      subject: `Step ${index}, of very many`,
    }));
    const { attachments, ...prompt } = evidenceOf({ ...bundle, commits });
    expect(JSON.stringify(prompt).length).toBeLessThan(90_000);
    for (const name of ['commits.txt', 'subjects.txt']) expect(attachments[name]).toContain('Step 1999,');
  });
});

describe('a proposal', () => {
  const shown = (commit: string) => ({ confidence: 'shown', basis: 'both', commits: [commit.slice(0, 8)] });
  const update = (fields = {}) => ({
    task: 'T1',
    proposed_status: 'done',
    resolution: 'It stores.',
    ...shown(sha.told),
    ...fields,
  });
  const phase = (task = {}) => ({
    id: 'p2',
    title: 'Generated',
    status: 'done',
    ...shown(sha.wip),
    tasks: [{ id: 'G1', title: 'Generate', status: 'done', ...shown(sha.wip), ...task }],
  });
  let bundle: string;
  beforeAll(async () => void (bundle = (await gather()).file));

  function save(fields = {}, encode = (text: string): string | Buffer => text) {
    const proposal = {
      ...{
        schema: 'daedalus.reconstruction/1',
        bundle,
        updates: [update({ files: ['store.js:2'] })],
        phases: [phase()],
      },
      roadmap: [{ item: 'R1', proposed_status: 'done', ...shown(sha.told) }],
      roadmap_unchanged: ['R2'],
      ...fields,
    };
    writeFileSync(join(home, 'proposal.json'), encode(JSON.stringify(proposal, null, 2)));
    return join(home, 'proposal.json');
  }
  const check = (fields = {}, encode?) => checkReconstruction(save(fields, encode), { cwd, env });

  test('that is sound passes however it was saved, and the commits that it leaves out are listed', async () => {
    const sound = { ok: true, errors: [], uncited: [sha.moved] };
    expect(await check()).toMatchObject(sound);
    expect(await check({ updates: [update({ resolution: 'It signs with ed25519.' })] })).toMatchObject(sound);
    expect(
      await check({}, (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')),
    ).toMatchObject(sound);
    expect(await check({ bundle: undefined, window: { from: sha.plan, to: sha.moved } })).toMatchObject(
      sound,
    );
    expect(
      await check({
        updates: [update({ commits: [sha.old], files: ['old.js'] })],
        context_commits: [sha.old],
      }),
    ).toMatchObject(sound);
  });

  test.each([
    ['not the hash of a commit', () => ({ updates: [update({ commits: ['abc1234'] })] })],
    ['not the hash of a commit', () => ({ updates: [update({ commits: ['main'] })] })],
    [
      'not the hash of a commit',
      () => ({ updates: [update({ commits: [git(cwd, 'rev-parse', 'HEAD^{tree}')] })] }),
    ],
    ['cites 9f8e7d6c', () => ({ updates: [update({ resolution: 'Shipped in 9f8e7d6c.' })] })],
    ['outside the window', () => ({ updates: [update({ commits: [sha.old] })], window: { to: sha.moved } })],
    ['no file here', () => ({ files: ['none.js'] })],
    ['no file here', () => ({ files: ['../proposal.json'] })],
    ['only inferred', () => ({ updates: [update({ confidence: 'inferred' })] })],
    ['task:G1 is done, but only unknown', () => ({ phases: [phase({ confidence: 'unknown' })] })],
    ['cites no commit', () => ({ updates: [update({ commits: [] })] })],
    ['no cheapest_check', () => ({ updates: [update({ proposed_status: 'needs-confirmation' })] })],
    ['no task of the plan', () => ({ updates: [update({ task: 'T9' })] })],
    ['id of a task in the plan', () => ({ phases: [phase({ id: 't2' })] })],
    ['cannot be the id', () => ({ phases: [phase({ id: 'two words' })] })],
    ['twice', () => ({ updates: [update(), update()] })],
    ['two sources', () => ({ conflicts: [{ about: 'size', sources: [sha.wip, sha.wip] }] })],
    ['roadmap_unchanged: R2.', () => ({ roadmap_unchanged: [] })],
  ])('fails with "%s" (%#)', async (error, fields) => {
    expect(await check(fields())).toMatchObject({ ok: false, errors: [expect.stringContaining(error)] });
  });

  test('is imported only if it passes, once, and as the critic allows; the plan waits for a person', async () => {
    const place = { cwd, env };
    await expect(importReconstruction(save({ roadmap_unchanged: [] }), place)).rejects.toThrow(
      'nothing was imported',
    );
    expect(existsSync(join(cwd, '.daedalus/roadmap/pending.json'))).toBe(false);
    const verdicts = Object.entries({
      'update:T1': 'holds',
      'phase:p2': 'holds',
      'roadmap:R1': 'refuted',
    }).map(([entry, verdict]) => ({ entry, verdict, evidence: 'I looked.' }));
    const unsure = update({
      task: 'T2',
      proposed_status: 'needs-confirmation',
      confidence: 'inferred',
      cheapest_check: 'Log in.',
    });
    const file = save({ updates: [update(), unsure], critique: { summary: '', verdicts } });

    expect(await importReconstruction(file, place)).toMatchObject({
      added: [
        { kind: 'task-status', task: 'T1', status: 'done' },
        { task: 'T2', status: 'in_progress', reason: expect.stringContaining('To confirm: Log in.') },
        { kind: 'new-phase', phase: 'p2', status: 'done' },
        {
          kind: 'new-task',
          task: 'G1',
          status: 'in_progress',
          reason: expect.stringContaining('no verdict'),
        },
      ],
      left_out: [{ entry: 'roadmap:R1' }],
    });
    expect((await importReconstruction(file, place)).added).toEqual([]);
    expect(git(cwd, 'status', '--porcelain')).toBe('');

    const book = new Planbook(findProject(cwd, env));
    expect((await book.decide('apply', 'all')).failed).toEqual([]);
    expect(book.read().plan).toMatchObject({
      activePhase: { tasks: [{ status: 'done', resolution: 'It stores.' }, { status: 'in_progress' }] },
      phases: [{ id: 'p1' }, { id: 'p2', tasks: [{ id: 'G1' }] }],
    });
  });
});
