import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { eventually } from './machine.ts';

/** A program in a tmux server of its own. When it ends, the screen says `exited N`. */
export async function openTerminal(
  argv: string[],
  cwd: string,
  env: Record<string, string>,
  size = [100, 50],
) {
  const socket = join(tmpdir(), `tmux-${randomUUID()}`);
  const tmux = async (...args: string[]) =>
    (
      await execa('tmux', ['-u', '-S', socket, ...args], {
        env: { ...env, LANG: 'C.UTF-8' },
        extendEnv: false,
      })
    ).stdout;
  const wrapped = ['sh', '-c', '"$@"; echo "exited $?"; read -r _', 'sh', ...argv];
  await tmux('new-session', '-d', '-x', `${size[0]}`, '-y', `${size[1]}`, '-c', cwd, ...wrapped);
  /** With what has scrolled away. */
  const screen = async () => (await tmux('capture-pane', '-p', '-S', '-')).trimEnd();
  return {
    ...{ tmux, screen },
    press: (...keys: string[]) => tmux('send-keys', ...keys),
    enter: (line: string) => tmux('send-keys', '-l', `${line}\r`),
    async shows(pattern: RegExp) {
      let seen = '';
      await eventually(async () => pattern.test((seen = await screen())), 45).catch(() => {
        throw new Error(`The screen never showed ${pattern}:\n${seen}`);
      });
      return seen;
    },
    [Symbol.asyncDispose]: async () => void (await tmux('kill-server')),
  };
}
