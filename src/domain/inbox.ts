import type { Action, InboxItem } from './status.ts';

export const INBOX_KINDS = ['run', 'skill', 'question', 'cascade'] as const;
export type InboxKind = (typeof INBOX_KINDS)[number];

/** How the id of a Foreman's item starts. */
export const CASCADE_ITEM = 'cascade-';

export interface InboxEntry extends InboxItem {
  kind: InboxKind;
  title: string;
  repo: string;
  /** The run that waits, if it is one. */
  run?: string;
  /** Of a session's question: a task waits for it. */
  blocking?: boolean;
  /** What is to be decided on, in full. It is an agent's text. */
  details?: string;
}

export interface Decision {
  action: Action;
  text?: string;
  /** Who decides, for the run's log. */
  by?: string;
  budgetUsd?: number;
  /** A file with the plan to use in place of the one that waits. */
  plan?: string;
}
