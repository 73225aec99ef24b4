import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { WebSocket } from 'ws';
import { watchViews } from '../../src/client/changes.ts';
import { Session } from '../../src/client/session.ts';
import { startWeb } from '../../src/web/server.ts';
import { cleanEnv, eventually, writeFiles } from '../support/machine.ts';

let home: string;
const servers = [];

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'daedalus-web-'));
  writeFiles(home, {
    'assets/main-A.js': '',
    'assets/styles-A.css': '',
    'assets/icon-A.svg': '',
    'api/a': '',
    'app/a': '',
  });
  writeFiles(home, { 'config/repos.yaml': `api:\n  path: ${home}/api\napp:\n  path: ${home}/app\n` });
});
afterEach(() => {
  jest.restoreAllMocks();
  for (const server of servers.splice(0)) server.close();
  rmSync(home, { recursive: true });
});

async function serve(options = {}) {
  const env = {
    ...cleanEnv(home),
    DAEDALUS_DATA_DIR: join(home, 'data'),
    DAEDALUS_CONFIG_DIR: join(home, 'config'),
  };
  const server = await startWeb(Session.open({ env }), {
    host: '127.0.0.1',
    port: 0,
    auth: true,
    assets: join(home, 'assets'),
    ...options,
  });
  servers.push(server);
  const { url, access } = server;
  /** `fetch` would not send a Host of our choosing. */
  async function ask(line: string, headers = {}, body?: unknown) {
    const [method, path] = line.split(' ');
    const sent = request(url + path, { method, headers }).end(
      typeof body === 'object' ? JSON.stringify(body) : body,
    );
    const [reply] = await once(sent, 'response');
    const content = await text(reply);
    const json = reply.headers['content-type']?.includes('json') ? JSON.parse(content) : undefined;
    return { status: reply.statusCode, headers: reply.headers, content, json };
  }
  const bearer = { authorization: `Bearer ${access?.token}` };
  return {
    ...{ url, access, ask, bearer },
    api: (line: string, body?: unknown) => ask(line, bearer, body),
    logIn: async () => ({
      cookie: (await ask('POST /login', {}, { token: access.token })).headers['set-cookie'][0].split(';')[0],
    }),
    async socket(path: string, headers = {}) {
      const socket = new WebSocket(url.replace('http', 'ws') + path, { headers });
      const messages = [];
      socket.on('message', (data) => messages.push(JSON.parse(String(data))));
      const closed = new Promise((resolve) => socket.on('close', resolve));
      const status = await once(socket, 'open').then(
        () => 101,
        (error) => Number(error.message.slice(-3)),
      );
      return { status, messages, closed };
    },
  };
}

test('the token is made once, and saved beside the other settings for its owner alone', async () => {
  writeFiles(home, { 'config/config.json': '\ufeff{\r\n  "debug": true\r\n}\r\n' });
  const [{ access }, again] = [await serve(), await serve()];
  expect(access).toMatchObject({ token: expect.stringMatching(/^[\da-f]{48}$/), isNew: true });
  expect(again.access).toEqual({ ...access, isNew: false });
  expect(JSON.parse(readFileSync(access.file, 'utf8').slice(1))).toEqual({
    debug: true,
    'auth-token': access.token,
  });
  expect(statSync(access.file).mode & 0o777).toBe(0o600);
});

