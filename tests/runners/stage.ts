import { randomUUID } from 'node:crypto';
import { mkdtempSync, readdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { pino } from 'pino';
import { stringify } from 'yaml';
import { resolveRun } from '../../src/client/run-request.ts';
import { loadConfigOf } from '../../src/config/load-config.ts';
import { ensureDataDir } from '../../src/config/state-files.ts';
import { AgentStep } from '../../src/steps/agent-step.ts';
import { prepareSite } from '../../src/steps/prepare.ts';
import { assembleHost } from '../../src/worker/assemble-host.ts';
import { cleanEnv, git, writeFiles } from '../support/machine.ts';
import { startModel } from '../support/script.ts';

const ASSIGNMENTS = { implementer: 'implement', planner: 'plan' };
/** The user's own MCP server, with one tool. */
const GLOSSARY = `require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'glossary', version: '1' } },
    'tools/list': { tools: [{ name: 'define', description: 'Defines a word.', inputSchema: { type: 'object', properties: {} } }] },
    'tools/call': { content: [{ type: 'text', text: 'Twice as much.' }] },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: 'No such method.' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});`;

/** Real agent steps in real sandboxes, on one repo, with no Temporal around them. */
export function useStage(runner: string, sandbox: string, files: Record<string, string>, variables = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'runner home ')));
  const env = {
    ...cleanEnv(home),
    ...{ DAEDALUS_DATA_DIR: join(home, 'data'), DAEDALUS_CONFIG_DIR: join(home, 'config') },
    ...{ DAEDALUS_SANDBOX: sandbox, DAEDALUS_RUNNER: runner, ANTHROPIC_API_KEY: 'not-yet-used' },
    ...variables,
  };
  const load = () => loadConfigOf(home, { env });
  const models = [];
  let host, site;

  beforeAll(async () => {
    const repo = join(home, 'repo');
    writeFiles(repo, files);
    git(repo, 'init', '-q', '-b', 'main');
    git(repo, 'add', '-A');
    git(repo, 'commit', '-qm', 'Start');
    writeFiles(home, { 'config/repos.yaml': stringify({ repo: { path: repo, setup: '' } }) });
    const mcpServers = { glossary: { command: 'node', args: ['-e', GLOSSARY] } };
    writeFiles(home, { 'config/mcp.json': JSON.stringify({ mcpServers }) });
    ensureDataDir(load());
    ({ host } = assembleHost(load(), load, pino({ level: 'silent' })));
    // Sandboxes for later steps would only slow these tests.
    host.slots.warmAfter = () => undefined;
    const { input } = await resolveRun(load(), { goal: 'Add double', repo: 'repo', cwd: home }, 'run1');
    site = await prepareSite(host, input, new AbortController().signal);
  });

  afterAll(async () => {
    for (const model of models) model.close();
    await host?.backends.removeSandboxesOf('run1');
    await host?.volumes.remove('..');
  });

  /** One step, whose model gives `replies` in order and then repeats the last. */
  return async (role: keyof typeof ASSIGNMENTS, replies: unknown[], agentFile = {}) => {
    const model = await startModel({
      [role]: () => [replies[Math.min(model.calls.length, replies.length) - 1]],
    });
    models.push(model);
    Object.assign(env, model.env);
    writeFiles(home, { [`config/agents/${role}.md`]: `---\n${stringify(agentFile)}---\n` });
    await host.volumes.remove(site.volume('steering.json'));
    const step = `${role}-${randomUUID().slice(0, 8)}`;
    const request = {
      ...{ run: 'run1', step, role, assignment: ASSIGNMENTS[role], taskId: 'double' },
      ...{ commit: site.context.start, steering: [], budgetUsd: 100, dailyBudgetUsd: 100 },
    };
    const earlier = readdirSync(site.path(''));
    const slot = () =>
      readdirSync(site.path('')).find((name) => /^agent-/.test(name) && !earlier.includes(name));
    let [stop, cancelled] = [new AbortController(), false];
    return {
      model,
      home,
      notes: async () => (await host.events.read('run1', 0)).map(({ text }) => text),
      attempt() {
        stop = new AbortController();
        const attempt = {
          fence: Date.now(),
          followsError: false,
          signal: stop.signal,
          isCancelled: () => cancelled,
        };
        return AgentStep.run(site, request, attempt);
      },
      letGo: () => stop.abort(),
      cancel() {
        cancelled = true;
        stop.abort();
      },
      steer: (...messages: string[]) => host.steering.deliver('run1', messages),
      path: (name: string) => site.path(`${slot()}/${name}`),
      hasSandbox: async () => (await site.backend.list()).includes(`run1-${slot()}`),
      killSandbox: () => site.backend.remove(`run1-${slot()}`),
      show: (commit: string, path: string) =>
        git(home, '--git-dir', site.mirror.dir, 'show', `${commit}:${path}`),
    };
  };
}
