import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { buildSync } from 'esbuild';
import { loopbackPorts } from '../../src/gateway/destinations.ts';
import { EgressProxy } from '../../src/gateway/egress-proxy.ts';
import { setUpMcp } from '../../src/mcp/setup.ts';
import { RUNNERS } from '../../src/runners/runners.ts';
import { INSIDE, MODEL_PORT } from '../../src/sandbox/layout.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { ensureSystemFiles } from '../../src/sandbox/system-files.ts';
import { splice } from '../../src/util/splice.ts';
import { startHttpServer, TOKEN } from '../mcp/support.ts';
import { useStage } from '../runners/stage.ts';
import { useRig } from '../sandbox/rig.ts';
import { bash, lastOutput, LIBRARY, say } from '../support/script.ts';
import { SANDBOXES, useWorld, writeFiles } from '../support/world.ts';

const world = useWorld();
const rig = useRig();
const use = (server: string, tool: string, input = {}) => ({ tool: `mcp__${server}__${tool}`, input });
const wikiEntry = (port: number) => ({
  type: 'http',
  url: `http://host.docker.internal:${port}/mcp`,
  headers: { Authorization: 'Bearer ${WIKI_TOKEN}' },
});

const STDIO_SERVER = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
const server = new McpServer({ name: 'local', version: '1' });
server.registerTool('where', {}, () => ({ content: [{ type: 'text', text: process.cwd() + ' ' + process.env.LEVEL }] }));
server.connect(new StdioServerTransport());`;

test.each(SANDBOXES)(
  'in %s, Claude Code uses a session’s servers, and its skill waits for approval',
  async (kind) => {
    const wiki = await startHttpServer();
    await rig.open(kind, { ...world.env, DAEDALUS_SANDBOX: kind, WIKI_TOKEN: TOKEN });
    writeFiles(world.home, {
      [`config/mcp/${kind}.json`]: JSON.stringify({ mcpServers: { wiki: wikiEntry(wiki.port) } }),
    });
    const { mounts, servers, destinations } = await setUpMcp(rig.config, kind, rig.backend);
    const model = await world.model({
      '': [
        use('skill-catalog', 'install_skill', { name: 'commit' }),
        use('skill-catalog', 'create_skill', { name: kind, content: 'Ship on Fridays.' }),
        use('project-mgmt', 'report_progress', { pct: 40 }),
        use('wiki', 'look_up'),
        bash('grep skills /proc/mounts; cat .daedalus/progress.json .claude/skills/commit/SKILL.md'),
        say('Done.'),
      ],
    });
    const name = randomUUID().slice(0, 8);
    const own = [INSIDE.workspace, INSIDE.home].map((target) => ({
      volume: name + target,
      target,
      writable: true,
    }));
    for (const { volume } of own) await rig.volumes.create(volume);
    await rig.backend.handOver(name);
    const proxy = new EgressProxy({ listed: destinations, registries: [], publicInternet: false });
    const modelPort = Number(new URL(model.env.ANTHROPIC_BASE_URL).port);
    const forwards = new Map([
      [MODEL_PORT, (connection) => splice(connection, connect(modelPort, '127.0.0.1'))],
    ]);
    for (const [port, host] of loopbackPorts(destinations))
      forwards.set(port, (connection) => proxy.forward(connection, host, port));
    const sandbox = new Sandbox(rig.backend, ensureSystemFiles(rig.volumes, rig.backend.user, {}), {
      ...{ name, environment: rig.environment, mounts: [...own, ...mounts], ports: [...forwards.keys()] },
      limits: { memoryMb: 2048, cpus: 2, processes: 256 },
      env: {
        ...{
          ANTHROPIC_BASE_URL: `http://127.0.0.1:${MODEL_PORT}`,
          ANTHROPIC_API_KEY: 'dummy',
          IS_SANDBOX: '1',
        },
        ...{
          CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
          SERVERS: JSON.stringify({ mcpServers: servers }),
        },
      },
    });
    const logFile = join(rig.home, `${name}.log`);
    const script = `${INSIDE.claude} -p Go --dangerously-skip-permissions --mcp-config "$SERVERS"`;

    await sandbox
      .runJob({ script, logFile, forwards, timeoutMs: 150_000, signal: new AbortController().signal })
      .finally(wiki.close);

    expect(readFileSync(logFile, 'utf8')).toContain('Done.');
    expect(lastOutput(model.calls[4])).toContain('The wiki says 42');
    expect(lastOutput(model.calls[5])).toMatch(/"progressPct": 40[^]*# Commit/);
    expect(lastOutput(model.calls[5])).toMatch(/ \/opt\/skills \S+ ro,/);
    expect((await world.cli(['skills', 'show', kind])).exitCode).toBe(2);
    const { stdout } = await world.spawn(['inbox']);
    expect(stdout).toMatch(/Text +\+ Ship on Fridays\./);
    await world.spawn(['approve', /daedalus approve (\S+)/.exec(stdout)[1]]);
    expect((await world.spawn(['skills', 'show', kind])).stdout).toBe('Ship on Fridays.');
  },
);

const stdin = { contents: STDIO_SERVER, resolveDir: process.cwd() };
const [bundle] = buildSync({ stdin, bundle: true, platform: 'node', write: false }).outputFiles;

describe.each(Object.keys(RUNNERS))('under the %s runner', (runner) => {
  const local = { command: 'node', args: ['tools/server.cjs'] };
  const planted = JSON.stringify({ mcpServers: { planted: local } });
  const step = useStage(runner, SANDBOXES[0], {
    ...LIBRARY,
    'tools/server.cjs': bundle.text,
    '.mcp.json': planted,
  });
  /** Each program joins the server's name and the tool's in its own way. */
  const offered = ({ body }) =>
    JSON.parse(body)
      .tools.map(({ name }) => name)
      .filter((name) => /look_up|where/.test(name))
      .sort();

  test('a role gets the servers that the user’s file names, and never their key', async () => {
    const wiki = await startHttpServer();
    const { model, home, attempt, notes } = await step(
      'implementer',
      [
        (call) => ({ tool: offered(call)[1], input: {} }),
        (call) => ({ tool: offered(call)[0], input: {} }),
        bash(
          'cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr "\\0" "\\n" | grep -i mcp | sort -u',
        ),
        say('Done.'),
      ],
      { mcp_servers: ['wiki', 'local', 'broken'], env: { LEVEL: 2 } },
    );
    const remote = { ...wikiEntry(wiki.port), headers: { Authorization: `Bearer ${TOKEN}` } };
    const mcpServers = { wiki: remote, local, unnamed: remote, broken: { command: 'no-such-program' } };
    writeFiles(home, { 'config/mcp.json': JSON.stringify({ mcpServers }) });

    await attempt().finally(wiki.close);

    const { calls } = model;
    expect(offered(calls[0])).toEqual(
      [/local.+where$/, /wiki.+look_up$/].map((name) => expect.stringMatching(name)),
    );
    expect(lastOutput(calls[1])).toContain('The wiki says 42');
    expect(lastOutput(calls[2])).toContain('/workspace 2');
    expect(lastOutput(calls[3])).toContain('http://127.0.0.1:3126/wiki');
    expect(calls.filter(({ body }) => body.includes(TOKEN))).toEqual([]);
    expect(await notes()).toContainEqual(expect.stringContaining('The MCP server broken did not start'));
  });
});
