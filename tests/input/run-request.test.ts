import { existsSync, readFileSync, utimesSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { refusal, TICKET, useMachine } from './machine.ts';

const { path, write, git, repo, run } = useMachine();
const goal = 'Add retries';
const API = 'https://github.com/acme/api.git';

describe('the repo', () => {
  test.each([
    ['acme/api', {}, API, 'github'],
    ['github.com/acme/api', {}, 'https://github.com/acme/api', 'github'],
    ['git@github.com:acme/api.git', {}, 'git@github.com:acme/api.git', 'github'],
    [
      'acme/api',
      { GITHUB_API_URL: 'https://git.example.com/api/v3' },
      'https://git.example.com/acme/api.git',
      'github',
    ],
    ['https://example.com/a/api', {}, 'https://example.com/a/api', 'none'],
    ['https://example.com/a/api', { DAEDALUS_PR_PROVIDER: 'ado' }, 'https://example.com/a/api', 'azure'],
  ])('may be named %s, with %j', async (name, env, url, forge) => {
    expect((await run({ goal, repo: name }, env)).input.repo).toEqual({ name: 'api', url, forge });
  });

  test('comes from the flag, then the ticket, then TARGET_REPO_URL, then the current folder', async () => {
    const cwd = `${repo('here')}/src`;
    const ticket = write('t.md', TICKET.replace('title', 'repo: acme/ticket\ntitle'));
    const env = { TARGET_REPO_URL: 'acme/variable' };
    const runs = [
      run({ cwd, ticket, repo: 'acme/flag' }, env),
      run({ cwd, ticket }, env),
      run({ cwd, goal }, env),
      run({ cwd, goal }),
    ];
    expect((await Promise.all(runs)).map(({ input }) => input.repo.name)).toEqual([
      'flag',
      'ticket',
      'variable',
      'here',
    ]);
  });

  test("gives a clone's forge remote, and otherwise the clone itself", async () => {
    repo('a', API);
    repo('b', 'git@example.com:acme/b.git');
    git('', 'clone', '--bare', 'b', 'c.git');
    expect((await run({ goal, repo: 'a' })).input.repo).toEqual({ name: 'api', url: API, forge: 'github' });
    expect((await run({ goal, repo: '~/b' })).input.repo).toEqual({
      name: 'b',
      url: path('b'),
      forge: 'none',
    });
    expect((await run({ goal, repo: `file://${path('c.git')}` })).input.repo.url).toBe(path('c.git'));
  });

  test('gets its entry however it is named', async () => {
    repo('clone', 'git@github.com:Acme/api.git');
    for (const place of [`url: ${API}`, 'path: ../clone']) {
      write('daedalus/repos.yaml', `mine:\n  ${place}\n  test: make check`);
      for (const named of [
        { repo: 'mine' },
        { repo: 'acme/api' },
        { repo: './clone' },
        { cwd: path('clone/src') },
      ]) {
        expect((await run({ goal, ...named })).input).toMatchObject({
          repo: { name: 'mine', forge: 'github' },
          settings: { test: 'make check' },
        });
      }
    }
  });

  test("names unseen work, leaves the index alone, and ignores the repo's .env", async () => {
    const cwd = repo('clone', API);
    git('clone', 'commit', '--allow-empty', '--message=Unpushed');
    write('clone/.env', 'ANTHROPIC_API_KEY=theirs');
    utimesSync(path('clone/src/a.txt'), 1, 1);
    const index = readFileSync(path('clone/.git/index'));
    const { notes, secrets } = await run({ goal, cwd });
    expect(notes).toEqual([expect.stringMatching(/uncommitted.*\.env/), expect.stringContaining('1 commit')]);
    expect(readFileSync(path('clone/.git/index'))).toEqual(index);
    expect(secrets).toEqual({});
  });

  test("is seeded from sandbox/ inside Daedalus's own checkout, with no git identity", async () => {
    const cwd = repo('daedalus', API);
    write('daedalus/sandbox/target.py', 'x = 1\n');
    write('daedalus/sandbox/__pycache__/target.pyc', '');
    const { input } = await run({ cwd }, { DAEDALUS_BASE_BRANCH: 'develop' });
    expect(input.repo).toEqual({
      name: 'sandbox',
      url: path('data/daedalus/sandbox-repos/k3x9'),
      forge: 'none',
    });
    expect(input.intent.goal).toMatch(/type hints.*sandbox\/target\.py.*at its root/s);
    expect(git('data/daedalus/sandbox-repos/k3x9', 'ls-tree', '--name-only', input.settings.baseBranch)).toBe(
      'target.py',
    );
  });

  test.each([
    [{ repo: './none' }, 'no folder'],
    [{ repo: './plain' }, 'not a git repo'],
    [{ repo: './empty' }, 'no commit'],
    [{ repo: './full/src' }, 'only a folder inside'],
    [{ repo: './full', baseBranch: 'develop' }, 'no branch develop'],
    [{ repo: './full', agentBranch: 'main' }, 'another agent branch'],
    [{ repo: './full', agentBranch: 'main/x' }, 'beside the branch main'],
    [{ repo: 'webb' }, 'Did you mean web'],
    [{ repo: 'acme/web' }, 'web and site are the same repo'],
    [{ repo: 'https://github.com/acme/api/tree/main' }, 'not a clone URL'],
  ])('is refused for %j', async (request, cause) => {
    repo('full');
    write('plain/a', '');
    git('', 'init', 'empty');
    write('daedalus/repos.yaml', 'web: acme/web\nsite: git@github.com:acme/web.git');
    expect(await refusal(() => run({ goal, ...request }))).toContain(cause);
  });
});

describe('settings', () => {
  test('have defaults', async () => {
    const { input, workflowId } = await run({ goal: 'Add retries\r\nand tests', repo: API });
    expect(workflowId).toBe('run-k3x9');
    expect(input.intent).toEqual({
      title: goal,
      goal: 'Add retries\nand tests',
      criteria: [],
      ref: 'run-k3x9',
    });
    expect(input.settings).toEqual({
      agentBranch: 'agent/run-k3x9',
      egress: [],
      gitExclude: [],
      submodules: true,
      protectedPaths: [],
      changelog: true,
      bumpVersion: true,
      followUp: { rounds: 5, bots: [], merge: 'never', mergeMethod: 'squash' },
      budgetUsd: 20,
      dailyBudgetUsd: 200,
      concurrency: 8,
      limits: { memoryMb: 4096, cpus: 2, processes: 1024 },
      agents: {},
    });
  });

  test('cannot let Daedalus merge into every repo', async () => {
    write('config/daedalus/config.json', '{"defaults": {"merge": "green"}}');
    await expect(run({ goal, repo: API })).rejects.toThrow('belongs in the entry');
  });

  test('come from the flag, then variables, then the entry, then config.json', async () => {
    write(
      'config/daedalus/config.json',
      JSON.stringify(
        {
          later: { test: true },
          defaults: {
            concurrency: 1,
            protected_paths: ['a'],
            limits: { cpus: 1 },
            agents: { qa: { model: 'm' } },
          },
        },
        null,
        '\t',
      ),
    );
    write(
      'daedalus/repos.yaml',
      `api: { url: "${API}", base_branch: entry, budget_usd: 2, concurrency: 2, protected_paths: [b], agents: { qa: { effort: low } } }`,
    );
    const { input, notes } = await run(
      { goal, repo: 'api', budgetUsd: 4.5 },
      { DAEDALUS_BUDGET_USD: '3', DAEDALUS_BASE_BRANCH: 'variable' },
    );
    expect(input.settings).toMatchObject({
      budgetUsd: 4.5,
      baseBranch: 'variable',
      concurrency: 2,
      protectedPaths: ['a', 'b'],
      limits: { cpus: 1, memoryMb: 4096 },
      agents: { qa: { model: 'm', effort: 'low' } },
    });
    expect(notes).toEqual([expect.stringContaining('DAEDALUS_BASE_BRANCH overrides')]);
  });

  test.each([
    [{ goal: ' ' }, {}, 'Say what to do'],
    [{ goal: 'x'.repeat(256 * 1024 + 1) }, {}, '256 KB'],
    [{ ticket: '1' }, {}, 'not both'],
    [{ budgetUsd: NaN }, {}, '--budget'],
    [{ agentBranch: '--force' }, {}, '--agent-branch'],
    [{ baseBranch: 'develop' }, {}, 'only main'],
    [{}, { DAEDALUS_BUDGET_USD: '-1' }, 'DAEDALUS_BUDGET_USD'],
    [{}, { DAEDALUS_RUNNER: 'codex' }, 'DAEDALUS_RUNNER'],
    [{}, { CLAUDE_CODE_USE_VERTEX: '1' }, 'needs ANTHROPIC_VERTEX_PROJECT_ID'],
  ])('bad request %# is refused before anything is written', async (request, env, cause) => {
    expect(await refusal(() => run({ goal, ...request }, env))).toContain(cause);
    expect(existsSync(path('data'))).toBe(false);
  });
});

describe('credentials', () => {
  const url = 'https://me:hunter2@github.com/acme/api.git';

  test('move from the URL into the secrets, wherever it stood', async () => {
    const ticket = write('t.md', TICKET.replace('title', `repo: ${url}\ntitle`));
    const runs = [
      await run({ goal, repo: url }),
      await run({ ticket }),
      await run({ goal, cwd: repo('clone', url) }),
    ];
    write('daedalus/repos.yaml', `api: ${url}\nother: https://me:other@example.com/other`);
    runs.push(await run({ goal, repo: 'api' }), await run({ goal, repo: 'https://github.com/acme/api' }));
    for (const { secrets, ...rest } of runs) {
      expect(JSON.stringify(rest)).not.toContain('hunter2');
      expect(secrets.remotes).toEqual({ [API]: { username: 'me', password: 'hunter2' } });
    }
  });

  test('are refused in a goal or a command, though an example is not', async () => {
    const key = 'dummy-key-0123456789';
    expect(await refusal(() => run({ goal: `Use ${key}`, repo: API }, { GH_TOKEN: key }))).toContain(
      'The goal holds a key',
    );
    expect(await refusal(() => run({ goal: `See https://${key}@example.com`, repo: API }))).not.toContain(
      key,
    );
    expect((await run({ goal: 'Parse https://user:pass@host', repo: API })).input.intent.goal).toContain(
      'user:pass',
    );
    write('daedalus/repos.yaml', `api:\n  url: ${API}\n  setup: pip install -i https://me:pw@example.com x`);
    expect(await refusal(() => run({ goal, repo: API }))).toContain('The setup setting');
  });
});

describe('a ticket', () => {
  const find = (ticket, request = {}) =>
    run({ ticket, repo: API, ...request }, { DAEDALUS_TICKETS_DIR: path('tickets') });
  const titled = (title, id = '123') => TICKET.replace('Retry failed uploads', title).replace('123', id);

  test.each([
    ['12', {}, 'by name'],
    ['AB#7', {}, 'by field'],
    ['Named.MD', {}, 'by field'],
    ['12', { ticketsDir: 'other' }, 'other folder'],
    ['12-a.md', { ticketsDir: 'other' }, 'other folder'],
    ['12-a.md', {}, 'current folder'],
  ])('is found as %s with %j', async (ticket, request, title) => {
    write('tickets/12-a.md', titled('by name'));
    write('tickets/123-b.md', titled('longer id'));
    write('tickets/_template.md', titled('template', '7'));
    write('tickets/broken.md', Buffer.from([0xff, 0]));
    write('tickets/Named.MD', titled('by field', '7'));
    write('other/12-a.md', titled('other folder'));
    write('12-a.md', titled('current folder'));
    expect((await find(ticket, request)).input.intent.title).toBe(title);
  });

  test.each([
    ['9', 'no 9-*.md'],
    ['none.md', 'no ticket at'],
    ['1', '1-a.md or 1-b.md'],
    ['big.md', '256 KB'],
    ['latin.md', 'Save it as UTF-8'],
  ])('%s is refused', async (ticket, cause) => {
    write('tickets/1-a.md', TICKET);
    write('tickets/1-b.md', TICKET);
    write('tickets/big.md', 'x'.repeat(256 * 1024 + 1));
    write('tickets/latin.md', Buffer.from(`${TICKET}café\n`, 'latin1'));
    expect(await refusal(() => find(ticket))).toContain(cause);
  });

  test('that fails the gate runs only when forced', async () => {
    const file = write('tickets/Größe: v1..2.md', 'Make it faster.');
    expect(await refusal(() => find(file))).toMatch(/v1\.\.2\.md fails.*summary.*criteria.*--force/s);
    const { input, notes } = await find(file, { force: true });
    expect(input.settings.agentBranch).toBe('agent/Größe-v1-2-k3x9');
    expect(notes).toHaveLength(3);
  });

  test('has one key for each repo, in any form and any run', async () => {
    const ticket = write('t.md', TICKET);
    const key = async (name, id) => (await run({ ticket, repo: name }, {}, id)).workflowId;
    expect(await key(API, 'a')).toBe(await key('git@github.com:acme/api', 'b'));
    expect(await key(API, 'a')).not.toBe(await key('acme/web', 'a'));
  });
});
