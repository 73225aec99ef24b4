import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { CHROMIUM, openDashboard } from '../support/browser.ts';
import { bash, DOUBLE, latch, LIBRARY, plan, result, review, say, textOf, write } from '../support/script.ts';
import { TICKET } from '../support/tickets.ts';
import { eventually, useWorld, writeFiles } from '../support/world.ts';

const world = useWorld();
const withBrowser = CHROMIUM || process.env.CI ? test : test.skip;
const MARKUP = '<img src=/pwned onerror=alert(1)>';

async function departuresFromOpenApi(api, paths: Record<string, string>) {
  const { json: description } = await api('/api/openapi.json');
  const ajv = new Ajv2020({ strict: false, allErrors: true });
  const departures = [];
  for (const [route, path] of Object.entries(paths)) {
    const { schema } = description.paths[route].get.responses[200].content['application/json'];
    const { status, json } = await api(path);
    if (status !== 200 || !ajv.validate({ ...schema, components: description.components }, json))
      departures.push(`${route}: ${status} ${ajv.errorsText()}`);
  }
  return departures;
}

withBrowser(
  'a person logs in, starts a run, watches it, steers it, answers its pauses and reads what came of it',
  async () => {
    const [first, second] = [latch(), latch()];
    const tasks = [
      { id: 'double', description: 'Add double to lib.js, with a test.' },
      { id: 'readme', description: 'Describe the library in a README.' },
      { id: 'example', description: 'Show double in an example.', depends_on: ['double'] },
    ];
    const { repo, model } = await world.scenario({
      planner: [plan(tasks)],
      implementer: ({ task }) =>
        ({
          double: [
            bash('cat lib.js'),
            first.before(bash(`echo '${MARKUP} seen'`)),
            second.before(write(DOUBLE)),
            say('Added double.'),
          ],
          readme: [write({ 'README.md': '# lib\n' }), say('Wrote the README.')],
          example: [write({ 'example.md': `${MARKUP}\n\u202eturned\n` }), say('Added the example.')],
        })[task],
      reviewer: [review('advisory', `Name the argument. ${MARKUP}`)],
    });
    await using web = await openDashboard(world, model.env);
    const { page, press, follow, sees, look, faults } = web;
    const box = (title: string, state: string) =>
      page
        .locator('.box', { has: page.getByText(title, { exact: true }) })
        .getByText(state, { exact: true })
        .waitFor();

    await page.goto(web.url);
    await page.getByLabel('Access token').fill('a guess');
    await page.keyboard.press('Enter');
    await sees('That is not the access token');
    await look('login');
    await page.getByLabel('Access token').fill(web.token);
    await page.keyboard.press('Enter');
    await sees('Nothing waits for you');

    await press('New run');
    await page.keyboard.type('Add a double function');
    await page.getByLabel('Repo').fill('nowhere');
    await page.getByLabel('Let me approve the plan').check();
    await page.getByLabel('Let me approve the diff').check();
    await press('Start the run');
    await page.getByRole('alert').getByText('nowhere').waitFor();
    await look('new-run');
    await page.getByLabel('Repo').fill(repo.name);
    await page.keyboard.press('Enter');
    await page.waitForURL(/runs\/\w{8}$/);
    const id = page.url().slice(-8);

    await sees('The plan waits for your approval');
    await sees('Describe the library in a README.');
    await press('Approve');
    await box('double', 'running');
    await box('readme', 'done');
    await box('example', 'waiting');
    await first.reached;
    await look('run');

    await page.getByLabel('Steer the agents').fill('Keep it on one line.');
    await page.keyboard.press('Control+Enter');
    await sees('Sent to the agents');
    await eventually(async () => (await web.api(`/api/runs/${id}`)).json.steering_room);
    await page.locator('a.box', { hasText: 'Add double to lib.js' }).click();
    const transcript = page.getByRole('log');
    await transcript.getByText('exports.add = (a, b)').waitFor();
    first.open();
    await transcript.getByText(`${MARKUP} seen`, { exact: true }).waitFor();
    await look('transcript');
    second.open();

    await follow(/^Inbox/);
    const item = page.getByRole('article', { name: 'diff: Add a double function' });
    await item.getByText('exports.double = (n) => n * 2;').waitFor();
    await item.getByText(MARKUP).waitFor();
    await item.getByText('‹U+202E›turned').waitFor();
    expect(await page.title()).toBe('(1) Inbox · Daedalus');
    expect(textOf(model.of('implementer').findLast(({ task }) => task === 'double'))).toContain(
      'Keep it on one line.',
    );
    expect((await web.api(`/api/runs/${id}/results`)).json.proofs).toMatchObject([
      { proof: { result: 'green' } },
    ]);
    await look('inbox');
    expect(repo.pulls()).toEqual([]);
    await press('Approve');
    await sees('Nothing waits for you');

    await follow('Runs');
    await page.getByRole('row', { name: /Add a double function.* done 3 of 3/ }).waitFor();
    await look('runs');
    await follow('Add a double function');
    const { json: status } = await web.api(`/api/runs/${id}`);
    expect(await page.getByRole('link', { name: 'Pull request' }).getAttribute('href')).toBe(status.pr_url);
    expect(await page.getByRole('link', { name: 'Temporal' }).getAttribute('href')).toBe(status.temporal_url);
    await box('test gate', 'done');
    await page.getByRole('img', { name: /^Cost by role: .*implementer/ }).waitFor();
    await look('done');
    await follow('Diff');
    await sees('exports.double = (n) => n * 2;');
    await follow('Proof');
    await sees('The tests fail, by assertion.');
    await look('proof');
    await follow('Findings');
    await sees(`Name the argument. ${MARKUP}`);
    await look('findings');
    await follow('Cost');
    await page.getByRole('img', { name: `Cost by repo: ${repo.name}` }).waitFor();
    await look('cost');

    const { json: spans } = await web.api(`/api/runs/${id}/timeline`);
    const [double, readme] = ['double', 'readme'].map((task) =>
      spans.find(({ label }) => label === `implementer ${task}`),
    );
    expect(readme.started_at < double.ended_at && double.started_at < readme.ended_at).toBe(true);
    const parts = ['', '/events', '/timeline', '/results', '/diff', '/files'];
    expect(
      await departuresFromOpenApi(web.api, {
        ...Object.fromEntries(parts.map((part) => [`/api/runs/{id}${part}`, `/api/runs/${id}${part}`])),
        '/api/runs/{id}/transcripts/{name}': `/api/runs/${id}/transcripts/${double.step}.1.jsonl`,
        '/api/runs': '/api/runs',
        '/api/cost': '/api/cost',
      }),
    ).toEqual([]);
    const listed = async (query: string) => (await web.api(`/api/runs?${query}`)).json.runs?.length;
    expect([
      await listed(`repo=${repo.name}`),
      await listed("repo=x' OR ''='"),
      await listed('phase=failed'),
    ]).toEqual([1, 0, 0]);
    expect((await web.api('/api/runs?cursor=nonsense')).status).toBe(400);
    expect((await web.api(`/api/runs/${id}/transcripts/..%2Fworker.log`)).status).toBe(400);
    expect(faults).toEqual([]);

    // An open dashboard does not undo `down`, and it finds the server that comes after.
    await world.cli(['down']);
    await sees('The service is stopped');
    expect(existsSync(join(world.dataDir, 'worker.json'))).toBe(false);
    await world.cli(['up']);
    await page.getByText('The service is stopped').waitFor({ state: 'detached' });
    expect(await listed('')).toBe(1);

    await press('Log out');
    await page.getByLabel('Access token').waitFor();
  },
);

