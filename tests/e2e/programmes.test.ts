import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { programmeFile } from '../../src/client/programme-files.ts';
import { loadConfigOf } from '../../src/config/load-config.ts';
import { bash, lastOutput, latch, plan, result, say, textOf } from '../support/script.ts';
import { inTemporal, recordHistory } from '../support/temporal.ts';
import { describeWithGitea, eventually, git, useWorld } from '../support/world.ts';

const world = useWorld();
const ENTRY = { setup: undefined, runner: 'native' };

function project(name: string, source: string, dependencies = {}) {
  return {
    'package.json': JSON.stringify(
      { name, version: '1.0.0', scripts: { test: 'node --test test/*.js' }, dependencies },
      null,
      2,
    ),
    'index.js': `${source}\nexports.value = () => exports.add(1, 2);\n`,
    'test/value.js': `require('node:test')('works', () => require('node:assert').equal(require('..').value(), 3));\n`,
  };
}

/** Each consumer has its own kind of pin, and the private repos are out of every sandbox's reach. */
async function diamond() {
  const lib = await world.giteaRepo(project('lib', 'exports.add = (a, b) => a + b;'), ENTRY);
  const pin = (repo) => `git+${world.gitea.cloneUrl('acme', repo.name)}#${repo.tip('main')}`;
  const uses = (path: string) => `exports.add = (a, b) => require('${path}').add(a, b);`;
  const packages = {
    '': { name: 'left', dependencies: { lib: pin(lib) } },
    'node_modules/lib': { version: '1.0.0', resolved: pin(lib) },
  };
  const lock = JSON.stringify({ name: 'left', lockfileVersion: 3, packages }, null, 2);
  const left = await world.giteaRepo(
    { ...project('left', uses('lib'), { lib: pin(lib) }), 'package-lock.json': lock },
    ENTRY,
  );
  const modules = `[submodule "vendor"]\npath = vendor\nurl = ${world.gitea.cloneUrl('acme', lib.name)}\n`;
  const right = await world.giteaRepo(
    { ...project('right', uses('./vendor')), '.gitmodules': modules },
    ENTRY,
  );
  git(right.clone, 'update-index', '--add', '--cacheinfo', `160000,${lib.tip('main')},vendor`);
  git(right.clone, 'commit', '-qm', 'Add lib');
  git(right.clone, 'push', '-q', right.pushUrl, 'main');
  const both = "exports.add = (a, b) => (require('left').add(a, b) + require('right').add(a, b)) / 2;";
  const app = await world.giteaRepo(project('app', both, { left: pin(left), right: pin(right) }), ENTRY);
  const tool = world.repo(project('tool', uses('lib'), { lib: `file:../${lib.name}` }), ENTRY);

  await world.cli(['programmes', 'create', 'shop', ...[lib, left, right, app, tool].map(({ name }) => name)]);
  const edges = [
    [lib, left, 'auto'],
    [lib, right, 'notify'],
    [left, app, 'auto'],
    [right, app, 'auto'],
    [lib, tool, 'auto'],
  ];
  for (const [up, down, strategy] of edges)
    await world.cli(['programmes', 'add-dep', 'shop', up.name, down.name, '--strategy', strategy]);
  return { lib, left, right, app, tool };
}

const repoOf = (call) => /# The repository: (\w+)/.exec(textOf(call))[1];
const slowly = <T>(look: () => Promise<T>) => eventually(async () => (await look()) || sleep(500), 200);

/** Every repo renames its function. An implementer fails the test unless its own sandbox has the upstream's change. */
function renaming(
  from: string,
  to: string,
  unaffected: string[] = [],
  hold = (_repo: string, reply) => reply,
) {
  const tested = {};
  const foreman = (call) => {
    const names = [...textOf(call).matchAll(/^- \*\*(\w+)\*\*/gm)].map(([, name]) => name);
    const ticket = {
      title: `Rename ${from} to ${to}`,
      description: `Use ${to}.`,
      criteria: ['The tests pass'],
    };
    const projects = names.map((name) => ({
      project: name,
      affected: !unaffected.includes(name),
      reason: 'See index.js.',
      ...ticket,
    }));
    return result({ projects });
  };
  const script = {
    foreman: [foreman],
    planner: [plan([{ id: 'rename' }], { change_type: 'refactor' })],
    implementer: (call) => [
      hold(
        repoOf(call),
        bash(
          `sed -i 's/\\.${from}/.${to}/g' index.js; touch /daedalus/upstream/*/index.js; node -p "'value ' + require('.').value()"`,
        ),
      ),
      (last) => ((tested[repoOf(last)] = lastOutput(last)), say('Renamed.')),
    ],
  };
  return { script, tested };
}

