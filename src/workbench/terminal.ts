import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { Channel } from '../sandbox/channel.ts';
import { INSIDE } from '../sandbox/layout.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { ProcessExit } from '../sandbox/supervisor/protocol.ts';
import { HELPER, SESSION_FILES } from './layout.ts';
import type { Program } from './programs.ts';

export const RUN_HELPER = `env NODE_OPTIONS= NODE_EXTRA_CA_CERTS= ${INSIDE.node} ${HELPER}`;

const AGENT = 'agent';
const [TERMINAL_FILE, PID_FILE] = ['/tmp/.daedalus-terminal', '/tmp/.daedalus-agent'];
const START = `${SESSION_FILES}/start.sh`;
const GRACE_MS = 3000;
const KEPT_OUTPUT = 4000;

/** The terminal is made inside, so the sandbox never holds one of the host's, into which it could type. */
const ON_A_TERMINAL = `command -v script >/dev/null || { echo 'The sandbox has no "script" program. Install util-linux in it.' >&2; exit 127; }
SHELL=/bin/sh exec script -qefc "tty >${TERMINAL_FILE}; stty rows $1 cols $2; exec sh ${START}" /dev/null`;

/** Leaves the alternate screen, shows the cursor, and ends mouse, focus and paste reports. */
const RESTORE =
  '\x1b[?1047l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l\x1b[0m';

/** Programs move the cursor in place of spaces, and use private sequences that Node does not know. */
function plainText(output: string): string {
  return stripVTControlCharacters(
    output.replace(/\p{Cc}\[\d*[CG]/gu, ' ').replace(/\p{Cc}\[[<=>][\d;]*[a-z]/gu, ''),
  );
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

export function startScript({ argv, seed }: Program, plain: boolean): string {
  return `echo $$ >${PID_FILE}
unset CI${plain ? '' : ' NO_COLOR'}
export SHELL="$(command -v bash || echo /bin/sh)"
${RUN_HELPER} seed ${quoted(seed.file)} ${quoted(JSON.stringify(seed.defaults))}
if [ -d /opt/godot/export_templates ] && [ ! -e ~/.local/share/godot/export_templates ]; then
  mkdir -p ~/.local/share/godot && ln -sfn /opt/godot/export_templates ~/.local/share/godot/
fi
exec ${argv.map(quoted).join(' ')}
`;
}

/** The agent program of a session, joined to this process's own terminal or output. */
export class AgentProcess {
  private commands = 0;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly channel: Channel,
  ) {}

  async answer(prompt: string, env: Program['env'], onStart: () => Promise<void>): Promise<ProcessExit> {
    const stdio = await this.channel.startStreamed(AGENT, this.sandbox.shell(`exec sh ${START}`, [], env));
    stdio.end(prompt).pipe(process.stdout, { end: false });
    const [exit] = await Promise.all([
      this.channel.exit(AGENT),
      finished(stdio, { writable: false }),
      onStart(),
    ]);
    return exit;
  }

  async converse(env: Program['env'], onStart: () => Promise<void>): Promise<ProcessExit> {
    const { stdin, stdout } = process;
    const size = (): string[] => [stdout.rows || 24, stdout.columns || 80].map(String);
    const resize = (): void => void this.run(`stty -F "$(cat ${TERMINAL_FILE})" rows "$1" cols "$2"`, size());
    const stdio = await this.channel.startStreamed(AGENT, this.sandbox.shell(ON_A_TERMINAL, size(), env));
    let tail = '';
    stdin
      .on('error', () => undefined)
      .setRawMode(true)
      .pipe(stdio, { end: false });
    stdio.on('data', (chunk: Buffer) => (tail = (tail + chunk.toString()).slice(-KEPT_OUTPUT)));
    stdio.pipe(stdout.on('resize', resize), { end: false });
    // A client may have attached while the terminal was being made.
    setTimeout(resize, 500).unref();
    try {
      const [exit] = await Promise.all([
        this.channel.exit(AGENT),
        finished(stdio, { writable: false }),
        onStart(),
      ]);
      return {
        ...exit,
        errors: exit.errors || plainText(tail),
      };
    } finally {
      stdin.unpipe(stdio).setRawMode(false).pause();
      stdout.off('resize', resize).write(RESTORE);
    }
  }

  /** Gives it a moment to save its conversation. */
  async stop(): Promise<void> {
    const ended = this.run(`kill "$(cat ${PID_FILE})"`).then(() => this.channel.exit(AGENT));
    await Promise.race([ended.catch(() => undefined), sleep(GRACE_MS, undefined, { ref: false })]);
  }

  private run(script: string, args: string[] = []): Promise<void> {
    const request = this.sandbox.shell(script, args);
    return this.channel.ensureProcess(`command-${++this.commands}`, request).catch(() => undefined);
  }
}
