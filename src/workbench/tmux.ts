import { rm } from 'node:fs/promises';
import { execa } from 'execa';
import which from 'which';
import type { Variables } from '../config/config.ts';
import { FinalError } from '../domain/errors.ts';

/** Each session has a tmux server of its own, with this one tmux session in it. */
export const TMUX_SESSION = 'daedalus';

export function findTmux({ PATH }: Variables): string | undefined {
  return which.sync('tmux', { path: PATH, nothrow: true }) ?? undefined;
}

/** Inside another tmux, it would refuse to attach. */
export function tmuxEnv({ TMUX: _server, TMUX_PANE: _pane, ...env }: Variables): Variables {
  return env;
}

/** Returns the process id of `argv`. The user's own tmux.conf is not read: its plugins would restore other sessions here. */
export async function startInTmux(
  server: string,
  argv: string[],
  env: Variables,
  { title, status, columns, rows }: { title: string; status: string; columns: number; rows: number },
): Promise<number> {
  const literal = (text: string): string => ` ${text.replace(/[#%]/g, '$&$&')} `;
  const options = {
    'history-limit': '50000',
    'escape-time': '10',
    'focus-events': 'on',
    // The agent's output may not write to the clipboard.
    'set-clipboard': 'external',
    'status-left': literal(title),
    'status-left-length': '40',
    'status-right': literal(status),
    'status-right-length': '100',
    'window-status-current-format': '',
  };
  const commands = [
    ...Object.entries(options).flatMap(([name, value]) => ['set-option', '-g', name, value, ';']),
    ...['new-session', '-d', '-P', '-F', '#{pane_pid}', '-s', TMUX_SESSION],
    ...['-x', `${columns}`, '-y', `${rows - 1}`, ...argv],
  ];
  const { stdout, stderr, failed } = await execa(
    'tmux',
    ['-u', '-f', '/dev/null', '-L', server, ...commands],
    {
      ...{ cwd: '/', env: tmuxEnv(env), extendEnv: false },
      ...{ stdin: 'ignore', reject: false },
    } as const,
  );
  if (failed) throw new FinalError(`tmux could not start: ${stderr}\nMend that, or pass --no-tmux.`);
  return Number(stdout);
}

export function attachArgv(socket: string, control = false): string[] {
  return ['tmux', '-u', ...(control ? ['-C'] : []), '-S', socket, 'attach-session', '-t', TMUX_SESSION];
}

/** Also closes any window that the user has added. */
export async function endTmux(socket: string): Promise<void> {
  await execa('tmux', ['-S', socket, 'kill-session', '-t', TMUX_SESSION], {
    reject: false,
    stdin: 'ignore',
    detached: true,
  });
  await rm(socket, { force: true });
}
