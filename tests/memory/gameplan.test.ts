import { expect, test } from '@jest/globals';
import { addRoadmapItem, listRoadmap } from '../../src/client/memory-plan.ts';
import { claimPaths, createWorkstream, listWorkstreams } from '../../src/client/memory-workstreams.ts';
import { captureCommits } from '../../src/memory/capture.ts';
import { today } from '../../src/memory/fields.ts';
import { propose } from '../../src/memory/pending.ts';
import { selectWorkstream } from '../../src/memory/workstreams.ts';
import { checkout, PLAN, planWith } from './checkout.ts';

test("activating a phase keeps all of the earlier one's work, and coming back restores it", async () => {
  const repo = checkout({
    [PLAN]: planWith([
      { id: 'T1', title: 'Store', estimate: 3 },
      { id: 'T2', title: 'Docs' },
    ]),
  });
  const book = repo.book();
  await book.changeTask('t1', { status: 'Done', resolution: 'Shipped in a1b2c3d' });
  await book.addTask({ id: 'T3', title: 'Rotate' });
  await book.deferTask('T3', 'Not yet');
  const first = book.read().plan.activePhase;

  await book.addPhase({ id: 'p2', title: 'Billing' });
  await book.activatePhase('p2', { goal: 'Charge' });
  await book.addTask({ id: 'T1', title: 'Invoices' });
  expect(repo.json(PLAN)).toMatchObject({
    phases: [
      { status: 'in_progress', tasks: [{ resolution: 'Shipped in a1b2c3d', estimate: 3 }, { id: 'T2' }] },
      { status: 'in_progress' },
    ],
    activePhase: { id: 'p2', goal: 'Charge', started: today(), tasks: [{ title: 'Invoices' }] },
  });
  await book.changeTask('T1', { status: 'done' });
  expect(await book.activatePhase('p1')).toEqual(first);
  expect(repo.json(PLAN).phases[1]).toMatchObject({
    status: 'done',
    tasks: [{ title: 'Invoices', status: 'done' }],
  });

  await book.setPhaseStatus('p1', 'done');
  expect(repo.json(PLAN).activePhase).toBeNull();
  await expect(book.changeTask('T1', { status: 'pending' })).rejects.toThrow('Name one with --phase');
  expect(await book.changeTask('T2', { status: 'done' })).toMatchObject({ title: 'Docs' });
});

test.each([
  ['UTF-8 with a mark', 'utf8'],
  ['UTF-16', 'utf16le'],
])('an edit of a plan typed by hand, in %s, changes only what was asked', async (_, encoding) => {
  const tasks = [
    { title: 'Store', id: 1, status: 'In Progress', details: null },
    { id: 'T2', status: 'pending', updated: '2020-01-01', mine: { a: 1 } },
  ];
  const saved = () =>
    Buffer.from(
      `\ufeff${JSON.stringify({ zeta: true, ...planWith(tasks) }, null, '\t')}\n`.replaceAll('\n', '\r\n'),
      encoding,
    );
  const repo = checkout({ [PLAN]: saved() });
  expect(repo.book().read().plan.activePhase.tasks[0]).toMatchObject({ id: '1', status: 'in_progress' });
  await repo.book().changeTask('T2', { status: 'done' });
  Object.assign(tasks[1], { status: 'done', updated: today() });
  expect(repo.read(PLAN)).toBe(saved().toString());
});

test('bad input is refused, and the plan stays as it is', async () => {
  const repo = checkout({ [PLAN]: planWith([{ id: 'T1', title: 'Store' }]) });
  const book = repo.book();
  const before = repo.read(PLAN);
  await expect(book.addTask({ id: 't1', title: 'Again' })).rejects.toThrow('already');
  await expect(book.addTask({ id: 'two words', title: 'x' })).rejects.toThrow('cannot be the id');
  await expect(book.addPhase({ id: 'p2', title: ' ' })).rejects.toThrow('title is empty');
  await expect(book.changeTask('T1', { status: 'finished' })).rejects.toThrow('not a status');
  await expect(book.activatePhase('p9')).rejects.toThrow('no phase "p9"');
  expect(repo.read(PLAN)).toBe(before);
  repo.write({ [PLAN]: `<<<<<<< HEAD\n${before}` });
  await expect(book.addPhase({ id: 'p2', title: 'x' })).rejects.toThrow('merge conflict');
});

test('writers that meet lose nothing', async () => {
  const repo = checkout({ [PLAN]: planWith([]) });
  await Promise.all(
    Array.from({ length: 12 }, (_, index) => repo.book().addTask({ id: `T${index}`, title: 'x' })),
  );
  expect(repo.json(PLAN).activePhase.tasks).toHaveLength(12);
});

