import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { bash, DOUBLE, latch, plan, review, say, textOf, write } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';
import { useWorld, writeFiles } from '../support/world.ts';

const world = useWorld();
const MODES = '#{alternate_on} #{cursor_flag} #{wrap_flag}';

/** The shell around it says whether the terminal's settings are as they were. */
async function openTui(env = {}, size = [100, 30]) {
  const script = `was=$(stty -g); echo before; sh -c 'echo $$ >tui.pid; exec "$0" tui' "$0"; code=$?
    [ "$was" = "$(stty -g)" ] && echo restored; exit $code`;
  const terminal = await openTerminal(
    ['sh', '-c', script, world.program],
    world.home,
    { ...world.env, ...env },
    size,
  );
  const shows = async (pattern: RegExp) => {
    const screen = await terminal.shows(pattern);
    if (process.env.TEST_SHOW_SCREENS) process.stderr.write(`${screen}\n${'='.repeat(100)}\n`);
    return screen;
  };
  return {
    ...terminal,
    shows,
    signal: (name: string) => process.kill(Number(readFileSync(join(world.home, 'tui.pid'), 'utf8')), name),
    async endsCleanly(code = 0) {
      const screen = await shows(new RegExp(`^before\\n[^]*restored\\nexited ${code}$`));
      expect(screen).not.toContain('Projects');
      expect(await terminal.tmux('display-message', '-p', MODES)).toBe('0 1 1');
      return screen;
    },
  };
}

