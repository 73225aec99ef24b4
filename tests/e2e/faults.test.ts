import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { ENDED_MARK } from '../../src/steps/garbage.ts';
import { bash, DOUBLE, latch, plan, review, say, textOf, write } from '../support/script.ts';
import { inTemporal, recordHistory } from '../support/temporal.ts';
import { eventually, FORGE_TOKEN, git, useWorld } from '../support/world.ts';

const world = useWorld();

test('of eight tasks, one loses its agent, one its saved conversation too, one its stream and one gets a 529', async () => {
  const ids = ['killed', 'forgetful', 'cut', 'overloaded', 't4', 't5', 't6', 't7'];
  const faults = {
    killed: bash('sleep 1; kill -9 $PPID'),
    forgetful: bash('sleep 1; rm -r /daedalus/session/projects; kill -9 $PPID'),
    cut: { text: 'Half a rep', cut: true },
    overloaded: { status: 529, message: 'overloaded' },
  };
  function implementer(call) {
    const fault = faults[call.task];
    delete faults[call.task];
    const name = `${call.task}.txt`;
    return [fault ?? (textOf(call).includes(`>'${name}'`) ? say('Done.') : write({ [name]: call.task }))];
  }
  const planned = latch();
  const { repo, model, start } = await world.scenario({
    planner: [planned.before(plan(ids.map((id) => ({ id }))))],
    implementer,
    qa: [write(DOUBLE), say('Tested.')],
  });
  const id = await start();
  await planned.reached;
  await world.cli(['steer', id, 'Keep it short']);
  planned.open();

  const { phase, branch } = await world.settled(id);

  expect(phase).toBe('done');
  expect(ids.map((task) => repo.show(branch, `${task}.txt`).trim())).toEqual(ids);
  const of = (task: string) => model.of('implementer').filter((call) => call.task === task);
  expect(ids.map((task) => new Set(of(task).map(({ session }) => session)).size)).toEqual([
    1, 2, 1, 1, 1, 1, 1, 1,
  ]);
  expect(textOf(of('forgetful').at(-1))).toMatch(/Add double\.[^]+earlier attempt[^]+Keep it short/);
  expect(repo.branches()).toEqual([branch, 'main']);
  expect((await execa('find', [join(world.dataDir, 'mirrors'), '-name', '*.lock'])).stdout).toBe('');
  await recordHistory('eight-tasks', world, id);
});

test('a token that expires in a pause is named, and a crash between push and pull request leaves one of each', async () => {
  const { repo, cli, run } = await world.scenario();
  const { json } = await run(['--approve-diff']);
  const renewed = { GITHUB_TOKEN: 'dummy-renewed-token-19c4' };
  world.github.settings.token = renewed.GITHUB_TOKEN;

  await cli(['approve', json.id]);

  expect((await world.settled(json.id)).blocked_reason).toMatch(/token/);
  const hook = join(repo.bare, 'hooks/post-receive');
  writeFileSync(hook, `#!/bin/sh\nrm "$0"\nkill -9 ${world.workerPid()}\n`, { mode: 0o755 });
  await cli(['resume', json.id], renewed);
  await eventually(async () => (await cli(['status', json.id])).json.waiting?.includes('daedalus up'));
  expect([repo.branches().length, repo.pulls()]).toEqual([2, []]);
  const pushed = git(repo.bare, 'rev-parse', json.branch);
  repo.push({ 'later.txt': 'The base moves after the push.' });

  await world.cli(['up']);

  expect(await world.settled(json.id)).toMatchObject({ phase: 'done', current_sha: pushed });
  expect([repo.branches().length, repo.pulls().length]).toEqual([2, 1]);
  await recordHistory('approval-and-crash', world, json.id);
  world.github.settings.token = FORGE_TOKEN;
});

test('an agent outlives a worker’s sleep and an upgrade that removes the old version', async () => {
  const current = world.program;
  const old = join(world.home, 'old version');
  await execa('cp', ['-al', dirname(dirname(dirname(current))), old]);
  const [sleeping, upgrading] = [latch(), latch()];
  const { repo, model, start } = await world.scenario({
    implementer: [
      bash('echo alive >/tmp/mark'),
      sleeping.before(bash('echo ran >>count.txt')),
      upgrading.before(bash('cp /tmp/mark mark.txt')),
      write(DOUBLE),
      say('Done.'),
    ],
  });
  world.program = join(old, 'node_modules/.bin/daedalus');
  const id = await start().finally(() => (world.program = current));
  await sleeping.reached;
  const pid = world.workerPid();

  process.kill(pid, 'SIGSTOP');
  await sleep(11_500);
  process.kill(pid, 'SIGCONT');
  sleeping.open();
  await upgrading.reached;
  await world.cli(['up']);
  rmSync(old, { recursive: true });
  upgrading.open();

  const { phase, branch } = await world.settled(id);
  expect([phase, world.workerPid() === pid]).toEqual(['done', false]);
  expect(repo.show(branch, 'mark.txt') + repo.show(branch, 'count.txt')).toBe('alive\nran\n');
  expect(model.of('fix')).toEqual([]);
});

test('a run that is cancelled in Temporal loses its sandboxes, and pushes nothing', async () => {
  const held = latch();
  const { repo, start } = await world.scenario({ implementer: [held.before(say('Never.'))] });
  const id = await start();
  await held.reached;
  await using run = await inTemporal(world, id);

  await run.handle.cancel();

  expect((await world.settled(id)).phase).toBe('abandoned');
  expect([await world.sandboxes(), repo.branches()]).toEqual([[], ['main']]);
  await recordHistory('cancelled', world, id);
  await recordHistory('host', world, `worker-${(await world.cli(['up'])).json.worker.host}`);
});

test('a run that is terminated in the moment before its push pushes nothing, and keeps its work', async () => {
  const held = latch();
  const { repo, start } = await world.scenario({ reviewer: [held.before(review('pass'))] });
  const id = await start();
  await held.reached;
  await using run = await inTemporal(world, id);

  // The delivery begins with a look at the remote.
  world.github.beforeNextGit(() => run.handle.terminate());
  held.open();

  await eventually(() => existsSync(join(world.dataDir, 'work', id, ENDED_MARK)));
  expect([await world.sandboxes(), repo.branches(), repo.pulls()]).toEqual([[], ['main'], []]);
});
