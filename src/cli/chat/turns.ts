import { setMaxListeners } from 'node:events';
import { ChatSession } from '../../agent/chat-session.ts';
import { explainFailure } from '../../agent/connect.ts';
import type { AgentEvent } from '../../agent/events.ts';
import type { Session } from '../../client/session.ts';
import { color } from '../terminal.ts';
import type { Keyboard } from './keyboard.ts';
import { Tally, tokens } from './tally.ts';
import { elapsed, View } from './view.ts';

/** What the prompt and the turns share. */
export interface ChatState {
  session: Session;
  model: string;
  keyboard: Keyboard;
  total: Tally;
  auto: boolean;
}

const YES = ['y', 'yes'];
const ALWAYS = ['a', 'always'];

/** The part of chat that talks to the model. It is loaded while the user types. */
export class Turns {
  private readonly view = new View();
  private conversation: ChatSession | undefined;
  private tally = new Tally();

  constructor(private readonly state: ChatState) {}

  take(text: string): Promise<void> {
    const start = Date.now();
    const tally = (this.tally = new Tally());
    return this.attempt(async (conversation, signal) => {
      const end = await conversation.turn(text, signal);
      if (end.kind === 'refusal')
        this.view.remark(
          '!',
          'The model declined this request. Rephrase it, or split it into smaller steps.',
        );
      if (end.kind === 'cut_off') {
        const where = end.inToolCall ? ' mid tool call' : '';
        this.view.remark(
          '!',
          `Output hit the token limit${where}. Ask for smaller steps, such as one file at a time.`,
        );
      }
      this.view.remark(
        '✻',
        `forged in ${elapsed(start)} · ${tally.arrows} tokens · ${tokens(tally.cached)} from cache`,
      );
    });
  }

  handOff(typed: string): Promise<void> {
    return this.attempt(async (conversation, signal) => {
      if (!typed && conversation.isEmpty)
        return this.view.remark('!', 'There is no task yet. Type /handoff TASK.');
      const { repoToHandOff } = await import('../../client/hand-off.ts');
      const repo = await repoToHandOff(this.state.session, process.cwd());
      const goal = typed || (await conversation.writeTask(signal));
      if (!typed) {
        this.view.quote(color.bold('⇢ handoff'), goal);
        // Auto mode does not cover this: a run spends money, and pushes.
        const answer = await this.ask('start a run, without your unpushed edits?  [y] yes  [n] no');
        if (!YES.includes(answer)) return this.view.remark('!', 'Nothing was started.');
      }
      const [{ startRun }, { announce }] = await Promise.all([
        import('../../client/start-run.ts'),
        import('../commands/run.ts'),
      ]);
      signal.throwIfAborted();
      const started = await startRun(this.state.session, { goal, repo, signal, cwd: process.cwd() });
      process.stdout.write('\n');
      announce(started);
      this.view.remark(
        '✻',
        `handed off. The run goes on without this chat: \`daedalus logs ${started.id} -f\``,
      );
    });
  }

  clear(): void {
    this.conversation?.clear();
  }

  close(): void {
    this.conversation?.close();
  }

  private async attempt(
    work: (conversation: ChatSession, signal: AbortSignal) => Promise<void>,
  ): Promise<void> {
    const { session, model, keyboard } = this.state;
    const stop = new AbortController();
    // Each command of the turn listens.
    setMaxListeners(0, stop.signal);
    keyboard.onInterrupt = () => stop.abort();
    try {
      this.conversation ??= await ChatSession.open({
        ...{ model, config: session.config, environment: session.environment, folder: process.cwd() },
        emit: (event) => this.hear(event),
        approve: () => this.approve(),
      });
      await work(this.conversation, stop.signal);
    } catch (error) {
      if (stop.signal.aborted) this.view.remark('!', 'Stopped.');
      else this.view.remark('✗', explainFailure(error, session.config));
    } finally {
      keyboard.onInterrupt = () => undefined;
      this.view.rest();
    }
  }

  private hear(event: AgentEvent): void {
    if (event.type !== 'usage') return this.view.show(event);
    for (const tally of [this.tally, this.state.total]) tally.add(event.model, event.usage);
  }

  private async approve(): Promise<boolean> {
    if (!this.state.auto) {
      const answer = await this.ask('allow?  [y] yes  [n] no  [a] always');
      this.state.auto = ALWAYS.includes(answer);
      if (!this.state.auto && !YES.includes(answer)) return false;
    }
    this.view.running();
    return true;
  }

  private ask(question: string): Promise<string> {
    const { cardRows } = this.view;
    const gutter = color.dim('  │ ');
    // A long run of blank lines could otherwise push the part that matters out of sight.
    if (cardRows + 1 >= process.stdout.rows)
      process.stdout.write(
        `${gutter}${color.yellow(`This takes ${cardRows} rows. Scroll up to read all of it.`)}\n`,
      );
    return this.state.keyboard.answer(`${gutter}${color.yellow(question)}  › `);
  }
}
