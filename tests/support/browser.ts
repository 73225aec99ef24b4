import { mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { chromium, type Page } from 'playwright-core';
import which from 'which';
import { cleanEnv, eventually, type World } from './machine.ts';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const DESK = { width: 1360, height: 900 };
const PHONE = { width: 390, height: 844 };

export const CHROMIUM = which.sync('chromium', { nothrow: true });

/** `daedalus web` as users start it, and a page in a real browser. */
export async function openDashboard(world: World, env = {}) {
  const server = world.spawn(['--json', 'web', '--port', '0'], env);
  let printed = '';
  server.stdout.on('data', (chunk) => (printed += chunk));
  await eventually(() => printed.endsWith('}\n'));
  const { url, token_file } = JSON.parse(printed);
  const token: string = JSON.parse(readFileSync(token_file, 'utf8'))['auth-token'];
  const browser = await chromium.launch({
    executablePath: CHROMIUM,
    env: cleanEnv(world.home),
    args: ['--disable-gpu', '--disable-quic'],
  });
  const page = await browser.newPage({ viewport: DESK, reducedMotion: 'reduce' });
  page.setDefaultTimeout(Number(process.env.TEST_BROWSER_WAIT_MS ?? 150_000));
  /** What `look` finds, script errors, whatever the content security policy refused, and any request to another site. */
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      faults.push(message.text());
  });
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  return {
    ...{ url, token, page, faults },
    look: async (name: string) => faults.push(...(await faultsOf(page, name))),
    press: (name: string) => page.getByRole('button', { name, exact: true }).last().click(),
    follow: (name: string | RegExp) => page.getByRole('link', { name, exact: true }).click(),
    sees: (text: string | RegExp) => page.getByText(text).first().waitFor(),
    async api(path: string, body?: object, method = body ? 'POST' : 'GET') {
      const headers = { authorization: `Bearer ${token}` };
      const reply = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
      return { status: reply.status, json: await reply.json() };
    },
    async [Symbol.asyncDispose]() {
      if (process.env.TEST_SCREENSHOTS)
        await page.screenshot({ path: join(process.env.TEST_SCREENSHOTS, 'last.png') });
      await browser.close();
      server.kill();
      await server;
    },
  };
}

/**
 * What is wrong with the page for axe, in light on a desk and in dark on a phone, and whether it is wider than
 * the window. With TEST_SCREENSHOTS set to a folder, it also saves each look there.
 */
async function faultsOf(page: Page, name: string): Promise<string[]> {
  const folder = process.env.TEST_SCREENSHOTS;
  const looks = [
    ['phone', 'dark', PHONE],
    ...(folder ? [['dark', 'dark', DESK]] : []),
    ['light', 'light', DESK],
  ];
  const faults = [];
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(AXE);
  for (const [look, colorScheme, size] of looks) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    await page.waitForFunction(
      (scheme) => document.documentElement.style.colorScheme === scheme,
      colorScheme,
    );
    const found = await page.evaluate(async () => {
      for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
      const { violations } = await globalThis.axe.run({ preload: false, resultTypes: ['violations'] });
      const lines = violations.flatMap(({ id, nodes }) =>
        nodes.map(({ html }) => `${id} in ${html.slice(0, 150)}`),
      );
      return document.documentElement.scrollWidth > innerWidth ? [...lines, 'it scrolls sideways'] : lines;
    });
    faults.push(...found.map((fault) => `${name}, ${look}: ${fault}`));
    if (!folder) continue;
    mkdirSync(folder, { recursive: true });
    await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage: true });
  }
  return faults;
}
