import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import type { World } from '../tests/support/machine.ts';

const LIMIT_MS = 300;

/** In control mode, tmux reports a pane's output as it comes. The shell in the pane waits, so tmux's own start is not counted. */
export async function timeToShow(world: World, name: string, text: string): Promise<number> {
  const command = ['sh', '-c', 'echo ready; read -r _; exec "$0" "$1"', world.program, name];
  const tmux = execa('tmux', ['-u', '-C', '-S', join(world.home, 'chat.tmux'), 'new-session', ...command], {
    cwd: world.home,
    env: world.env,
    extendEnv: false,
  });
  let start: number;
  try {
    for await (const line of createInterface({ input: tmux.stdout })) {
      if (line.includes(text)) return performance.now() - start;
      if (!line.includes('ready')) continue;
      start = performance.now();
      tmux.stdin.write('send-keys Enter\n');
    }
    throw new Error(`${name} ended before it showed ${text}.`);
  } finally {
    tmux.stdin.end('kill-server\n');
    await tmux.catch(() => undefined);
  }
}

export async function chat(world: World, report, median) {
  const ms = await median(() => timeToShow(world, 'chat', '❯'));
  report('`daedalus chat`, until its prompt', `${ms.toFixed(0)} ms`, ms, LIMIT_MS, `at most ${LIMIT_MS} ms`);
}
