import { constants } from 'node:os';
import type { Session } from '../../client/session.ts';
import { usd } from '../../domain/text.ts';
import { color, plain, table } from '../terminal.ts';
import { Keyboard } from './keyboard.ts';
import { Tally } from './tally.ts';
import type { ChatState, Turns } from './turns.ts';

const PROMPT = `  ${color.yellow('❯')} `;
const CLEAR_SCREEN = '\x1b[H\x1b[2J\x1b[3J';
/** A task may start with a path, such as /etc/hosts. */
const COMMAND = /^\/([a-z]*)(?:\s+(.*))?$/is;
const HELP = [
  ['/help', 'show this list'],
  ['/clear', 'forget the conversation, and clear the screen'],
  ['/auto', 'switch asking before writes and commands off or on'],
  ['/cost', 'show the tokens that this session has used'],
  ['/handoff [task]', 'give the task to the pipeline, which makes a pull request'],
  ['/exit, /quit', 'leave'],
  ['Ctrl+C', 'stop the turn, or leave from an empty prompt'],
];

function show(text: string): void {
  process.stdout.write(`\n${plain(text).replace(/^/gm, '  ')}\n`);
}

/** The prompt and its commands. It loads little, so that it is there at once. */
export class Chat {
  private readonly state: ChatState;
  private turns: Turns | undefined;

  constructor(session: Session, model: string) {
    this.state = { session, model, keyboard: new Keyboard(), total: new Tally(), auto: false };
  }

  async run(firstTask: string): Promise<void> {
    using keyboard = this.state.keyboard;
    // Commands are in sessions of their own, where no signal to this one reaches them.
    process.on('exit', () => this.turns?.close());
    for (const signal of ['SIGHUP', 'SIGINT', 'SIGTERM'] as const) {
      process.on(signal, () => {
        process.stdin.on('error', () => undefined);
        keyboard[Symbol.dispose]();
        process.exit(128 + constants.signals[signal]);
      });
    }
    show(`Daedalus · ${this.state.model} · ${process.cwd()}\nType a task, or /help.`);
    for (let given = firstTask; ; given = '') {
      this.showStatus();
      if (given) process.stdout.write(`${PROMPT}${plain(given)}\n`);
      const typing = given || keyboard.task(PROMPT);
      const turns = (this.turns ??= new (await import('./turns.ts')).Turns(this.state));
      const line = await typing;
      const [, name, argument = ''] = COMMAND.exec(line ?? '') ?? [];
      if (line === undefined || /^(exit|quit)$/i.test(name ?? '')) return;
      if (name !== undefined) await this.obey(name.toLowerCase(), argument, turns);
      else if (line) await turns.take(line);
    }
  }

  private showStatus(): void {
    const { auto, total } = this.state;
    const mode = auto ? '◆ auto' : '◇ ask';
    const room = Math.min(process.stdout.columns || 80, 100) - `  ${mode} · ${total.arrows}`.length - 2;
    const rule = color.dim('─'.repeat(Math.max(0, room)));
    process.stdout.write(`\n  ${rule} ${auto ? color.red(mode) : mode}${color.dim(` · ${total.arrows}`)}\n`);
  }

  private async obey(name: string, argument: string, turns: Turns): Promise<void> {
    const { state } = this;
    if (name === 'handoff') return turns.handOff(argument);
    // `/auto off` must not switch it on.
    if (argument && HELP.some(([usage]) => usage === `/${name}`)) return show(`Type /${name} by itself.`);
    switch (name) {
      case 'help':
        return show(table(HELP));
      case 'clear':
        turns.clear();
        return void process.stdout.write(CLEAR_SCREEN);
      case 'auto':
        state.auto = !state.auto;
        return show(`Writes and commands now ${state.auto ? 'run without asking' : 'need your approval'}.`);
      case 'cost': {
        const { sent, cached, received, costUsd } = state.total;
        const counts = Object.entries({ input: sent, 'cache reads': cached, output: received });
        const rows = counts.map(([kind, count]) => [kind, `${count.toLocaleString('en')} tokens`]);
        return show(table([...rows, ['list price', usd(costUsd)]]));
      }
      default:
        return show(`There is no command /${name}. /help lists them.`);
    }
  }
}
