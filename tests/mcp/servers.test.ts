import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from '@jest/globals';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent } from 'undici';
import { renameRepo } from '../../src/client/repos.ts';
import { McpRelay } from '../../src/mcp/relay.ts';
import { readServers } from '../../src/mcp/servers.ts';
import { unattendedMcp } from '../../src/mcp/unattended.ts';
import { useMachine } from '../input/machine.ts';
import { clientOn, sessionIn, startHttpServer, TOKEN } from './support.ts';

const { path, write } = useMachine();
const put = (file: string, mcpServers: object) => write(`config/${file}`, JSON.stringify({ mcpServers }));
const forRole = (mcpServerNames: string[], project = 'app') =>
  unattendedMcp(sessionIn(path(), { WIKI_TOKEN: TOKEN }).config, project, {
    mcpServerNames,
    env: { LEVEL: '2' },
  });

test('a project’s file adds to the shared ones, replaces their servers and switches them off', () => {
  put('claude.json', { one: { type: 'STDIO ', command: 'a' }, two: { command: 'b' } });
  put('mcp.json', { three: { command: 'c', args: ['-v'] } });
  put('mcp/app.json', { one: { command: 'mine' }, two: { disabled: true }, db: { command: 'db' } });
  expect(forRole(['one', 'two', 'three']).inside).toEqual({
    one: { type: 'stdio', command: 'mine', args: [], env: { LEVEL: '2' } },
    three: { type: 'stdio', command: 'c', args: ['-v'], env: { LEVEL: '2' } },
  });
  expect(Object.keys(forRole(['two', 'db'], 'other').inside)).toEqual(['two']);
  expect(() => forRole(['tow'])).toThrow('tow, which is not one of yours');
});

test('a project that is renamed keeps its servers', async () => {
  write('config/repos.yaml', 'app: acme/app\n');
  put('mcp/app.json', { db: { command: 'db' } });
  await renameRepo(sessionIn(path()), 'app', 'shop');
  expect([...readServers(path('config'), 'shop').keys()]).toEqual(['db']);
});

test.each([
  [`{"mcpServers": {\n"a": {"url": "${TOKEN}",}}}`, 'mcp.json:2: this is not valid JSON'],
  ['{"servers": {}}', 'has no "mcpServers"'],
  ['{"mcpServers": {"a": {}}}', 'needs a command, or a url'],
  ['{"mcpServers": {"a": {"type": "sse", "url": "http://localhost"}}}', 'must be http'],
  ['{"mcpServers": {"a/b": {"command": "x"}}}', 'letters, digits'],
])('a bad file is refused: %s', (text, fault) => {
  write('config/mcp.json', text);
  expect(() => readServers(path('config'), 'app')).toThrow(fault);
});

test.each([
  { env: { TOKEN } },
  { args: ['${WIKI_TOKEN}'] },
  { args: ['--api-key', TOKEN] },
  { args: [`postgres://app:${TOKEN}@localhost/app`] },
])('a stdio server with %j stays out of an unattended sandbox', (fields) => {
  put('mcp.json', { db: { command: 'db', ...fields } });
  expect(() => forRole(['db'])).toThrow('which an unattended agent could read');
});

test('the relay adds the key on the host, hides it in replies, and reaches nothing else', async () => {
  const wiki = await startHttpServer();
  const url = `http://host.docker.internal:${wiki.port}/mcp`;
  put('mcp.json', {
    wiki: { url, headers: { Authorization: 'Bearer ${WIKI_TOKEN}' } },
    keyless: { url },
    other: { url },
  });
  const { inside, upstreams } = forRole(['wiki', 'keyless']);
  expect(inside.wiki).toEqual({ type: 'http', url: 'http://127.0.0.1:3126/wiki', headers: {} });
  const [faults, dispatcher] = [[], new Agent()];
  const relay = new McpRelay(upstreams, dispatcher, (text) => faults.push(text));
  const connections = [];
  const door = createServer((connection) => {
    connections.push(connection);
    relay.accept(connection);
  });
  await once(door.listen(0, '127.0.0.1'), 'listening');
  const at = (name) => new URL(`http://127.0.0.1:${door.address().port}/${name}`);
  try {
    const client = await clientOn(new StreamableHTTPClientTransport(at('wiki')));
    expect(await client.call('look_up')).toBe('The wiki says 42, to Bearer [secret]');
    await client.close();
    for (const name of ['other', 'wiki/admin', 'wiki?x=1']) expect((await fetch(at(name))).status).toBe(404);
    await expect(clientOn(new StreamableHTTPClientTransport(at('keyless')))).rejects.toThrow();
    expect(faults).toEqual(['The MCP server keyless answered 401. Check its url and its headers.']);
    expect(new Set(wiki.requests.map((request) => request.url))).toEqual(new Set(['/mcp']));
  } finally {
    door.close();
    for (const connection of connections) connection.destroy();
    wiki.close();
    await dispatcher.destroy();
  }
});
