import { expect, test } from '@jest/globals';
import { createAgent, getAgent, listAgents, removeAgent } from '../../src/client/agents.ts';
import { getRunner } from '../../src/client/runners.ts';
import { PIPELINE_ROLES } from '../../src/domain/roles.ts';
import { AgentFiles } from '../../src/steps/definition.ts';
import { useMachine } from '../input/machine.ts';
import { sessionIn } from './support.ts';

const { path, write, git, repo } = useMachine();
const session = () => sessionIn(path());
const definition = (name: string, repo = {}) =>
  new AgentFiles(path('config'), { paths: Object.keys(repo), read: async (file) => repo[file] }).definition(
    name,
    { agents: {} },
  );

test('a JSON and Markdown pair is a persona, and leaves the role of its name alone', async () => {
  const settings = { permissions: { allow: ['Read'], deny: ['Bash(rm *)'] }, theme: 'dark' };
  const json = {
    name: 'reviewer',
    description: 'Strict',
    baseRunner: 'copilot',
    settings,
    env: { MODE: 'hard' },
  };
  write('data/personas/reviewer.json', `\uFEFF${JSON.stringify(json)}`);
  write('data/personas/reviewer.md', 'Look for bugs.\r\n');
  const { files, ...persona } = await getAgent(session(), 'reviewer');
  expect(persona).toEqual({
    ...{ name: 'reviewer', description: 'Strict', runner: 'copilot', prompt: 'Look for bugs.' },
    ...{ permissions: settings.permissions, settings: { theme: 'dark' }, env: { MODE: 'hard' } },
  });
  expect(await definition('reviewer')).toMatchObject({
    runner: 'claude',
    systemPrompt: expect.stringMatching(/^You review/),
  });
  expect(removeAgent(session(), 'reviewer')).toEqual(files.map(({ file }) => file));
  expect(() => removeAgent(session(), 'reviewer')).toThrow('is built in');
});

test('a persona is created, used as any definition, and removed', async () => {
  createAgent(session(), {
    name: 'docs',
    description: 'Writes: docs',
    tools: ['Read'],
    prompt: '---\nBe brief.',
  });
  expect(await getAgent(session(), 'docs')).toMatchObject({
    description: 'Writes: docs',
    prompt: '---\nBe brief.',
  });
  expect(await definition('docs')).toMatchObject({ tools: ['Read'], effort: 'high', writable: false });
  for (const [name, fault] of Object.entries({
    docs: 'exists',
    claude: 'a runner',
    '../x': 'Start the name',
    Docs: 'case',
  }))
    expect(() => createAgent(session(), { name })).toThrow(fault);
  expect(() => createAgent(session(), { name: 'x', runner: 'other' })).toThrow('runner');
  await expect(getAgent(session(), 'doc')).rejects.toThrow('Did you mean docs?');
  removeAgent(session(), 'docs');
  await expect(definition('docs')).rejects.toThrow('There is no agent docs');
});

test('creating a persona changes a role only when asked to', async () => {
  createAgent(session(), { name: 'qa', model: 'one' });
  expect((await definition('qa')).model).not.toBe('one');
  createAgent(session(), { name: 'qa', model: 'two', override: true });
  expect([(await definition('qa')).model, (await getAgent(session(), 'qa')).model]).toEqual(['two', 'one']);
});

test('the list has every definition, the user’s first, and a broken one with its fault', async () => {
  write('config/agents/bad.md', '---\neffort: vast\n---\n');
  write('config/agents/memory/scribe.md', 'Take notes.');
  const [bad, scribe, ...builtIn] = await listAgents(session());
  expect([bad.problem, scribe.name]).toEqual([expect.stringContaining('bad.md'), 'memory/scribe']);
  expect(builtIn.map(({ name }) => name)).toEqual(
    expect.arrayContaining([...PIPELINE_ROLES, 'memory/momus']),
  );
  expect(builtIn.filter(({ problem }) => problem)).toEqual([]);
});

test('with a repo, the lists show what its base branch gives a run, and no uncommitted file', async () => {
  const clone = repo('shop');
  write('shop/.daedalus/agents/qa.md', '---\nrunner: native\nmodel: theirs\n---\n');
  write('shop/.daedalus/agents/planner.md', '---\nmcp_servers: wiki\n---\n');
  write('shop/.daedalus/agents/standards/house.md', 'House rules.');
  const commit = () => ['add .', 'commit -m Agents'].forEach((line) => git('shop', ...line.split(' ')));
  commit();
  write('config/repos.yaml', `shop: { path: ${clone}, runner: copilot }`);
  const withGit = sessionIn(path(), { PATH: process.env.PATH });

  const [planner, qa] = await listAgents(withGit, 'shop');
  expect(planner.problem).toContain('a repo cannot name MCP servers');
  expect(qa).toMatchObject({
    name: 'qa',
    model: 'theirs',
    files: [{ origin: 'built-in' }, { origin: 'repo' }],
  });
  git('shop', 'rm', '.daedalus/agents/planner.md');
  commit();
  write('shop/.daedalus/agents/qa.md', '---\nmodel: uncommitted\n---\n');
  expect((await getAgent(withGit, 'qa', 'shop')).prompt).toContain('House rules.');
  expect((await getAgent(withGit, 'qa')).model).not.toBe('theirs');
  expect((await getRunner(withGit, 'native', 'shop')).roles).toEqual([{ role: 'qa', model: 'theirs' }]);
  expect((await getRunner(withGit, 'copilot', 'shop')).default).toBe(true);
});

test('a repo’s file can neither name an MCP server nor give write access', async () => {
  const inRepo = (name, field) =>
    definition(name, { [`.daedalus/agents/${name}.md`]: `---\n${field}\n---\nHi` });
  write('config/agents/qa.md', '---\nmcp_servers: wiki, db\n---\n');
  expect((await inRepo('qa', 'effort: low')).mcpServerNames).toEqual(['wiki', 'db']);
  await expect(inRepo('qa', 'mcp_servers: [wiki]')).rejects.toThrow('a repo cannot name MCP servers');
  write('config/agents/reader.md', 'Read.');
  write('config/agents/writer.md', '---\nwrite: true\n---\nWrite.');
  const tried = ['reviewer', 'reader', 'new', 'writer'].map(
    async (name) => (await inRepo(name, 'write: true')).writable,
  );
  expect(await Promise.all(tried)).toEqual([false, false, false, true]);
});
