import { color } from '../cli/terminal.ts';
import type { Topic } from '../client/changes.ts';
import type { Session } from '../client/session.ts';
import { messageOf } from '../domain/errors.ts';
import { headRow, hintRows, TOPICS } from './chrome.ts';
import { HELP } from './help.ts';
import { InboxTab } from './inbox-tab.ts';
import { cut, fill, type Paint, rule, wrap } from './layout.ts';
import { Live } from './live.ts';
import { ProjectsTab } from './projects-tab.ts';
import { reader } from './reader.ts';
import { RunsTab } from './runs-tab.ts';
import type { Binding, Dialog, Host, Press, Size, View } from './view.ts';

export interface Surroundings extends Pick<Host, 'lend' | 'redraw'> {
  refresh(): void;
  quit(): void;
}

/** Below this height, rows go to the content and not to rules and hints. */
const ROOMY = 12;

/** Turns keys into calls, and what is known into rows. It does not touch the terminal. */
export class Dashboard implements Host {
  readonly live: Live;
  /** The operations under way, by what each is doing. They resolve to why they failed, if they did. */
  readonly pending = new Map<Promise<string | undefined>, string>();
  private readonly tabs: Record<Topic, View>;
  private topic: Topic = 'projects';
  /** The views that were opened over the tab. */
  private stack: View[] = [];
  private dialog: Dialog | undefined;
  private notice: { text: string; paint: Paint } | undefined;

  constructor(
    readonly session: Session,
    private readonly around: Surroundings,
  ) {
    this.live = new Live(session);
    this.tabs = { projects: new ProjectsTab(this), runs: new RunsTab(this), inbox: new InboxTab(this) };
  }

  press(press: Press): void {
    this.notice = undefined;
    if (this.dialog) this.dialog.press(press);
    else
      this.bindings()
        .find(({ names }) => names.includes(press.name))
        ?.run();
    this.redraw();
  }

  rows({ width, height }: Size): string[] {
    const roomy = height >= ROOMY;
    const line = roomy ? [rule('', width)] : [];
    const head = [headRow(this.live, this.topic, width), ...line];
    const ask = this.dialog?.rows(width) ?? hintRows(this.bindings(), width, roomy ? 2 : 1);
    const foot = [...line, ...this.remarks(width).slice(0, Math.ceil(height / 3)), ...ask];
    const size = { width, height: height - head.length - foot.length };
    return [...head, ...fill(size.height > 0 ? this.body(size) : [], size.height), ...foot].slice(-height);
  }

  open(view: View): void {
    this.stack.push(view);
  }

  close(view: View): void {
    this.stack = this.stack.filter((other) => other !== view);
    view.close?.();
    this.redraw();
  }

  ask(dialog: Dialog): void {
    this.dialog = dialog;
  }

  dismiss(dialog: Dialog): void {
    if (this.dialog === dialog) this.dialog = undefined;
    this.redraw();
  }

  /** It stays until the next key. */
  tell(text: string, paint: Paint = String): void {
    this.notice = { text, paint };
    this.redraw();
  }

  async act(doing: string, operation: Parameters<Host['act']>[1]): Promise<boolean> {
    const attempt = async (): Promise<undefined> => {
      const said = await operation();
      if (!said) return;
      this.tell(said, color.green);
      this.refresh();
    };
    const work = attempt().catch(messageOf);
    this.pending.set(work, doing);
    const failure = await work;
    this.pending.delete(work);
    if (failure !== undefined) this.tell(failure, color.red);
    this.redraw();
    return failure === undefined;
  }

  lend<T>(work: () => Promise<T>): Promise<T> {
    return this.around.lend(work);
  }

  redraw(): void {
    this.around.redraw();
  }

  private refresh(): void {
    this.live.readProjects();
    this.live.tell();
    this.around.refresh();
  }

  private body(size: Size): string[] {
    const { live, topic } = this;
    const problem = live.problems.get(topic);
    // An empty list says nothing while its source cannot be read.
    if (this.stack.length === 0 && problem && !live[topic]?.length) return [];
    if (this.stack.length === 0 && !live[topic]) return [cut('Reading…', size.width)];
    return (this.stack.at(-1) ?? this.tabs[topic]).rows(size);
  }

  private remarks(width: number): string[] {
    const problem = this.live.problems.get(this.topic);
    return [
      ...(this.notice ? wrap(this.notice.text, width).map((row) => this.notice!.paint(row)) : []),
      ...[...this.pending.values()].map((doing) => cut(`${doing}…`, width)),
      ...(problem ? wrap(problem, width).map(color.yellow) : []),
    ];
  }

  private show(index: number): void {
    for (const view of this.stack) this.close(view);
    this.topic = TOPICS.at(index % TOPICS.length)!;
  }

  private bindings(): Binding[] {
    const top = this.stack.at(-1);
    const at = TOPICS.indexOf(this.topic);
    return [
      ...(top ?? this.tabs[this.topic]).bindings(),
      { names: ['escape'], hint: top && ['Esc', 'back'], run: () => top && this.close(top) },
      ...TOPICS.map((_, index) => ({ names: [`${index + 1}`], run: () => this.show(index) })),
      { names: ['tab'], run: () => this.show(at + 1) },
      { names: ['shift-tab'], run: () => this.show(at - 1) },
      { names: ['r'], hint: top ? undefined : ['r', 'refresh'], run: () => this.refresh() },
      { names: ['q'], hint: ['q', 'quit'], run: () => this.around.quit() },
      { names: ['?'], hint: ['?', 'keys'], run: () => this.open(reader(() => HELP)) },
    ];
  }
}
