import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { defineTool, type Outcome, type Tool } from './tool.ts';

const MAX_OUTPUT_CHARACTERS = 30_000;
const HEAD_CHARACTERS = 10_000;
const ROOM_FOR_NOTES = 200;
/** A process left in the background can hold the output open for ever. */
const DRAIN_MS = 200;

/** Keeps the start and the end of any amount of output. */
class CappedOutput {
  private head = '';
  private tail = '';
  private size = 0;

  add(text: string): void {
    const room = HEAD_CHARACTERS - this.head.length;
    this.head += text.slice(0, room);
    this.tail = (this.tail + text.slice(room)).slice(
      HEAD_CHARACTERS + ROOM_FOR_NOTES - MAX_OUTPUT_CHARACTERS,
    );
    this.size += text.length;
  }

  toString(): string {
    const lost = this.size - this.head.length - this.tail.length;
    return this.head + (lost > 0 ? `\n[${lost} characters left out]\n` : '') + this.tail;
  }
}

function signalGroup(group: number, signal: 'SIGKILL' | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** Also kills the groups that its members have started, as test runners and `timeout` do. */
function killGroup(group: number): void {
  const listing = spawnSync('ps', ['-A', '-o', 'pid=,ppid=,pgid='], { encoding: 'utf8' }).stdout ?? '';
  const rows = listing.split('\n').map((row) => row.trim().split(/\s+/).map(Number));
  const groupOf = new Map(rows.map(([pid, , itsGroup]) => [pid, itsGroup]));
  const groups = new Set([group]);
  for (const known of groups) {
    for (const [, parent, itsGroup] of rows)
      if (itsGroup && groupOf.get(parent) === known) groups.add(itsGroup);
  }
  for (const each of groups) signalGroup(each, 'SIGKILL');
}

/** Runs commands, each in a session of its own, where it has no terminal to read or to write to. */
export class Shell {
  private readonly groups = new Set<number>();

  constructor(
    private readonly cwd: string,
    private readonly env: NodeJS.ProcessEnv,
    readonly timeoutMs: number,
  ) {}

  async run(command: string, signal: AbortSignal, onOutput: (text: string) => void): Promise<Outcome> {
    const { cwd, env, timeoutMs } = this;
    const child = spawn('/bin/sh', ['-c', command], {
      ...{ cwd, env, detached: true },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const output = new CappedOutput();
    let [running, timedOut] = [true, false];
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        if (!running) return;
        output.add(text);
        onOutput(text);
      });
    }
    const closed = new Promise((resolve) => child.on('close', resolve));
    await once(child, 'spawn');
    const group = child.pid!;
    this.groups.add(group);
    // It stays after the command's end, so that stopping a turn also stops what that left in the background.
    signal.addEventListener('abort', () => this.stop(group));
    if (signal.aborted) this.stop(group);
    const timer = setTimeout(() => {
      timedOut = true;
      this.stop(group);
    }, timeoutMs);
    const [code, killer] = (await once(child, 'exit')) as [number | null, string | null];
    clearTimeout(timer);
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
    running = false;
    // The number of a group that has ended can be given to another.
    for (const known of this.groups) if (!signalGroup(known, 0)) this.groups.delete(known);

    const ending = killer ? `killed by ${killer}` : `exit ${code}`;
    const summary = timedOut
      ? `stopped after ${timeoutMs / 1000} seconds`
      : signal.aborted
        ? 'stopped'
        : ending;
    return {
      content: `${String(output).trimEnd()}\n[${summary}]`.replace(/^\n/, ''),
      summary,
      failed: code !== 0,
    };
  }

  stopAll(): void {
    for (const group of this.groups) this.stop(group);
  }

  private stop(group: number): void {
    if (this.groups.delete(group)) killGroup(group);
  }
}

export function runCommand(shell: Shell): Tool {
  return defineTool(
    'run_command',
    `Runs a command with /bin/sh (which may not be bash) in the workspace, and returns its output and exit status. Each call is a new shell, with no input and no terminal. It is stopped after ${shell.timeoutMs / 1000} seconds. Of output over ${MAX_OUTPUT_CHARACTERS} characters, the middle is left out.`,
    z.strictObject({ command: z.string().min(1) }),
    ({ command }) => ({
      subject: command,
      preview: [],
      run: (signal, onOutput) => shell.run(command, signal, onOutput),
    }),
  );
}
