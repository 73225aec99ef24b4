import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { onStop, say } from '../cli/terminal.ts';
import { watchChanges } from '../client/changes.ts';
import { Session } from '../client/session.ts';
import { FinalError } from '../domain/errors.ts';
import { Dashboard } from './dashboard.ts';
import { readKeys } from './keys.ts';
import { Screen } from './screen.ts';
import type { Press } from './view.ts';

const FRAME_MS = 16;
const CLOCK_MS = 1000;
const REREAD_MS = 5000;

/** Joins the dashboard to the terminal and to the stream of changes. */
class Tui {
  private readonly screen = new Screen();
  private readonly dashboard: Dashboard;
  private refresh = (): void => undefined;
  private quit = (): void => undefined;
  private frame: NodeJS.Timeout | undefined;
  private ended = false;

  constructor({ config, environment }: Session) {
    const report = (text: string): void => (this.screen.held ? this.dashboard.tell(text) : say(text));
    this.dashboard = new Dashboard(new Session(config, environment, report), {
      lend: (work) => this.lend(work),
      redraw: () => this.redraw(),
      refresh: () => this.refresh(),
      quit: () => this.quit(),
    });
  }

  async run(): Promise<void> {
    const { dashboard, screen } = this;
    onStop(() => this.quit());
    process.on('SIGHUP', () => this.quit()).on('SIGQUIT', () => this.quit());
    process.stdin.on('end', () => this.quit());
    process.stdout.on('resize', () => this.repaint());
    // Keys that arrive together each meet the screen that the one before has left.
    let keys = Promise.resolve();
    readKeys(
      process.stdin,
      (press) => void (keys = keys.then(() => nextTurn()).then(() => this.press(press))),
    );

    dashboard.live.readProjects();
    let wasLent;
    try {
      screen.hold(true);
      this.draw();
      using watch = watchChanges(dashboard.session, (change) => {
        dashboard.live.apply(change);
        this.redraw();
      });
      this.refresh = () => watch.refresh();
      setInterval(() => this.redraw(), CLOCK_MS);
      setInterval(() => dashboard.live.readProjects(), REREAD_MS);
      void this.keepCost();
      await this.untilQuit();
    } finally {
      wasLent = !screen.held;
      this.ended = true;
      screen.hold(false);
    }
    if (!wasLent) await Promise.race([this.finishPending(), this.untilQuit()]);
  }

  private untilQuit(): Promise<void> {
    return new Promise((resolve) => (this.quit = resolve));
  }

  /** An answer that was given just before `q` must still arrive. */
  private async finishPending(): Promise<void> {
    for (const [work, doing] of [...this.dashboard.pending]) {
      say(`${doing}… Ctrl-C does not wait for it.`);
      const failure = await work;
      if (failure) throw new FinalError(failure);
    }
  }

  private async keepCost(): Promise<void> {
    for (; !this.ended; await sleep(REREAD_MS)) {
      await this.dashboard.live.readCost();
      this.redraw();
    }
  }

  private press(press: Press): void {
    if (!this.screen.held) return;
    if (press.name === 'ctrl-c') this.quit();
    else if (press.name === 'ctrl-l') this.repaint();
    else if (press.name === 'ctrl-z') void this.lend(() => Promise.resolve(process.kill(0, 'SIGTSTP')));
    else this.dashboard.press(press);
  }

  private async lend<T>(work: () => Promise<T>): Promise<T> {
    this.screen.hold(false);
    try {
      return await work();
    } finally {
      // Node hears of no resize while another program is in the foreground.
      process.kill(process.pid, 'SIGWINCH');
      this.screen.hold(!this.ended);
      this.redraw();
    }
  }

  private repaint(): void {
    this.screen.forget();
    this.redraw();
  }

  private redraw(): void {
    this.frame ??= setTimeout(() => this.draw(), FRAME_MS);
  }

  private draw(): void {
    this.frame = undefined;
    if (this.screen.held) this.screen.draw(this.dashboard.rows(this.screen.size));
  }
}

/** Returns when the user quits, with the terminal as it was. */
export function runTui(session: Session): Promise<void> {
  return new Tui(session).run();
}