withBrowser('a person reads about a project, renames it, starts it, and types in its terminal', async () => {
  const folder = join(world.home, 'shop');
  writeFiles(folder, {
    '.daedalus/progress.json': JSON.stringify({
      progressPct: 40,
      projectVersion: '0.3.0',
      vision: `A small shop. ${MARKUP}`,
    }),
    'ROADMAP.md':
      '## Current Sprint\n### Sprint 2: Checkout (v0.4.0)\nGoal: Take payments.\n\n| # | Item | Status |\n|---|---|---|\n| 1 | Basket | Done |\n| 2 | Receipts | In Progress |\n',
    '.daedalus/roadmap/gameplan.json': JSON.stringify({
      phases: [{ id: 'P1', title: 'Payments', status: 'in_progress' }],
      activePhase: {
        id: 'P1',
        title: 'Payments',
        tasks: [{ id: 'T1', title: 'Charge a card', status: 'done' }],
      },
    }),
  });
  const target = world.sandbox === 'docker' ? ['--set', 'target=agent'] : [];
  expect((await world.cli(['repos', 'add', 'shop', folder, ...target])).exitCode).toBe(0);
  const lines = Array.from({ length: 80 }, (_, index) => `- row ${index + 1} ✓`).join('\n');
  const model = await world.model({
    workbench: [(call) => say(textOf(call).includes('count für mich') ? lines : 'Fine.')],
  });
  await using web = await openDashboard(world, model.env);
  const { page, press, look, faults } = web;
  const screen = page.locator('.xterm-rows');

  await page.goto(`${web.url}/?token=${web.token}`);
  expect(page.url()).toBe(`${web.url}/`);
  await page.getByRole('link', { name: 'Projects' }).click();
  await page.getByRole('link', { name: 'shop' }).click();
  for (const text of [
    '40%',
    '0.3.0',
    `A small shop. ${MARKUP}`,
    'Receipts',
    'Charge a card',
    'phase-tasks-all-done',
  ])
    await page.getByText(text).first().waitFor();
  await look('project');
  await press('Rename');
  await page.getByLabel('New name').fill('store');
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'store', exact: true }).waitFor();
  expect(readFileSync(join(world.home, 'config/repos.yaml'), 'utf8')).toContain('store:');

  try {
    await press('Start');
    await page.getByRole('link', { name: 'Attach' }).click();
    await screen.getByText('bypass').first().waitFor();
    await page.keyboard.type('count für mich');
    await screen.getByText('mich').first().waitFor();
    await page.keyboard.press('Enter');
    await eventually(async () => /row 80 ✓/.test(await screen.innerText()));

    // Nothing more is printed, so what a new page shows was captured.
    await page.reload();
    await eventually(async () => /row 80 ✓/.test(await screen.innerText()));
    await look('terminal');
    await eventually(async () => {
      await press('History');
      return /row 1 ✓/.test(await screen.innerText());
    }, 30);
    await page.getByRole('link', { name: 'Projects' }).click();
    await page.getByRole('row', { name: /store.* running/ }).waitFor();
    await look('projects');
    await press('Stop');
    await press('Stop');
    await page.getByRole('row', { name: /store.* stopped/ }).waitFor();
  } finally {
    await world.cli(['stop', 'store']);
  }
  const parts = ['state', 'dashboard', 'sprints', 'roadmap', 'backlog', 'strategic-roadmap', 'memory'];
  const routes = parts.map((part) => [`/api/projects/{name}/${part}`, `/api/projects/store/${part}`]);
  expect(await departuresFromOpenApi(web.api, Object.fromEntries(routes))).toEqual([]);
  expect(faults).toEqual([]);
});

