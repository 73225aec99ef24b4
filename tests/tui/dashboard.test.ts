import { existsSync, mkdirSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { listInbox } from '../../src/client/inbox.ts';
import { listProjects } from '../../src/client/projects.ts';
import { Session } from '../../src/client/session.ts';
import { loadConfigOf } from '../../src/config/load-config.ts';
import { openCatalogue, PROPOSALS_FOLDER } from '../../src/skills/catalogue.ts';
import { ProposalFolder } from '../../src/skills/proposal-folder.ts';
import { Dashboard } from '../../src/tui/dashboard.ts';
import { FolderBrowser } from '../../src/tui/folder-browser.ts';
import { readKeys } from '../../src/tui/keys.ts';
import { useMachine } from '../input/machine.ts';

const machine = useMachine();

function open() {
  const env = {
    HOME: machine.path(),
    DAEDALUS_CONFIG_DIR: machine.path('config'),
    DAEDALUS_DATA_DIR: machine.path('data'),
  };
  const session = new Session(loadConfigOf(machine.path('daedalus'), { env }), env, () => undefined);
  const dashboard = new Dashboard(session, { lend: (work) => work(), redraw() {}, refresh() {}, quit() {} });
  dashboard.live.readProjects();
  const screen = (width = 80, height = 24) => dashboard.rows({ width, height }).join('\n');
  return {
    ...{ session, dashboard, screen },
    /** Takes what a terminal would send. */
    async type(...chunks: (string | Buffer)[]) {
      const [input, presses] = [new PassThrough(), []];
      readKeys(input, (press) => presses.push(press));
      for (const chunk of chunks) input.write(chunk);
      while (presses.length === 0) await nextTurn();
      for (const press of presses) {
        screen();
        dashboard.press(press);
        await Promise.all(dashboard.pending.keys());
        await nextTurn();
      }
      return screen();
    },
  };
}

function run(number: number, fields = {}) {
  const started_at = new Date(1e12 + number * 1000).toISOString();
  return {
    ...{ id: `r${number}`, title: `Goal ${number}`, repo: 'shop', phase: 'done', tasks: [], inbox: [] },
    ...{ cost_usd: 1, budget_usd: 9, started_at, ended_at: started_at, ...fields },
  };
}

function item(id: string, fields = {}) {
  const since = new Date(1e12).toISOString();
  return {
    id,
    kind: 'run',
    run: 'r1',
    title: id,
    repo: 'shop',
    reason: 'Why',
    actions: ['approve'],
    since,
    ...fields,
  };
}

test('among 10,000 runs, open ones come first, the cursor stays on its run, and words find one', async () => {
  const { dashboard, type, screen } = open();
  const running = run(0, { phase: 'executing', ended_at: null });
  const runs = Array.from({ length: 9999 }, (_, index) => run(index + 1));
  dashboard.live.apply({ type: 'runs', value: [...runs, running] });
  expect(await type('2')).toMatch(/Runs \(1 open\)[^]*> r0 +executing[^]*1 of 10000/);
  dashboard.live.apply({ type: 'event', event: { type: 'cost', workflow_id: 'r0', cost_usd: 2.5 } });
  expect(screen()).toMatch(/> r0 .*\$2\.50/);

  await type('jj\x1b[B', 'k');
  dashboard.live.apply({ type: 'runs', value: [running, run(10_000)] });
  expect(screen()).toMatch(/> r9998 [^]*4 of 10001/);
  expect(await type('G')).toMatch(/> r1 [^]*10001 of 10001/);
  expect(await type('/GOAL 4242\r')).toMatch(/1 found[^]*> r4242 /);
  expect(await type('\x1b')).toMatch(/> r4242 [^]*of 10001/);
});

test('any text, in any window, fills it exactly and holds no control character', () => {
  const pieces = [
    '\x1b[2J',
    '\x1b]0;x\x07',
    '\x9b',
    '\r',
    '\n',
    '\t',
    '\u202e',
    '二',
    '👩‍👩‍👧',
    'e\u0301',
    'word ',
    'x'.repeat(50),
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((parts) => parts.join(''));
  const keys = fc.constantFrom('1', '2', '3', '3 enter', '3 a', '2 s paste', '?');
  const [widths, heights] = [fc.integer({ min: 4, max: 130 }), fc.integer({ min: 1, max: 40 })];
  const { session } = open();
  fc.assert(
    fc.property(text, keys, widths, heights, (title, pressed, width, height) => {
      const dashboard = new Dashboard(session, { redraw() {} });
      dashboard.live.apply({
        type: 'projects',
        value: [{ name: 'shop', state: 'stopped', target: title, folder: title }],
      });
      dashboard.live.apply({ type: 'runs', value: [run(1, { title, repo: title, ended_at: null })] });
      dashboard.live.apply({
        type: 'inbox',
        value: [item('r1-1', { title, reason: title, details: title })],
      });
      for (const name of pressed.split(' ')) dashboard.press({ name, text: title });
      dashboard.tell(title);
      const rows = dashboard.rows({ width, height });
      expect(rows).toHaveLength(height);
      expect(rows.filter((row) => stringWidth(row) > width || /[\p{Cc}\u202e]/u.test(row))).toEqual([]);
    }),
    { seed: 9, numRuns: 300 },
  );
});

test('a proposed skill can be read to its end, and only y approves it: no paste, and no other key', async () => {
  const { session, dashboard, type } = open();
  const folder = machine.path(`data/${PROPOSALS_FOLDER}/shop`);
  mkdirSync(folder, { recursive: true });
  const steps = Array.from({ length: 80 }, (_, index) => `Step ${index + 1}`);
  new ProposalFolder(folder).propose('deploy', `# Deploy\n\n${steps.join('\n')}\n`);
  dashboard.live.apply({ type: 'inbox', value: await listInbox(session) });
  const published = () => openCatalogue(session.config.dataDir).find('deploy');

  expect(await type('3')).toMatch(/publish the skill deploy[^]*Step 1\n[^]*Enter shows all/);
  expect(await type('\rG')).toContain('Step 80');
  await type('\x1b[200~ay\x1b[201~', 'a\r', 'an', 'a\x1b[200~y\x1b[201~');
  expect(published()).toBeUndefined();
  expect(await type('ay')).toContain('deploy is now in the catalogue');
  expect(published()).toContain('Step 80');
});

test('a question stays about its item when another takes the place, and its refusal is shown', async () => {
  const { dashboard, type } = open();
  const skill = (id: string) => item(id, { kind: 'skill', run: undefined });
  dashboard.live.apply({ type: 'inbox', value: [skill('skill-one')] });
  await type('3a');
  dashboard.live.apply({ type: 'inbox', value: [skill('skill-two')] });
  expect(await type('y')).toContain('skill-one is not in the inbox');
});

test('an approval from the list of runs says what is approved', async () => {
  const { dashboard, type } = open();
  dashboard.live.apply({ type: 'runs', value: [run(1, { phase: 'awaiting_hitl', ended_at: null })] });
  dashboard.live.apply({ type: 'inbox', value: [item('r1-1', { reason: 'The change is blocked.\nWhy' })] });
  expect(await type('2a')).toMatch(/The change is blocked\.\nApprove r1-1 /);
});

test('a list that cannot be read says why, and does not pass for an empty one', async () => {
  const { dashboard, type } = open();
  dashboard.live.apply({ type: 'inbox', value: [] });
  dashboard.live.apply({ type: 'problem', topic: 'inbox', message: 'Temporal does not answer.' });
  const screen = await type('3');
  expect(screen).toMatch(/Inbox \(!\)[^]*Temporal does not answer/);
  expect(screen).not.toContain('Nothing waits');
});

test('a refused name stays to be mended, a character may arrive in parts, and Esc cancels each step', async () => {
  const { session, type } = open();
  const bytes = Buffer.from('二');
  expect(await type('nmy shop', bytes.subarray(0, 1), bytes.subarray(1), '\r')).toMatch(
    /A name starts with[^]*> my shop二▏/,
  );
  expect(await type('\x7f\x01\x1b[3~\x1b[3~\x1b[3~\r')).toContain('Choose the folder of shop');
  expect(await type('c')).toContain('Name a new folder');
  expect(await type('\x1b')).toMatch(/Choose the folder[^]*s select/);
  expect(await type('\x1b')).toContain('no projects yet');
  expect(listProjects(session)).toEqual([]);
});

test('the folder browser goes in and up, makes one folder at a time, and selects the row under the cursor', async () => {
  const { dashboard, type } = open();
  for (const path of ['.git/a', 'v10/a', 'v9/inner/a', 'file']) machine.write(`code/${path}`, '');
  const selected = [];
  const browse = () =>
    dashboard.open(
      new FolderBrowser(dashboard, 'Choose', machine.path('code'), async (path) => void selected.push(path)),
    );
  browse();
  expect(await type('g')).toMatch(/> \. \(this folder\) *\n +v9\/ *\n +v10\/ *\n +\.git\/ *\n\n/);
  expect(await type('j\r')).toContain('inner/');
  expect(await type('\x7fc../out\r')).toContain('one folder');
  expect(existsSync(machine.path('out'))).toBe(false);
  await type('\x15new\rs');
  browse();
  await type('j\rs');
  expect(selected).toEqual([machine.path('code/new'), machine.path('code/new')]);
});
