import type { Key } from 'node:readline';
import type { Session } from '../client/session.ts';
import type { Live } from './live.ts';

export interface Press {
  /** The character itself, or such as `enter`, `f2`, `ctrl-c`, `shift-tab` and `paste`. */
  name: string;
  /** What it would type. */
  text?: string;
  key?: Key;
}

export interface Binding {
  names: string[];
  /** The key as the foot of the screen names it, and what it does. */
  hint?: [key: string, does: string];
  run: () => void;
}

export interface Size {
  width: number;
  height: number;
}

/** What fills the middle of the screen. */
export interface View {
  rows(size: Size): string[];
  bindings(): Binding[];
  close?(): void;
}

/** A question at the foot of the screen. It gets every key while it is open. */
export interface Dialog {
  rows(width: number): string[];
  press(press: Press): void;
}

/** What a view may ask of the dashboard. */
export interface Host {
  readonly session: Session;
  readonly live: Live;
  open(view: View): void;
  close(view: View): void;
  ask(dialog: Dialog): void;
  dismiss(dialog: Dialog): void;
  /** Runs an operation, and shows what it returns or why it failed. True if it worked. */
  act(doing: string, operation: () => Promise<string | void> | string | void): Promise<boolean>;
  /** Gives the terminal to another program for a while. */
  lend<T>(work: () => Promise<T>): Promise<T>;
  redraw(): void;
}
