import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { followed } from '../support/follow-up.ts';
import { commitIn, edictText, GAMEPLAN, gameplanWith } from '../support/memory-repo.ts';
import {
  bash,
  DOUBLE,
  lastOutput,
  latch,
  LIBRARY,
  plan,
  result,
  review,
  say,
  write,
} from '../support/script.ts';
import { recordHistory } from '../support/temporal.ts';
import { git, useWorld, writeFiles } from '../support/world.ts';

const world = useWorld();

test('a reconstruction goes back for a failed check and for the critic, and ends as pending entries', async () => {
  const repo = world.repo({
    ...LIBRARY,
    [GAMEPLAN]: gameplanWith([
      { id: 'T1', title: 'Doubling' },
      { id: 'T2', title: 'Halving' },
    ]),
  });
  // It is on no branch, and was never pushed.
  git(repo.clone, 'checkout', '-q', '--detach');
  const work = commitIn(repo.clone, 'wip', DOUBLE);
  const done = (task: string, commit: string) => ({
    task,
    proposed_status: 'done',
    confidence: 'shown',
    basis: 'diffs',
    commits: [commit],
    files: [],
  });
  const empty = {
    phases: [],
    roadmap: [],
    roadmap_unchanged: [],
    conflicts: [],
    context_commits: [],
    files: [],
  };
  const verdicts = [
    { entry: 'update:T1', verdict: 'holds', evidence: 'It is in lib.js.' },
    { entry: 'update:T2', verdict: 'refuted', evidence: 'Nothing halves.' },
  ];
  const model = await world.model({
    mnemosyne: ({ visit }) => [
      ...(visit === 0 ? [bash('git log -1 --format=%H')] : []),
      result({
        ...empty,
        updates: [done('T1', [1, 2].includes(visit) ? work : 'abc1234'), done('T2', work)],
      }),
    ],
    momus: [result({ summary: 'Half of it holds.', verdicts })],
  });
  const cli = (...args: string[]) => world.cli(args, model.env, repo.clone);

  const { exitCode, json, stderr } = await cli('reconstruct', 'run');

  expect({ exitCode, stderr }).toMatchObject({ exitCode: 0 });
  expect(json).toMatchObject({
    phase: 'done',
    added: [{ task: 'T1', status: 'done' }],
    left_out: [{ entry: 'update:T2' }],
  });
  expect(Object.keys(json.cost_by_role).sort()).toEqual(['mnemosyne', 'momus']);
  expect(lastOutput(model.of('mnemosyne')[1])).toContain(work);
  expect(model.briefs('mnemosyne')).toEqual([
    expect.stringMatching(/T2 \[pending\] Halving[^]*\+exports.double/),
    expect.stringContaining('cites abc1234, which is not the hash'),
    expect.stringContaining('update:T2 is refuted: Nothing halves.'),
  ]);
  expect(model.briefs('momus')).toHaveLength(2);
  expect(git(repo.clone, 'diff')).toBe('');
  expect((await cli('runs')).json).toMatchObject([{ id: json.id }]);
  expect((await cli('gameplan', 'pending', 'import', json.proposal)).json).toMatchObject({ added: [] });
  expect((await cli('reconstruct', 'check', json.proposal)).exitCode).toBe(0);
  await recordHistory('reconstruct', world, json.id);

  expect(await cli('reconstruct', 'run')).toMatchObject({
    exitCode: 3,
    json: { blocked_reason: expect.stringContaining('still fails its check') },
  });
  expect(model.briefs('mnemosyne')).toHaveLength(6);
});

