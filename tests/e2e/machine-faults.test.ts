import { once } from 'node:events';
import { chmodSync, copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { splice } from '../../src/util/splice.ts';
import { bash, DOUBLE, latch, LIBRARY, say, testFile, textOf, write } from '../support/script.ts';
import { temporalProgram } from '../support/temporal.ts';
import { eventually, SANDBOXES, useWorld, type World } from '../support/world.ts';

const where = (sandbox: string) => (SANDBOXES.includes(sandbox) ? describe : describe.skip);
const finish = (call) => (textOf(call).includes('double.test.js') ? say('Done.') : write(DOUBLE));

/** Has the world's CLI, and so its worker, started through another program. */
function wrapProgram(world: World, command: string) {
  const wrapper = join(world.home, 'wrapper');
  writeFileSync(wrapper, `#!/bin/sh\nexec ${command} '${world.program}' "$@"\n`, { mode: 0o755 });
  world.program = wrapper;
}

where('docker')('in Docker, as uid 501 where the tests run as root', () => {
  const world = useWorld('docker');
  // Other tests share the engine. So this one reaches it through a socket of its own, and takes that away.
  const socket = join(world.home, 'engine.sock');
  const lines = new Set();
  const door = createServer({ allowHalfOpen: true }, (line) => {
    const path = (process.env.DOCKER_HOST ?? '/var/run/docker.sock').replace('unix://', '');
    lines.add(line);
    splice(line, connect({ path, allowHalfOpen: true }));
  });
  const openEngine = () => once(door.listen(socket), 'listening').then(() => chmodSync(socket, 0o666));
  const closeEngine = () => (door.close(), lines.forEach((line) => line.destroy()));

  beforeAll(async () => {
    world.env.DOCKER_HOST = `unix://${socket}`;
    await openEngine();
    if (process.getuid() !== 0) return;
    // That user may not be able to reach the checkout, where the tools are.
    copyFileSync(await temporalProgram(world), join(world.home, 'temporal'));
    world.env.PATH = `${world.home}:${world.env.PATH}`;
    // Its own tools folder is root's, as one that several users share would be.
    world.env.DAEDALUS_TOOLS_DIR = join(world.home, 'tools');
    mkdirSync(join(world.home, 'tools/programs'), { recursive: true });
    chmodSync(process.env.TEST_INSTALL_DIR, 0o755);
    await execa('chown', ['501:501', world.home]);
    wrapProgram(world, 'setpriv --reuid 501 --regid 501 --clear-groups');
  });
  afterAll(closeEngine);

  test('an engine that restarts under an agent, and again under the gate, costs no work and no verdict', async () => {
    const held = latch();
    const slow = testFile('waits', 'return new Promise((resolve) => setTimeout(resolve, 3000))');
    const { repo, model, start } = await world.scenario(
      {
        implementer: (call) =>
          textOf(call).includes('You were interrupted')
            ? [finish]
            : [bash('touch ~/home kept; sleep 1'), held.before(say('Lost.'))],
      },
      { ...LIBRARY, 'test/slow.test.js': slow },
    );
    const id = await start();
    const logs = async () => (await world.spawn(['logs', id])).stdout;
    const killSandboxes = async (name: RegExp) =>
      Promise.allSettled(
        (await world.sandboxes()).filter((each) => name.test(each.name)).map(({ kill }) => kill()),
      );
    await held.reached;

    closeEngine();
    await killSandboxes(/./);
    await eventually(async () => (await logs()).includes('No Docker engine answers'));
    await openEngine();
    await eventually(() => existsSync(join(world.dataDir, 'work', id, 'gate-1/reports/.set-up')));
    await killSandboxes(/gate-1$/);

    const { phase, branch } = await world.settled(id);
    expect([phase, repo.show(branch, 'kept'), model.of('fix')]).toEqual(['done', '\n', []]);
    expect(await logs()).toContain('killed from outside');
    expect(repo.pulls()[0].body).not.toMatch(/flaky/i);
    await eventually(() => !existsSync(join(world.dataDir, 'work', id)));
  });

  test('an agent that runs out of memory gets one more try, and then the pause names the limit', async () => {
    const hog = bash('echo 1000 >/proc/$PPID/oom_score_adj; tail /dev/zero');
    const { model, run } = await world.scenario({ implementer: [hog] }, LIBRARY, {
      limits: { memory_mb: 500 },
    });

    const { json } = await run();

    expect(json.blocked_reason).toContain('The implementer ran out of its 500 MB of memory');
    expect(model.of('implementer')).toHaveLength(2);
  });
});

where('bubblewrap')('on a small disk of its own', () => {
  const world = useWorld('bubblewrap');

  test('a disk that fills to the last byte pauses the run with that cause, and resume goes on', async () => {
    await temporalProgram(world);
    mkdirSync(world.dataDir);
    const script = 'mount -t tmpfs -o size=300m small "$1" && echo ready && exec cat';
    const holder = execa('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', world.dataDir], {
      reject: false,
    });
    await once(holder.stdout, 'data');
    wrapProgram(world, `nsenter --target ${holder.pid} --user --mount --preserve-credentials`);
    const filler = `/proc/${holder.pid}/root${world.dataDir}/filler`;
    const fill = () => execa('dd', ['if=/dev/zero', `of=${filler}`, 'bs=1M'], { reject: false });
    let full = false;
    const fillOnce = async () => (full || (await fill()), (full = true), bash('echo more'));
    const { repo, cli, start } = await world.scenario({
      implementer: (call) =>
        textOf(call).includes('You were interrupted')
          ? [finish]
          : [bash('touch kept; sleep 1'), fillOnce, finish],
    });
    try {
      const id = await start();

      expect((await world.settled(id)).blocked_reason).toMatch(/The disk that holds .* is full/);
      rmSync(filler);
      await cli(['resume', id]);

      const { phase, branch } = await world.settled(id);
      expect([phase, repo.show(branch, 'kept')]).toEqual(['done', '\n']);
    } finally {
      await world.tidy();
      await world.cli(['down']);
      holder.kill();
    }
  });
});