withBrowser(
  'a person sets up a programme and a schedule, and decides on a cascade and a question',
  async () => {
    const tasks = { '.daedalus/memory/tasks.md': '## Backlog\n\n- Add double\n\n## Done\n' };
    const [lib, app] = [0, 1].map(() => world.repo({ ...LIBRARY, ...tasks }, { runner: 'native' }));
    const ticket = {
      title: 'Use the new name',
      description: `Call sum. ${MARKUP}`,
      criteria: ['The tests pass'],
    };
    const model = await world.model({
      foreman: [
        result({ projects: [{ project: app.name, affected: true, reason: 'It calls add.', ...ticket }] }),
      ],
      autonomous: [
        write({ '.daedalus/memory/questions.md': '## Open\n### Which licence?\n' }),
        result({ summary: 'Asked about the licence.', more_to_do: false }),
      ],
    });
    await using web = await openDashboard(world, model.env);
    const { page, press, follow, sees, look, faults } = web;
    await page.goto(`${web.url}/?token=${web.token}`);

    await follow('Programmes');
    await press('New programme');
    await page.keyboard.type('platform');
    for (const { name } of [lib, app]) await page.getByLabel(name, { exact: true }).check();
    await press('Add a dependency');
    await look('new-programme');
    await press('Save');
    await press('Start the Foreman');
    await sees('monitoring');
    expect((await web.api('/api/foreman/start', { programme: 'platform' })).status).toBe(409);
    lib.push({ 'lib.js': 'exports.sum = (a, b) => a + b;\n' });
    await world.cli(['programmes', 'cascade', 'platform'], model.env);
    await page.getByRole('row', { name: `${lib.name} → ${app.name}` }).waitFor();
    await page.locator('.box', { hasText: app.name }).getByText('asking').waitFor();
    await look('programmes');

    await follow('Schedules');
    await sees('There are no schedules yet');
    await world.cli(['schedule', 'add', app.name, '--every', '30d'], model.env);
    await press('Run now');
    await page.getByRole('row', { name: /0 tasks done.* done/ }).waitFor();
    await look('schedules');
    await press('Pause');
    await sees('paused');

    await follow(/^Inbox/);
    const [cascade, question] = ['cascade: Use the new name', 'question: Which licence?'].map((name) =>
      page.getByRole('article', { name }),
    );
    await cascade.getByText(`Call sum. ${MARKUP}`).waitFor();
    await question.getByLabel('Your answer').fill('MIT');
    await look('decisions');
    const routes = [
      '/api/programmes',
      '/api/foreman/status',
      '/api/schedules',
      '/api/inbox',
      '/api/projects',
    ];
    expect(
      await departuresFromOpenApi(web.api, Object.fromEntries(routes.map((route) => [route, route]))),
    ).toEqual([]);
    await press('Answer');
    await press('Reject');
    await sees('Nothing waits for you');
    await eventually(() => app.show('daedalus/sessions', '.daedalus/memory/questions.md').includes('MIT'));
    expect((await web.api('/api/foreman/stop', {})).json).toMatchObject({
      state: 'stopped',
      cascadeLog: [{ action: 'notify' }, { action: 'rejected' }],
    });
    expect(faults).toEqual([]);
  },
);

