import { expect, test } from '@jest/globals';
import { CHROMIUM, openDashboard } from '../support/browser.ts';
import { useWorld } from '../support/world.ts';

const world = useWorld();
const withBrowser = CHROMIUM || process.env.CI ? test : test.skip;

function item(id: string, fields: object) {
  const since = new Date().toISOString();
  return { id, kind: 'run', run: 'r1', title: id, repo: 'shop', since, actions: ['approve'], ...fields };
}

function diffOf(line: string) {
  const text = `diff --git a/a b/a\nindex 1..2 100644\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+${line}\n`;
  return { from: 'a', to: 'b', text, files_left_out: 0 };
}

// The page is the real one, and the test plays the server's part, to give it what no short run would.
withBrowser('what a person decides on is shown whole, as text, and is never an earlier one', async () => {
  await using web = await openDashboard(world);
  const { page, sees, look, faults } = web;
  const views = { inbox: [], programmes: [{ foreman: { state: 'monitoring' } }] };
  let changes;
  await page.routeWebSocket('**/api/changes', (socket) => void (changes = socket));
  for (const type of Object.keys(views))
    await page.route(`**/api/${type}`, (route) => route.fulfill({ json: views[type] }));
  const push = (...value: object[]) =>
    changes.send(JSON.stringify({ type: 'inbox', value: (views.inbox = value) }));
  await page.goto(`${web.url}/?token=${web.token}`);
  await sees('Nothing waits for you');
  await page.getByRole('link', { name: 'Foreman at work' }).waitFor();

  push(
    item('blocked', { reason: 'The change is blocked.\nThe diff is in order, but\n it drops a table.' }),
    item('skill', { kind: 'skill', reason: 'Read \u2066this', details: 'Run \u202ethat' }),
  );
  await page.getByRole('article', { name: 'pause: blocked' }).getByText('it drops a table.').waitFor();
  await sees('Read ‹U+2066›this');
  await sees('Run ‹U+202E›that');
  await look('hidden');

  await page.route('**/r1/diff', (route) => route.fulfill({ json: diffOf('first try') }));
  push(item('first', { reason: 'It waits.', about_diff: true }));
  await sees('first try');
  await page.route('**/r1/diff', (route) => route.fulfill({ status: 503, json: { error: 'No worker.' } }));
  push(item('second', { reason: 'It waits.', about_diff: true }));
  await page.getByRole('article', { name: 'diff: second' }).getByText('No worker.').waitFor();
  expect(await page.getByText('first try').count()).toBe(0);

  const project = { name: 'shop', state: 'running', folder: '/shop' };
  await page.route('**/shop/dashboard', (route) => route.fulfill({ json: project }));
  await page.routeWebSocket('**/shop/terminal', (socket) =>
    socket.send(Buffer.from('\x1b]8;;https://elsewhere.example\x07Log in here\x1b]8;;\x07')),
  );
  await page.goto(`${web.url}/projects/shop/terminal`);
  const words = page.locator('.xterm-rows').getByText('Log in here');
  expect((await words.getAttribute('class')) ?? '').not.toContain('underline');
  expect(faults).toEqual([]);
});