test('an edict is built with the project’s memory, waits for a dissent, follows its amendment, and is proposed as done', async () => {
  const [edict, dissent] = ['docs/edicts/0001-double.md', 'docs/edicts/dissents/0001-daedalus.md'];
  const files = {
    ...LIBRARY,
    [edict]: edictText(1, 'accepted'),
    'docs/edicts/0002-later.md': edictText(2, 'accepted', 'Depends on: 1\n'),
    [GAMEPLAN]: gameplanWith([{ id: 'T1', title: 'Doubling', edict: 1 }]),
    '.gitignore': 'pending.json\nlessons.md\nconfig.json\n',
  };
  const repo = world.repo(files, {
    path: join(
      world.home,
      `repo${readdirSync(world.home).filter((name) => /^repo\d/.test(name)).length + 1}`,
    ),
    ...{ follow_up: true, merge: 'approved' },
  });
  writeFiles(repo.clone, { '.daedalus/lessons.md': '- Never use a loop.\n' });
  const judge = latch();
  const model = await world.model({
    planner: [bash('cat /daedalus/brief/lessons.md'), plan()],
    implementer: [write({ ...DOUBLE, [edict]: `${files[edict]}- Tests\n` }), say('Done.')],
    reviewer: ({ visit }) => [
      visit === 0
        ? judge.before(review('pass'))
        : visit === 1
          ? review('block', 'It overflows.')
          : review('pass'),
    ],
  });
  const cli = (...args: string[]) => world.cli(args, model.env);
  const inClone = (...args: string[]) => world.cli(args, model.env, repo.clone);
  await inClone('config', '--project', 'ariadne.judge_model', 'claude-haiku-4-5');
  const process = async () => (await cli('ariadne', 'process', '--repo', repo.name, '--auto-commit')).json;

  const states = await process();

  expect(states).toMatchObject([
    { edict: 1, state: 'started' },
    { edict: 2, state: 'held' },
  ]);
  const [{ run: id }] = states;
  await judge.reached;
  await inClone(
    'edict',
    'dissent',
    '1',
    '--objection',
    'Too narrow',
    '--why',
    'Negatives',
    '--instead',
    'Cover them',
  );
  judge.open();
  expect((await world.settled(id)).blocked_reason).toContain(`paused by ${dissent}`);
  expect(repo.branches()).toEqual(['main']);

  await inClone('edict', 'resolve-dissent', '0001-daedalus', '--outcome', 'amended', '--note', 'Agreed');
  const amended = edictText(1, 'accepted', '', '`double(-4)` is -8');
  repo.push({ [edict]: amended });
  await cli('resume', id);

  const status = await world.settled(id);
  expect(status).toMatchObject({ phase: 'done' });
  expect(repo.show(status.branch, edict)).toBe(amended.replace('accepted', 'done'));
  expect(repo.tip(status.branch)).toBe(status.current_sha);
  expect(model.briefs('planner')[0]).toMatch(/Next task: T1 Doubling[^]*Never use a loop/);
  expect(lastOutput(model.of('planner')[1])).toContain('Never use a loop');
  expect(model.briefs('reviewer').map((brief) => /<request>[^]*?1\. (.*)/.exec(brief)[1])).toEqual([
    '`double(4)` is 8',
    '`double(-4)` is -8',
    '`double(-4)` is -8',
  ]);
  expect(JSON.parse(model.of('reviewer')[0].body).model).toBe('claude-haiku-4-5');
  expect((await inClone('gameplan', 'pending')).json.proposals).toMatchObject([
    { task: 'T1', status: 'done', commits: expect.arrayContaining([status.current_sha]) },
    { kind: 'lesson', text: expect.stringContaining('It overflows.') },
  ]);
  expect(readFileSync(join(repo.clone, GAMEPLAN), 'utf8')).toBe(files[GAMEPLAN]);
  expect(await process()).toMatchObject([{ state: 'done', run: id }, { state: 'held' }]);
  await recordHistory('edict', world, id);

  const heldBy = (text: string) => followed(world, id, ({ problem }) => problem?.reason.includes(text));
  await inClone('edict', 'dissent', '1', '--objection', 'Too late', '--why', 'Frozen', '--instead', 'Wait');
  await world.github.people('acme', repo.name).review(repo.pulls()[0].number, { verdict: 'approved' });
  await heldBy('paused by docs/edicts/dissents/0001-daedalus-2.md');
  repo.push({ [edict]: amended.replace('Tripling', 'Halving') });
  await inClone('edict', 'resolve-dissent', '0001-daedalus-2', '--outcome', 'amended');
  repo.push({});
  await heldBy('has been amended since');
  expect(repo.show('main', 'lib.js')).toBe(LIBRARY['lib.js']);
  repo.push({ [edict]: amended });
  await followed(world, id, ({ state }) => state === 'merged');
});

test('work without approved intent waits for a person, and so does its risky change', async () => {
  const { repo, model, cli } = await world.scenario({ planner: [plan(undefined, { risk_class: 'medium' })] });
  const ariadne = (...args: string[]) => cli(['ariadne', ...args]);

  const { id } = (await ariadne('plans', 'new', 'Add double', '--repo', repo.name, '--auto-commit')).json;

  await world.settled(id);
  expect((await ariadne('status', '--repo', repo.name)).json).toMatchObject({
    plans: [{ run: id }],
    reviews: [],
  });
  expect((await ariadne('review', 'approve', id)).exitCode).toBe(2);
  expect(model.of('implementer')).toEqual([]);
  await ariadne('plans', 'reject', id, 'Keep it small');
  await world.settled(id);
  expect(model.briefs('planner')[1]).toContain('Keep it small');
  await ariadne('plans', 'approve', id, '--by', 'owner');
  expect((await world.settled(id)).blocked_reason).toContain('Its risk is medium.');
  expect((await ariadne('review', 'show', id)).json.diff).toContain('+exports.double');
  await ariadne('review', 'approve', id);
  expect((await world.settled(id)).phase).toBe('done');
  expect((await world.spawn(['logs', id])).stdout).toContain(`owner answered ${id}-2: approve`);
});

test('a plan file is built as approved, and its change goes back when it is rejected', async () => {
  const { repo, model, cli } = await world.scenario({
    fix: [write({ 'NOTES.md': 'Doubles.\n' }), say('Done.')],
  });
  writeFiles(world.home, { 'plan.yaml': 'goal: Add double\ntasks:\n  - id: a\n    description: Add it\n' });

  const { id } = (
    await cli(['ariadne', 'plans', 'approve', 'plan.yaml', '--repo', repo.name, '--by', 'owner'])
  ).json;

  expect((await world.settled(id)).blocked_reason).toContain('waits for your approval');
  await cli(['ariadne', 'review', 'reject', id, 'Write it down']);
  await world.settled(id);
  expect((await cli(['ariadne', 'review', 'show', id])).json.diff).toContain('+Doubles.');
  expect([model.of('planner'), model.briefs('fix'), repo.branches()]).toEqual([
    [],
    [expect.stringContaining('Write it down')],
    ['main'],
  ]);
});