describeWithGitea('a diamond on a real Gitea (skipped without gitea or micromamba on the PATH)', () => {
  let repos: Awaited<ReturnType<typeof diamond>>;
  const numberOf = (url: string) => Number(url.split('/').at(-1));
  const bodyOf = async (repo, url: string) => (await repo.api('GET', `/pulls/${numberOf(url)}`)).body;
  const squash = (repo, url: string) =>
    eventually(() =>
      repo
        .api('POST', `/pulls/${numberOf(url)}/merge`, { Do: 'squash', delete_branch_after_merge: true })
        .then(
          () => true,
          () => false,
        ),
    );

  test('one goal is built on unmerged changes, on one budget, and its pins follow the merges', async () => {
    const { lib, left, right, app, tool } = (repos = await diamond());
    const { script, tested } = renaming('add', 'sum');
    const model = await world.model(script);
    const cli = (...args: string[]) => world.cli(args, model.env);

    const short = await cli('programmes', 'run', 'shop', 'Rename add to sum', '--budget', '0.001');
    expect(short).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('programmes budget') });
    expect(model.calls.map(({ role }) => role)).toEqual(['foreman']);
    await cli('programmes', 'budget', short.json.id, '5');
    const { json: run, exitCode, stderr } = await cli('programmes', 'run', 'shop', 'Rename add to sum');

    expect({ exitCode, stderr }).toMatchObject({ exitCode: 0 });
    expect(run).toMatchObject({
      id: short.json.id,
      budget_usd: 5,
      merge_order: [[lib.name], [left.name, right.name, tool.name], [app.name]],
    });
    expect(run.cost_usd).toBeCloseTo(
      (await cli('runs')).json.reduce((sum, each) => sum + each.cost_usd, 0),
      4,
    );
    const of = (repo) => run.projects.find(({ project }) => project === repo.name);
    for (const repo of [left, right, app, tool])
      expect(tested[repo.name]).toMatch(/Read-only file system[^]*value 3/);
    const unmerged = lib.tip(of(lib).branch);
    expect(left.show(of(left).branch, 'package-lock.json')).toContain(unmerged);
    expect(right.tip(`${of(right).branch}:vendor`)).toBe(unmerged);
    const proof = await bodyOf(left, of(left).pr_url);
    expect(proof).toContain(
      `${unmerged} (not merged yet). It is pinned in \`package.json\`, \`package-lock.json\``,
    );
    expect(proof).toContain(`**Merge order:** first <${of(lib).pr_url}>`);
    expect(tool.pulls()[0].body).toContain('It is named by its branch or its folder in `package.json`');
    // Its tests fail with the change, so the baseline cannot have seen that.
    expect(tool.pulls()[0].body).toContain('**Baseline:** 1 passed');
    const [comment, ...more] = await lib.api('GET', `/issues/${numberOf(of(lib).pr_url)}/comments`);
    expect(more).toEqual([]);
    for (const repo of [left, right, app, tool]) expect(comment.body).toContain(of(repo).pr_url);

    const asked = model.calls.length;
    const repinned = async (repo, upstream) => {
      await cli('resume', of(repo).run);
      await slowly(async () =>
        (await bodyOf(repo, of(repo).pr_url)).includes(`${upstream.tip('main')} (merged)`),
      );
      expect(await bodyOf(repo, of(repo).pr_url)).toContain(`on ${repo.tip(of(repo).branch)}: 1 passed`);
      await squash(repo, of(repo).pr_url);
    };
    await squash(lib, of(lib).pr_url);
    await Promise.all([repinned(left, lib), repinned(right, lib)]);
    await repinned(app, right);

    expect(left.show('main', 'package-lock.json')).toContain(lib.tip('main'));
    expect(right.tip('main:vendor')).toBe(lib.tip('main'));
    for (const repo of [left, right]) expect(app.show('main', 'package.json')).toContain(repo.tip('main'));
    expect(model.calls).toHaveLength(asked);
    await cli('abandon', of(tool).run);
    await cli('resume', of(app).run);
    await slowly(async () => (await cli('programmes', 'status', run.id)).json.phase === 'done');
    await recordHistory('programme', world, run.id);
    await recordHistory('survey', world, run.survey);
  }, 600_000);

  test('the Foreman carries an API change to every consumer once, with the worker killed on the way', async () => {
    const { lib, left, right, app, tool } = repos;
    const held = latch();
    const { script, tested } = renaming('sum', 'total', [tool.name], (repo, reply) =>
      repo === left.name ? held.before(reply) : reply,
    );
    const model = await world.model(script);
    const cli = (...args: string[]) => world.cli(args, model.env);
    const status = async () => (await cli('foreman', 'status')).json;
    const when = (repo, state: string) =>
      slowly(async () =>
        (await status()).plan.activeProjects.find(
          ({ name, agentState }) => name === repo.name && agentState === state,
        ),
      );

    const { json: started } = await cli('foreman', 'start', 'shop', '--interval', '2', '--settle', '1');
    expect(started).toMatchObject({ state: 'monitoring', cascadeLog: [] });
    await cli('foreman', 'stop');
    git(lib.clone, 'pull', '-q', '--ff-only', lib.pushUrl, 'main');
    lib.push({ 'index.js': lib.show('main', 'index.js').replaceAll('.sum', '.total') });
    lib.push({
      'SPRINTS.md': '## Current Sprint\n### Sprint 4: Names\n| 1 | Rename | Done |\n| 2 | Release | |\n',
    });
    await cli('foreman', 'start');

    await held.reached;
    process.kill(world.workerPid(), 'SIGKILL');
    await sleep(100);
    await cli('up');
    held.open();
    const [item] = await slowly(async () => (({ json }) => json.length > 0 && json)(await cli('inbox')));
    expect(item).toMatchObject({
      kind: 'cascade',
      repo: right.name,
      details: expect.stringContaining('Use total.'),
    });
    await squash(left, (await when(left, 'open')).pr_url);
    expect(await when(app, 'waiting')).toMatchObject({ behind: [left.name], waitsFor: [right.name] });
    expect((await world.spawn(['programmes', 'show', 'shop'])).stdout).toMatch(
      new RegExp(
        `${lib.name} +idle +50% +4: Names[^]*├─ ${right.name} \\[notify\\] +asking[^]*└─ ${app.name} \\[auto\\] +waiting`,
      ),
    );
    expect((await cli('repos', 'rename', lib.name, 'core')).exitCode).toBe(0);
    expect((await cli('repos', 'remove', tool.name, '--force')).exitCode).toBe(0);
    expect(await when(right, 'asking')).toMatchObject({ behind: ['core'] });
    await cli('approve', item.id);
    expect((await cli('approve', item.id)).exitCode).toBe(2);
    await squash(right, (await when(right, 'open')).pr_url);
    await squash(app, (await when(app, 'open')).pr_url);
    await when(app, 'idle');

    for (const repo of [left, right, app]) {
      expect(repo.show('main', 'index.js')).toContain('.total(a, b)');
      expect(tested[repo.name]).toContain('value 3');
    }
    for (const repo of [left, right]) expect(app.show('main', 'package.json')).toContain(repo.tip('main'));
    expect(model.of('planner').map(repoOf)).toEqual([left.name, right.name, app.name]);
    expect(model.briefs('foreman')).toEqual([
      expect.stringContaining('+exports.total'),
      expect.stringContaining(`## ${right.name}:`),
    ]);
    const { cascadeLog } = await status();
    const actionsOf = (repo) =>
      cascadeLog.filter(({ downstream }) => downstream === repo.name).map(({ action }) => action);
    expect([left, right, app, tool].map(actionsOf)).toEqual([
      ['propagate', 'delivered', 'merged'],
      ['notify', 'propagate', 'delivered', 'merged'],
      ['propagate', 'delivered', 'merged'],
      ['unaffected'],
    ]);
    const { memo } = await slowly(async () => {
      await using latest = await inTemporal(world, 'foreman-shop');
      const start = (await latest.handle.fetchHistory()).events[0].workflowExecutionStartedEventAttributes;
      return start.continuedExecutionRunId && start;
    });
    expect(JSON.parse(Buffer.from(Object.values(memo.fields)[0].data).toString())).toMatchObject({
      options: { intervalSeconds: 2 },
    });
    await recordHistory('foreman', world, started.id);
    await cli('programmes', 'remove', 'shop');
  }, 600_000);
});

test('one cascade along a manual edge is only logged, and a Foreman whose file is gone can be stopped', async () => {
  const [lib, app] = ['lib', 'app'].map((name) => world.repo(project(name, ''), ENTRY));
  lib.push({ 'index.js': 'exports.sum = (a, b) => a + b;\n' });
  const model = await world.model(renaming('add', 'sum').script);
  const cli = (...args: string[]) => world.cli(args, model.env);
  await cli('programmes', 'create', 'pair', lib.name, app.name);
  await cli('programmes', 'add-dep', 'pair', lib.name, app.name, '--strategy', 'manual');

  await cli('programmes', 'cascade', 'pair');
  const status = async () => (await cli('foreman', 'status', 'pair')).json;
  await slowly(async () => (await status()).state === 'stopped');
  expect((await status()).cascadeLog).toMatchObject([{ downstream: app.name, action: 'skip' }]);
  expect(model.calls.map(({ role }) => role)).toEqual(['foreman']);
  const config = loadConfigOf(world.home, { env: world.env });

  expect((await cli('foreman', 'start', 'pair')).json.state).toBe('monitoring');
  rmSync(programmeFile(config, 'pair'));
  expect((await cli('foreman', 'stop', 'pair')).json.state).toBe('stopped');
}, 300_000);
