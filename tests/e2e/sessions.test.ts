import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { expect, test } from '@jest/globals';
import {
  bash,
  DOUBLE,
  latch,
  LIBRARY,
  MODEL_KEY,
  result,
  testFile,
  write,
  WRONG_DOUBLE,
} from '../support/script.ts';
import { recordHistory } from '../support/temporal.ts';
import { eventually, git, useWorld, writeFiles } from '../support/world.ts';

const world = useWorld();
const clockFile = join(world.home, 'clock.json');
Object.assign(world.env, {
  TEST_CLOCK_FILE: clockFile,
  NODE_OPTIONS: `--require ${JSON.stringify(resolve('tests/support/bend-time.cjs'))}`,
});

const BRANCH = 'daedalus/sessions';
const MEMORY = '.daedalus/memory';
const ends = (summary: string, fields = {}) => result({ summary, more_to_do: false, ...fields });
/** Moves the task whose line has `word` to Done, as an agent would. */
const finish = (word: string, file = `${MEMORY}/tasks.md`) =>
  bash(
    `line=$(grep -m1 '^- .*${word}' ${file}); sed -i '/^- .*${word}/d' ${file}; sed -i "/^## Done/a $line" ${file}`,
  );
const section = (text: string, name: string) => text.split(/^## /m).find((each) => each.startsWith(name));

function editAsOwner(repo, edit: (read: (path: string) => string) => Record<string, string>) {
  git(repo.clone, 'fetch', '-q', repo.bare, BRANCH);
  git(repo.clone, 'checkout', '-q', '--detach', 'FETCH_HEAD');
  writeFiles(
    repo.clone,
    edit((path) => readFileSync(join(repo.clone, path), 'utf8')),
  );
  git(repo.clone, 'add', '-A');
  git(repo.clone, 'commit', '-qm', 'By the owner');
  git(repo.clone, 'push', '-q', repo.bare, `HEAD:${BRANCH}`);
  git(repo.clone, 'checkout', '-q', 'main');
}

async function startPushover() {
  const messages = [];
  const server = createServer(async (request, response) => {
    messages.push(await readJson(request));
    response.end('{"status":1}');
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const PUSHOVER_API_URL = `http://127.0.0.1:${server.address().port}`;
  return {
    messages,
    env: { PUSHOVER_API_URL, PUSHOVER_APP_TOKEN: 'dummy-app-token', PUSHOVER_USER_KEY: 'dummy-user-key' },
  };
}

test('three scheduled sessions, with a crash, an owner’s edit and a question between them', async () => {
  const crash = latch();
  const triple = {
    'lib.js': `${DOUBLE['lib.js']}exports.triple = (n) => n * 3;\n`,
    'test/triple.test.js': testFile('triples', 'assert.equal(lib.triple(2), 6)'),
  };
  const stints = [
    [
      write({
        'lib.js': DOUBLE['lib.js'],
        '.github/workflows/ci.yml': 'on: push\n',
        [`${MEMORY}/checkpoint.md`]: 'double is written. Next: its test.\n',
        [`${MEMORY}/lessons.md`]: '- Tests run with node --test.\n',
      }),
      finish('double'),
      crash.before(bash('true')),
      ({ turn }) => bash(`echo ${turn}`),
    ],
    [
      write(DOUBLE),
      finish('double'),
      bash(`sed -i '/^## Open/a ### Blocking: Should triple round its result?' ${MEMORY}/questions.md`),
      ends('Added double.'),
    ],
    [write(triple), finish('triple'), ends('Added triple.')],
    [
      write({ 'half.js': '' }),
      bash(`sed -i '/^## Done/a - Add half' ${MEMORY}/tasks.md`),
      ends('Added half.'),
    ],
    [ends('Later.')],
  ];
  const { repo, model, cli } = await world.scenario(
    { autonomous: ({ visit }) => stints[visit] },
    {
      ...LIBRARY,
      [`${MEMORY}/tasks.md`]: '# Tasks\n\n## Backlog\n\n- [You] Add double\n\n## In Progress\n\n## Done\n',
      [`${MEMORY}/lessons.md`]: '# Lessons\n\n- Keep lib.js free of imports.\n',
    },
  );
  const pushover = await startPushover();
  const state = (name: string) => repo.show(BRANCH, `${MEMORY}/${name}.md`);
  const listed = (holds) =>
    eventually(async () => {
      const [schedule] = (await world.cli(['schedule', 'list', repo.name])).json;
      return holds(schedule) ? schedule : sleep(700);
    });
  const ended = (count: number) =>
    listed(({ sessions }) => sessions.filter((each) => each.ended_at).length === count);

  // The worker has no keys of its own, and neither has any later command but these.
  await world.cli(['up']);
  const add = (...when: string[]) =>
    cli(['schedule', 'add', repo.name, '--max-turns', '7', ...when], pushover.env);
  expect((await add('--every', '5s', '--branch', 'main')).exitCode).toBe(2);
  expect((await add('--every', '5s')).json).toMatchObject({ name: 'daily', branch: BRANCH, max_turns: 7 });

  await crash.reached;
  process.kill(world.workerPid(), 'SIGKILL');
  for (const { kill } of await world.sandboxes()) await kill();
  editAsOwner(repo, (read) => ({
    [`${MEMORY}/tasks.md`]: read(`${MEMORY}/tasks.md`).replace(
      'Add double\n',
      'Add double\n- [You] Add triple\n',
    ),
    [`${MEMORY}/lessons.md`]: `${read(`${MEMORY}/lessons.md`)}- No new dependencies.\n`,
    'NOTES.md': 'Mine.\n',
  }));
  crash.open();
  await world.cli(['up']);

  const {
    sessions: [second, first],
    ticks,
  } = await ended(2);
  expect(first.outcome).toMatch(/used all its turns.* 0 tasks done/);
  expect(ticks.map(({ outcome }) => outcome)).toContain('skipped');
  const resumed = model.briefs('autonomous')[1];
  expect(resumed).toContain('double is written. Next: its test.');
  expect(resumed).toMatch(/## In Progress\s+- \[You\] Add double/);
  expect(resumed).toMatch(/not saved: .github\/workflows\/ci.yml/);
  expect(state('lessons')).toBe(
    '# Lessons\n\n- Keep lib.js free of imports.\n- No new dependencies.\n- Tests run with node --test.\n',
  );
  const [pull] = repo.pulls();
  const proven = repo.tip(pull.head);
  expect(second.pr_url).toContain(`/pull/${pull.number}`);
  expect(pull.body).toContain(`on ${proven}`);
  expect(section(state('tasks'), 'Done')).toContain(
    `Add double\n  - Daedalus: the gate passed on ${proven.slice(0, 12)}`,
  );

  // The question waits across ticks, which cost nothing.
  const [calls, tip] = [model.calls.length, repo.tip(BRANCH)];
  const { json: nightly } = await add('--cron', '0 */6 1 1 *', '--time-zone', 'asia/tokyo');
  expect(nightly).toMatchObject({ replaced: true, time_zone: 'Asia/Tokyo' });
  expect(nightly.next[0]).toMatch(/-12-31T15:00|-01-01T0[39]:00|-12-31T21:00/);
  // Meanwhile the desk's history fills up, and it continues as new.
  const connection = await Connection.connect({ address: (await world.cli(['up'])).json.temporal.address });
  const temporal = new Client({ connection });
  const [
    {
      desk: { workflowId: deskId },
    },
  ] = (await temporal.schedule.getHandle(nightly.id).describe()).action.args;
  const desk = temporal.workflow.getHandle(deskId);
  const firstLife = await desk.describe();
  for (let { historyLength } = firstLife; historyLength < 1000; historyLength += 50)
    await Promise.all(Array.from({ length: 50 }, () => desk.signal('answer', 'ask-none', '')));
  for (const _ of [1, 2, 3])
    expect((await world.cli(['schedule', 'trigger', repo.name])).json.outcome).toBe('idle');
  expect([model.calls.length, repo.tip(BRANCH)]).toEqual([calls, tip]);
  expect((await desk.describe()).runId).not.toBe(firstLife.runId);

  const { json: inbox } = await world.cli(['inbox']);
  expect(inbox).toEqual([
    expect.objectContaining({ kind: 'question', blocking: true, title: 'Should triple round its result?' }),
  ]);
  expect((await world.cli(['approve', inbox[0].id])).exitCode).toBe(2);
  await world.cli(['answer', inbox[0].id, 'No rounding.\n## Really']);
  const last = await ended(3);
  expect(last.ticks.find(({ outcome }) => outcome === 'session').cause).toBe('answer');
  expect(model.briefs('autonomous')[2]).toMatch(
    /Answer: No rounding\.[^]*The owner has answered: “Should triple/,
  );
  expect(section(state('questions'), 'Resolved')).toContain('No rounding.');
  expect(section(state('tasks'), 'Done')).toMatch(/Add double[^]*Add triple/);
  expect(state('worklog').match(/^## .*: session /gm)).toHaveLength(3);

  expect([repo.pulls().length, repo.tip('main')]).toEqual([1, git(repo.clone, 'rev-parse', 'main')]);
  expect(git(repo.bare, 'log', '--format=', '--name-only', `main..${pull.head}`).split(/\n+/).sort()).toEqual(
    ['NOTES.md', 'lib.js', 'lib.js', 'test/double.test.js', 'test/triple.test.js'],
  );
  expect(git(repo.bare, 'log', '--all', '--format=%h', '--', '.github')).toBe('');
  await eventually(() => pushover.messages.length === 5);
  expect(pushover.messages.map(({ priority }) => priority).sort()).toEqual([-1, -2, -2, -2, 1]);

  // What a person has approved stays as it is.
  const [people, approved] = [world.github.people('acme', repo.name), repo.tip(pull.head)];
  await people.review(pull.number, { verdict: 'approved' });
  expect((await cli(['schedule', 'run', repo.name])).json.outcome).toContain('waits until it is merged');
  expect(repo.tip(pull.head)).toBe(approved);

  // Once it is merged, sessions go on from the base. 28 ticks that fall due at once start one.
  await people.merge(pull.number);
  await temporal.schedule
    .getHandle(nightly.id)
    .backfill({ start: new Date('2019-06-01'), end: new Date('2026-06-01') });
  const caughtUp = await ended(5);
  expect([caughtUp.sessions.length, caughtUp.missed_ticks > 20]).toEqual([5, true]);
  expect(model.briefs('autonomous')[4]).not.toMatch(/waits to be merged|was closed/);
  expect(git(repo.bare, 'diff', '--name-only', 'main', BRANCH, '--', '.', `:!${MEMORY}`)).toBe('half.js');

  const { info } = await temporal.schedule.getHandle(nightly.id).describe();
  const histories = {
    desk: desk.workflowId,
    session: second.id,
    tick: info.recentActions.at(-1).action.workflow.workflowId,
  };
  for (const [name, id] of Object.entries(histories)) await recordHistory(name, world, id);
  await connection.close();

  expect((await world.cli(['schedule', 'pause', repo.name])).json[0]).toMatchObject({
    paused: true,
    next: [],
  });
  expect((await world.cli(['schedule', 'resume', repo.name])).json[0].paused).toBe(false);
  await world.cli(['schedule', 'remove', repo.name]);
  expect((await world.cli(['schedule', 'list'])).json).toEqual([]);
});

test('a schedule follows its repo’s entry, takes back a task whose run is gone, and outlasts work that git refuses', async () => {
  const stints = [
    [
      bash(
        `echo '- Kept.' >>${MEMORY}/lessons.md; printf '[submodule "a"]\\npath=a\\nurl=-x\\n' >.gitmodules`,
      ),
      ends('Never saved.'),
    ],
    [ends('Nothing to do.')],
  ];
  const { repo, model, cli } = await world.scenario({ autonomous: ({ visit }) => stints[visit] });
  const listed = async () => (await world.cli(['schedule', 'list'])).json;
  await world.cli(['repos', 'add', 'before', repo.bare]);
  const { json: added } = await cli([
    'schedule',
    'add',
    'before',
    '--cron',
    '0 0 1 1 MON',
    '--time-zone',
    'Asia/Tokyo',
  ]);
  await world.cli(['repos', 'rename', 'before', 'after']);
  expect(await listed()).toEqual([
    expect.objectContaining({ id: added.id, repo: 'after', next: added.next }),
  ]);

  const { json: refused } = await cli(['schedule', 'run', 'after']);
  expect(refused.error).toMatch(/Only the state files were saved.*Git refused/);
  expect(repo.show(BRANCH, `${MEMORY}/lessons.md`)).toContain('- Kept.');
  expect(repo.show(BRANCH, `${MEMORY}/worklog.md`)).toContain('Only the state files were saved');

  editAsOwner(repo, () => ({
    [`${MEMORY}/tasks.md`]: '## In Progress\n- Big\n  - Daedalus: with the pipeline, in run bcdfghjk\n',
  }));
  const tick = await eventually(async () => {
    const { json } = await world.cli(['schedule', 'trigger', 'after']);
    return json.outcome === 'session' && json;
  });
  expect(tick.repo).toBe('after');
  await eventually(
    async () => (await listed())[0].sessions.every((each) => each.ended_at) && model.briefs('autonomous')[1],
  );
  expect(model.briefs('autonomous')[1]).toMatch(/## Backlog\s+- Big\n.*ended without proven work/);

  await world.cli(['repos', 'remove', 'after', '--force']);
  expect(await listed()).toEqual([]);
});

test('a red claim is not done, an answer in the file starts a session, and a task goes to the pipeline', async () => {
  const stints = [
    [
      write({
        ...WRONG_DOUBLE,
        '.claude/questions.md': '## Open\n### 🛑 Which licence?\n**Answer:** MIT, I say.\n',
      }),
      finish('double', '.claude/tasks.md'),
      ends('It works, trust me.'),
    ],
    [
      bash('git checkout main -- lib.js && rm test/double.test.js'),
      ends('Too large.', {
        hand_off: [{ task: 'Add double', request: 'Add a double function.', criteria: ['It doubles.'] }],
      }),
    ],
  ];
  const { repo, model, cli } = await world.scenario(
    { autonomous: ({ visit }) => stints[visit], fix: [{ status: 400, message: 'No.' }] },
    {
      ...LIBRARY,
      '.claude/tasks.md': '\ufeff## Backlog\r\n- [ ] Add double\r\n\r\n## Done\r\n',
      '.claude/lessons-learned.md': '',
    },
  );
  writeFiles(world.home, { 'mine.md': 'Do as the list says.' });
  const { json: first, exitCode } = await cli(['schedule', 'run', repo.name, '--prompt', 'mine.md']);
  const tasks = () => repo.show(BRANCH, '.claude/tasks.md');
  expect([exitCode, first.phase, repo.pulls()]).toEqual([1, 'failed', []]);
  expect(section(tasks(), 'In Progress')).toContain('- [ ] Add double\n  - Daedalus: not done yet');
  expect(repo.show(BRANCH, 'lib.js')).toBe(WRONG_DOUBLE['lib.js']);
  expect(git(repo.bare, 'ls-tree', '--name-only', BRANCH)).not.toContain('.daedalus');

  await eventually(async () => (await world.cli(['inbox'])).json.length === 1);
  writeFiles(world.home, { 'mine.md': 'Hand it over.' });
  editAsOwner(repo, (read) => ({
    '.claude/questions.md': read('.claude/questions.md').replace(/Answer:$/m, 'Answer: ISC'),
  }));
  await eventually(() => section(tasks(), 'Done').includes('delivered in') || sleep(500));
  expect(model.briefs('autonomous')[1]).toMatch(/Answer: ISC[^]*Hand it over\./);
  expect(model.briefs('planner')[0]).toContain('It doubles.');
  expect(section(tasks(), 'Done')).toContain(
    `- [x] Add double\n  - Daedalus: the gate passed on ${repo.tip(repo.pulls()[0].head).slice(0, 12)}`,
  );
});

test('init has an agent fill in the files, and a stall, the budget and a rate limit each lose nothing', async () => {
  const note = (text: string) => bash(`echo '- ${text}' | tee -a ${MEMORY}/lessons.md >>work.txt`);
  const stints = [
    [bash(`sed -i '/^## Backlog/a - Add double' ${MEMORY}/tasks.md; touch stray`), ends('Filled in.')],
    [note('stalled'), () => (writeFileSync(clockFile, '{"speed":1000}'), bash('sleep 500'))],
    [note('spent'), ends('Never reached.')],
    [note('limited'), { status: 429, message: 'Slow down.', headers: { 'retry-after': '3600' } }],
  ];
  const { repo, model, cli } = await world.scenario({ autonomous: ({ visit }) => stints[visit] });
  const { json } = await world.cli(['init', '--describe', 'A library of sums.'], model.env, repo.clone);
  expect(json.changes).toContainEqual(
    expect.objectContaining({ path: `${MEMORY}/tasks.md`, action: 'update' }),
  );
  expect(model.briefs('autonomous')[0]).toContain('A library of sums.');
  expect(git(repo.clone, 'branch', '--format=%(refname:short)')).toBe('main');
  expect(git(repo.clone, 'ls-files', '-o', '--exclude-standard', MEMORY, 'stray').split('\n')).toHaveLength(
    5,
  );
  repo.push({});

  const run = async (...args: string[]) => (await cli(['schedule', 'run', repo.name, ...args])).json;
  expect((await run()).error).toContain('No file changed for 30 minutes');
  writeFileSync(clockFile, '{}');
  expect(model.briefs('autonomous')[1]).toMatch(/## Backlog\s+- Add double/);
  repo.push({ 'later.txt': 'On the base.\n' });
  expect((await run('--budget', '0.001')).outcome).toContain('has spent its budget');
  expect((await run()).outcome).toContain('answered 429');
  expect(repo.show(BRANCH, 'work.txt')).toBe('- stalled\n- spent\n- limited\n');
  expect(repo.show(BRANCH, `${MEMORY}/lessons.md`)).toBe('# Lessons\n\n- stalled\n- spent\n- limited\n');
  expect(repo.show(BRANCH, 'later.txt')).toBe('On the base.\n');
});

test('up --install hands the worker to systemd, with no key in its unit, and down --uninstall undoes that', async () => {
  // It stands in for systemctl: it starts what the unit names, with only the unit's variables.
  writeFiles(world.home, {
    'bin/systemctl': `#!/bin/sh
echo "$*" >>"$HOME/asked"
[ "$2" = enable ] || exit 0
words=$(sed -n "s/^Environment=//p" "$HOME/.config/systemd/user/$4" | tr '\\n' ' ')
exec >/dev/null 2>&1
eval "env -i HOME='$HOME' $words $(sed -n 's/^ExecStart=//p' "$HOME/.config/systemd/user/$4")" &
`,
  });
  chmodSync(join(world.home, 'bin/systemctl'), 0o755);
  const env = { PATH: `${world.home}/bin:${world.env.PATH}`, ANTHROPIC_API_KEY: MODEL_KEY };
  const before = (await world.cli(['up'])).json;
  const { json } = await world.cli(['up', '--install'], env);
  expect([json.temporal.pid, json.worker.pid === before.worker.pid]).toEqual([before.temporal.pid, false]);
  expect(readFileSync(json.unit, 'utf8')).not.toMatch(/dummy-/);
  expect((await world.cli(['down', '--uninstall'], env)).json.worker).toBe(true);
  expect(existsSync(json.unit)).toBe(false);
  expect(readFileSync(join(world.home, 'asked'), 'utf8')).toMatch(
    /--user enable --now (\S+)\n--user disable --now \1\n$/,
  );
});