test('projects are created, started, attached to and stopped while Temporal does not answer, and renamed without one', async () => {
  const model = await world.model({ workbench: [say('Fine.')] });
  mkdirSync(join(world.home, 'apps'));
  await using tui = await openTui({ ...model.env, TEMPORAL_ADDRESS: '127.0.0.1:1' });
  await tui.shows(/no projects yet/);

  await tui.press('n', 'shop', 'Enter');
  await tui.shows(/Choose the folder of shop[^]*apps\//);
  await tui.press('j', 'Enter', 'c', 'shoq', 'BSpace', 'p', 'Enter');
  await tui.shows(/> shop\//);
  await tui.press('s');
  await tui.shows(/> shop +stopped +dev +0 +never/);
  await tui.press('F2', '2', 'Enter');
  // That server may hold a schedule of the project, which would keep the old name.
  await tui.shows(/> shop +stopped[^]*Temporal does not answer[^]*Rename shop to/);
  await tui.press('Escape');
  {
    await using other = await openTui();
    await other.shows(/> shop +stopped/);
    await other.press('F2', '2', 'Enter');
    await other.shows(/> shop2 +stopped/);
  }
  await tui.shows(/> shop2 +stopped/);
  expect((await world.cli(['repos', 'set', 'shop2'])).json.fields.path).toBe(join(world.home, 'apps/shop'));

  await tui.press('s');
  await tui.shows(/bypass permissions on/);
  await tui.tmux('resize-window', '-x', '84', '-y', '24');
  await tui.press('C-b', 'd');
  await tui.shows(/> shop2 +running +\S+ +1 [^]*^─{84}\nshop2 goes on running/m);
  await tui.press('a');
  await tui.shows(/bypass permissions on/);
  await tui.tmux('send-keys', '-l', 'every key arrives');
  await tui.shows(/every key arrives/);
  await tui.press('C-b', 'd');
  await tui.shows(/shop2 goes on running/);
  {
    await using other = await openTui();
    await other.shows(/> shop2 +running/);
    await other.press('a');
    await other.shows(/every key arrives/);
    other.signal('SIGTERM');
    await other.endsCleanly();
  }
  await tui.press('DC');
  await tui.shows(/> shop2 +stopped[^]*has ended/);

  await tui.press('2');
  expect(await tui.shows(/127\.0\.0\.1:1/)).not.toContain('no runs yet');
  await tui.press('q');
  await tui.endsCleanly();
});

test('a run is answered, rejected, approved, steered and abandoned from the keyboard', async () => {
  const [working, reviewing] = [latch(), latch()];
  const { start, model, repo } = await world.scenario({
    planner: ({ visit }) => [
      [
        plan([], { questions: ['Which numbers?'] }),
        plan([{ id: 'double', description: 'Use a \x1b]2;owned\x07\x1b[2J^rloop %s.' }]),
        plan([{ id: 'double', description: 'Multiply by two.' }]),
      ][visit],
    ],
    implementer: [bash('echo looking around'), working.before(write(DOUBLE)), say('Done.')],
    reviewer: [reviewing.before(review('pass'))],
  });
  await using tui = await openTui(model.env);
  await tui.press('3');
  await tui.shows(/Nothing waits for you/);
  const id = await start(['--approve-plan']);

  await tui.shows(/Inbox \(1 waiting\)[^]*Which numbers\?[^]*c resume/);
  await tui.press('c');
  await tui.enter('Whole ones. --budget 77');
  await tui.shows(/of \$77\.00[^]*waits for your approval[^]*Use a .*\^rloop %s\./);
  expect(await tui.tmux('display-message', '-p', '#{pane_title}')).not.toContain('owned');
  await tui.press('x', 'Enter');
  await tui.shows(/Say what should change/);
  await tui.enter('No loops.');
  await tui.shows(/Multiply by two[^]*a approve/);
  expect(model.briefs('planner')[1]).toContain('Whole ones.');
  expect(model.briefs('planner')[2]).toContain('No loops.');
  await tui.press('o');
  await tui.shows(/^Paused: The plan waits[^]*Multiply by two[^]*a approve/m);
  await tui.press('a');
  await tui.shows(new RegExp(`Approve ${id}-.*\\[y/N\\]`));
  await tui.press('y');
  await working.reached;

  await tui.press('2');
  await tui.shows(new RegExp(`> ${id} +executing +Add a double function +repo1 +0/1`));
  await tui.press('Enter');
  await tui.shows(/▸ double +running[^]*Activity[^]*echo looking around/);
  await tui.tmux('set-buffer', 'quit, and say\nwhy: 二倍');
  await tui.tmux('paste-buffer', '-p');
  await tui.press('s');
  await tui.tmux('paste-buffer', '-p');
  await tui.shows(/> quit, and say␤why: 二倍/);
  await tui.press('Enter');
  await tui.shows(/Sent to/);
  await tui.tmux('resize-window', '-x', '40', '-y', '10');
  await tui.shows(/^Projects +\[Runs \(1\)\] +Inbox.*\n(.{0,40}\n){8}.*\? keys$/);
  await tui.tmux('resize-window', '-x', '100', '-y', '30');
  working.open();

  await reviewing.reached;
  await tui.shows(/✓ double +done/);
  expect(model.calls.map(textOf).join()).toContain('quit, and say\nwhy: 二倍');
  await tui.press('l', 'g');
  await tui.shows(/Paused: [^]*^Esc back/m);
  await tui.press('Escape');
  await tui.shows(/l log/);

  await tui.press('DC');
  await tui.shows(/Abandon .*\[y\/N\]/);
  await tui.press('Enter');
  await tui.shows(/Del abandon/);
  expect((await world.cli(['status', id])).json.ended_at).toBeNull();
  await tui.press('Escape');
  await tui.shows(new RegExp(`\\$\\d+\\.\\d\\d today[^]*> ${id} +(testing|reviewing)`));
  await tui.press('DC', 'y', 'q');
  await tui.endsCleanly();
  expect((await world.cli(['status', id])).json.phase).toBe('abandoned');
  expect(repo.branches()).toEqual(['main']);
});

test('every way out restores the terminal, and NO_COLOR leaves no styles', async () => {
  {
    await using tui = await openTui({ NO_COLOR: '1' });
    await tui.shows(/Projects/);
    expect(await tui.tmux('capture-pane', '-pe')).not.toContain('\x1b');
    await tui.press('n', 'C-c');
    await tui.endsCleanly();
  }
  {
    await using tui = await openTui();
    await tui.shows(/Projects/);
    expect(await tui.tmux('capture-pane', '-pe')).toContain('\x1b[');
    expect(await tui.tmux('display-message', '-p', MODES)).toBe('1 0 0');
    tui.signal('SIGTERM');
    await tui.endsCleanly();
  }
  writeFiles(world.home, { 'fault.cjs': "process.on('SIGUSR2', () => { throw new Error('a fault'); });" });
  await using tui = await openTui({ NODE_OPTIONS: '--require ./fault.cjs' });
  await tui.shows(/Projects/);
  tui.signal('SIGUSR2');
  expect(await tui.endsCleanly(1)).toContain('Error: a fault');

  expect(await world.spawn(['tui'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('needs a terminal'),
  });
});