withBrowser('a person starts a ticket, raises its budget when it pauses, and abandons it', async () => {
  const held = latch();
  const script = { implementer: [held.before(say('Too late.'))] };
  const { repo, model } = await world.scenario(script, LIBRARY, { runner: 'native' });
  writeFiles(world.home, { 'double.md': TICKET });
  await using web = await openDashboard(world, model.env);
  const { page, press, look, faults } = web;
  await page.goto(`${web.url}/?token=${web.token}`);
  await press('New run');
  await page.getByLabel('From a ticket').check();
  await page.getByLabel('Ticket', { exact: true }).fill('double.md');
  await page.getByLabel('Repo').fill(repo.name);
  await page.getByLabel('Budget in USD').fill('0.001');
  await press('Start the run');
  await page.getByLabel('New budget for the run').fill('5');
  await look('pause');
  await press('Resume');
  await held.reached;
  await press('Abandon');
  await page.getByRole('dialog').getByRole('button', { name: 'Abandon' }).click();
  await page.getByRole('status').getByText('abandoned').waitFor();
  held.open();
  const { json: status } = await web.api(`/api${new URL(page.url()).pathname}`);
  expect([status.title, status.budget_usd, repo.pulls(), faults]).toEqual([
    'Add a double function',
    5,
    [],
    [],
  ]);
});