test('a proposal of any kind changes nothing until it is applied, and is made only once', async () => {
  const repo = checkout({
    [PLAN]: planWith([{ id: 'T1', title: 'Store', resolution: 'Mine' }]),
    '.daedalus/roadmap/pending.json': { proposals: [{ id: 'P4', kind: 'other' }] },
  });
  await addRoadmapItem(repo.project, { title: 'Billing' });
  const changes = [
    { kind: 'task-status', task: 'T1', status: 'done', commits: ['a1b2c3d'], confidence: 'shown' },
    { kind: 'new-phase', phase: 'p0', title: 'Earlier', status: 'done' },
    { kind: 'new-task', phase: 'p0', task: 'T1', title: 'Found', status: 'done', resolution: 'In e4f5' },
    { kind: 'roadmap-status', item: 'R1', status: 'done' },
    { kind: 'lesson', text: 'Run the migrations first.', source: 'run k3x9' },
    { kind: 'task-status', task: 'T9', status: 'done' },
  ].map((change, index) => ({ ...change, key: `k${index}` }));
  const before = repo.read(PLAN);
  expect((await propose(repo.project, 'default', changes)).map(({ id }) => id)).toEqual([
    'P5',
    'P6',
    'P7',
    'P8',
    'P9',
    'P10',
  ]);
  expect(repo.read(PLAN)).toBe(before);

  const book = repo.book();
  await expect(book.decide('apply', ['P5', 'P77'])).rejects.toThrow('No proposal "P77"');
  const waiting = repo.read('.daedalus/roadmap/pending.json');
  for (const _ of ['once', 'again, as after a crash']) {
    repo.write({ '.daedalus/roadmap/pending.json': waiting });
    expect((await book.decide('apply', 'all')).failed.map(({ id }) => id)).toEqual(['P4', 'P10']);
    expect(repo.json(PLAN)).toMatchObject({
      phases: [{}, { id: 'p0', status: 'done', tasks: [{ title: 'Found', resolution: 'In e4f5' }] }],
      activePhase: {
        tasks: [{ status: 'done', resolution: 'Mine; Shipped in a1b2c3d', confidence: 'shown' }],
      },
    });
    expect(repo.read('.daedalus/lessons.md')).toBe('# Lessons\n\n- Run the migrations first. (run k3x9)\n');
  }
  expect(listRoadmap(repo.project, { open: true })).toEqual([]);
  await book.decide('drop', ['p4', 'P10']);
  expect(await propose(repo.project, 'default', changes)).toEqual([]);
  expect(await propose(repo.project, 'default', [{ kind: 'lesson', text: 'More.' }])).toMatchObject([
    { id: 'P11' },
  ]);
});

test('a roadmap that is a bare list stays one', async () => {
  const repo = checkout({ '.daedalus/roadmap/index.json': [{ id: 'ab12', title: 'Old', tags: ['x'] }] });
  await addRoadmapItem(repo.project, { title: 'New' });
  expect(repo.json('.daedalus/roadmap/index.json')).toEqual([
    { id: 'ab12', title: 'Old', tags: ['x'] },
    { id: 'R1', title: 'New', status: 'backlog', created: today() },
  ]);
});

test('capture proposes the tasks that new commits name, once, and leaves the plan alone', async () => {
  const repo = checkout();
  repo.commit('Finish T2 of an earlier phase');
  repo.write({ [PLAN]: planWith(['T1', 'T2', 'T3', '4'].map((id) => ({ id }))) });
  repo.commit('Plan');
  const before = repo.read(PLAN);
  const hash = repo.commit('Add the store (T1)');
  for (const message of ['Start T20 and T2.1, with 4 tests', 'WIP on T3']) repo.commit(message);
  expect(await captureCommits(repo.project, 'default')).toMatchObject([
    { task: 'T1', status: 'done', commits: [hash] },
  ]);
  expect(await captureCommits(repo.project, 'default')).toEqual([]);
  await repo.book().decide('drop', 'all');
  repo.commit('Finish task 4');
  expect(await captureCommits(repo.project, 'default')).toMatchObject([{ task: '4' }]);
  expect(repo.read(PLAN)).toBe(before);
});

test('a workstream is chosen by flag, variable, then setting, and its claims report collisions', async () => {
  const repo = checkout();
  const { project } = repo;
  expect(listWorkstreams(project, { others: true })).toEqual([]);
  await createWorkstream(project, 'web', { author: 'Web', use: true });
  expect(listWorkstreams(project, { others: true })).toEqual([]);
  await createWorkstream(project, 'api', { kind: 'session' });
  const withVariable = { ...project, env: { ...project.env, DAEDALUS_WORKSTREAM: 'api' } };
  expect([
    selectWorkstream(project),
    selectWorkstream(withVariable),
    selectWorkstream(withVariable, 'default'),
  ]).toEqual(['web', 'api', 'default']);
  expect(() => selectWorkstream(project, 'wbe')).toThrow('no workstream "wbe"');
  for (const id of ['WEB', 'default', '../x', 'web.pending'])
    await expect(createWorkstream(project, id)).rejects.toMatchObject({ name: 'InputError' });

  await claimPaths(project, ['billing/'], { cwd: `${repo.root}/src` });
  expect((await claimPaths(project, ['src/billing-ui'], { workstream: 'api' })).collisions).toEqual([]);
  expect((await claimPaths(project, ['src/billing/*.ts'], { workstream: 'api' })).collisions).toHaveLength(1);
  expect(repo.json('.daedalus/gameplans/web.json')).toMatchObject({
    owner: { id: 'web', kind: 'person', git_author: 'Web' },
    claims: ['src/billing/'],
  });
  expect(listWorkstreams(project, { others: true })).toMatchObject([{ id: 'api' }]);
  expect(await claimPaths(project, ['src/billing'], { release: true })).toMatchObject({
    claims: [],
    collisions: [],
  });
  await expect(claimPaths(project, ['../elsewhere'])).rejects.toThrow('is not a path in');
});