test('every route of the description needs a login, and refuses other hosts and origins', async () => {
  const { ask, api, bearer, socket, url } = await serve();
  const { json: description } = await api('GET /api/openapi.json');
  const lines = Object.entries(description.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/{\w+}/g, 'x')}`),
  );
  expect(lines).toEqual(
    expect.arrayContaining(['GET /api/foreman/status', 'POST /api/foreman/start', 'POST /api/foreman/stop']),
  );
  const strangers = [
    { host: 'elsewhere.example' },
    { host: '127.0.0.1.elsewhere.example' },
    { origin: 'http://elsewhere.example' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'same-site' },
  ];
  for (const line of lines) {
    if (line.includes('/api/')) expect([line, (await ask(line)).status]).toEqual([line, 401]);
    for (const headers of strangers)
      expect([line, (await ask(line, { ...bearer, ...headers })).status]).toEqual([line, 403]);
  }
  for (const path of ['/api/changes', '/api/projects/app/terminal']) {
    expect((await socket(path)).status).toBe(401);
    for (const headers of strangers) expect((await socket(path, { ...bearer, ...headers })).status).toBe(403);
    expect((await socket(path, { ...bearer, origin: url })).status).toBe(101);
  }
  expect((await ask('GET /', strangers[0])).status).toBe(403);
  expect((await ask('GET /runs', { 'sec-fetch-site': 'cross-site', host: 'localhost:8080' })).status).toBe(
    200,
  );
});

test('a cookie is not the token, and it ends, with its sockets, on expiry and on logout', async () => {
  writeFiles(home, { 'config/config.json': '{"auth-expiry": 2}' });
  const { ask, access, logIn, socket } = await serve();
  const { headers } = await ask(`GET /login?token=${access.token}`);
  expect(headers.location).toBe('/');
  expect(headers['set-cookie'][0]).toMatch(
    /^daedalus_session=[\w-]{43}; Max-Age=7200; Path=\/; HttpOnly; SameSite=Strict$/,
  );
  expect((await ask('GET /api/projects', { cookie: `daedalus_session=${access.token}` })).status).toBe(401);

  const [one, other] = [await logIn(), await logIn()];
  const [first, second] = [await socket('/api/changes', one), await socket('/api/changes', other)];
  await ask('POST /logout', one);
  expect([(await ask('GET /api/projects', one)).status, await first.closed]).toEqual([401, 4001]);
  expect((await ask('GET /api/projects', other)).status).toBe(200);
  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 7_200_001);
  expect([(await ask('GET /api/projects', other)).status, await second.closed]).toEqual([401, 4001]);
});

test('five wrong tokens, by any door, hold further tries off for a minute, but not who is logged in', async () => {
  const { ask, api, logIn } = await serve();
  const cookie = await logIn();
  const now = jest.spyOn(Date, 'now').mockReturnValue(Date.now());
  const wrong = [
    ['POST /login', {}, { token: 'a' }],
    ['POST /login', {}, { token: '' }],
    ['GET /?token=b'],
    ['GET /api/runs?token=c'],
    ['GET /api/runs', { authorization: 'Bearer d' }],
  ];
  for (const each of wrong) expect((await ask(...each)).status).toBe(401);
  expect(await api('GET /api/runs')).toMatchObject({ status: 429, headers: { 'retry-after': '60' } });
  expect((await ask('GET /api/runs', cookie)).status).toBe(200);
  now.mockReturnValue(Date.now() + 60_001);
  expect((await api('GET /api/runs')).json).toEqual({ runs: [], next: null });
});

test('another site’s page can neither try tokens nor keep the owner out', async () => {
  const { ask, api, access } = await serve();
  for (const token of [...'abcdef', access.token]) {
    const { status, headers } = await ask(`GET /?token=${token}`, { 'sec-fetch-site': 'cross-site' });
    expect([status, headers['set-cookie']]).toEqual([302, undefined]);
  }
  expect((await api('GET /api/runs')).status).toBe(200);
});

test('a ticket’s name cannot have another file of the machine read', async () => {
  writeFiles(home, { '.ssh/key': 'private', 'thin.md': '# Thin\n' });
  symlinkSync(join(home, '.ssh/key'), join(home, 'link.md'));
  const { api } = await serve();
  const start = async (ticket: string) => (await api('POST /api/runs', { ticket, repo: 'api' })).json.error;
  for (const ticket of ['~/.ssh/key', '~/config/config.json', '~/link.md', '~/missing'])
    expect(await start(ticket)).toBe(`${ticket} is no ticket. Name a .md, .markdown or .txt file.`);
  expect(await start('~/thin.md')).toContain('fails the quality gate');
});

test('a pipe or a link among a project’s files is named, and neither read nor waited on', async () => {
  const pipes = ['roadmap/gameplan.json', 'roadmap/index.json', 'progress.json'];
  writeFiles(home, { 'api/.daedalus/roadmap/a': '', private: 'Not for the page' });
  execFileSync('mkfifo', pipes, { cwd: join(home, 'api/.daedalus') });
  symlinkSync(join(home, 'private'), join(home, 'api/ROADMAP.md'));
  const { api } = await serve();
  const replies = [await api('GET /api/projects/api/memory'), await api('GET /api/projects/api/dashboard')];
  const problems = replies.map(({ content }) => content).join();
  for (const pipe of pipes) expect(problems).toContain(`${pipe} is not a plain file`);
  expect(problems).toContain('ROADMAP.md is a link');
  expect(replies[1].content).not.toContain('Not for the page');
});

test('a problem that is pushed holds no key and no URL’s password', async () => {
  const env = { ...cleanEnv(home), DAEDALUS_DATA_DIR: join(home, 'data'), ANTHROPIC_API_KEY: 'dummy-key' };
  const changes = [];
  const runs = () => Promise.reject(new Error('https://me:word@git.example/a refused dummy-key'));
  using _watch = watchViews(Session.open({ env }), { runs }, (change) => changes.push(change));
  await eventually(() => changes.length > 0);
  expect(changes[0].message).toBe('https://git.example/a refused [secret]');
});

test('without a login it stays on loopback, and still refuses other sites', async () => {
  for (const options of [
    { host: '0.0.0.0' },
    { host: '::' },
    { host: '192.0.2.1' },
    { allowedHosts: ['proxy.example'] },
  ])
    await expect(serve({ auth: false, ...options })).rejects.toThrow('--no-auth works on loopback only');
  await expect(serve({ auth: false, host: ' ' })).rejects.toThrow('--host is empty');
  const { ask, url } = await serve({ auth: false });
  expect((await ask('POST /api/runs', { 'transfer-encoding': 'chunked' }, {})).json.error).toContain(
    'Give a goal',
  );
  expect((await ask('GET /api/session')).json).toEqual({ auth: false });
  expect((await ask('POST /api/projects/app/stop', { origin: 'http://elsewhere.example' })).status).toBe(403);
  await expect(serve({ port: Number(new URL(url).port) })).rejects.toThrow('Choose another --port');
});

test('behind a named proxy the cookie is for HTTPS only, and every reply has the strict policy', async () => {
  const { ask, access } = await serve({ allowedHosts: ['Proxy.example'] });
  const login = await ask(
    'POST /login',
    { host: 'proxy.example', origin: 'https://proxy.example' },
    { token: access.token },
  );
  expect(login.headers['set-cookie'][0]).toContain('Secure');
  for (const line of [
    'GET /',
    'GET /assets/main-A.js',
    'GET /api/runs',
    'GET /assets/..%2Fconfig%2Fconfig.json',
  ]) {
    const { headers, content } = await ask(line);
    expect(headers['content-security-policy']).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    expect(headers['content-security-policy']).not.toContain('unsafe');
    expect(content).not.toContain(access.token);
  }
});

test.each([
  ['POST /api/runs', '{', 400, 'not JSON'],
  ['POST /api/runs', {}, 400, 'Give a goal or a ticket'],
  ['POST /api/runs', { goal: 'x', budget: 1 }, 400, 'budget'],
  ['POST /api/runs', { goal: 'x'.repeat(1024 * 1024) }, 413, '1024 KB'],
  ['GET /api/runs?limit=0', undefined, 400, 'limit'],
  ['GET /api/runs/nonsense', undefined, 400, 'There is no run nonsense'],
  ['POST /api/projects/ghost/start', {}, 400, 'ghost'],
  ['POST /api/projects/app/rename', { newName: '../x' }, 400, 'name'],
  ['POST /api/foreman/start', {}, 400, 'programme'],
  ['GET /api/changes', undefined, 426, 'WebSocket'],
  ['GET /api/nothing', undefined, 404, 'openapi.json'],
])('%s with bad input says what is wrong (%#)', async (line, body, status, cause) => {
  const { api } = await serve();
  expect(await api(line, body)).toMatchObject({ status, json: { error: expect.stringContaining(cause) } });
});

test('changes are pushed: each view at first, a broken file as a problem, and then only what differs', async () => {
  const { api, socket, bearer } = await serve();
  const { messages } = await socket('/api/changes', bearer);
  const all = (type: string) => messages.filter((message) => message.type === type);
  await eventually(() =>
    ['runs', 'inbox', 'projects', 'programmes', 'schedules'].every((type) => all(type).length === 1),
  );
  await api('POST /api/projects/app/rename', { newName: 'shop' });
  await eventually(() =>
    all('projects')
      .at(-1)
      .value.some(({ name }) => name === 'shop'),
  );
  writeFiles(home, { 'config/repos.yaml': '[' });
  await eventually(() => all('problem').at(-1)?.message?.includes('repos.yaml'));
  writeFiles(home, { 'config/repos.yaml': '' });
  await eventually(() => all('problem').at(-1).message === null);
  expect(all('runs')).toEqual([{ type: 'runs', value: [] }]);
  const terminal = await socket('/api/projects/api/terminal', bearer);
  expect([await terminal.closed, terminal.messages[0].message]).toEqual([
    4000,
    expect.stringContaining('has no session'),
  ]);
});

test('programmes are made, read, replaced and removed', async () => {
  const { api } = await serve();
  expect((await api('GET /api/foreman/status')).json).toMatchObject({ state: 'idle', cascadeLog: [] });
  const deps = [{ upstream: 'api', downstream: 'app', strategy: 'auto' }];
  expect((await api('POST /api/programmes', { name: 'shop', projects: ['api', 'app'] })).status).toBe(201);
  expect((await api('PUT /api/programmes/shop', { projects: ['api', 'app'], deps })).status).toBe(200);
  const cycle = { projects: ['api', 'app'], deps: [...deps, { upstream: 'app', downstream: 'api' }] };
  expect((await api('PUT /api/programmes/shop', cycle)).json.error).toContain('cycle');
  expect((await api('GET /api/programmes')).json).toMatchObject([
    { name: 'shop', deps, foreman: { state: 'idle' } },
  ]);
  expect((await api('GET /api/foreman/status')).json.plan).toMatchObject({
    programme: 'shop',
    activeProjects: [{ name: 'api' }, { name: 'app' }],
  });
  expect((await api('DELETE /api/programmes/shop')).status).toBe(200);
  expect((await api('GET /api/programmes')).json).toEqual([]);
});
