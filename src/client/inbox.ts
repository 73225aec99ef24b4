import { messageOf } from '../domain/errors.ts';
import type { Decision, InboxEntry, InboxKind } from '../domain/inbox.ts';
import { cascadeInbox } from './inbox-cascades.ts';
import { questionInbox } from './inbox-questions.ts';
import { runInbox } from './inbox-runs.ts';
import { skillInbox } from './inbox-skills.ts';
import type { Session } from './session.ts';

export interface Answered {
  kind: InboxKind;
  /** What happens now, for people. */
  message: string;
  /** What was decided on, as it now stands: a run's report, a skill's change. `--json` prints it. */
  subject: object;
}

/** One kind of thing that waits for a person. */
export interface InboxSource {
  kind: InboxKind;
  /** By its form alone, so that an answer asks no other source. */
  owns(id: string): boolean;
  list(session: Session): Promise<InboxEntry[]> | InboxEntry[];
  answer(session: Session, id: string, decision: Decision): Promise<Answered> | Answered;
}

export interface InboxQuery {
  kind?: InboxKind;
  /** Takes the error of a source that cannot be read, and the others are still listed. Left out: it is thrown. */
  onError?: (error: unknown) => void;
}

const SOURCES: InboxSource[] = [runInbox, skillInbox, questionInbox, cascadeInbox];

/** Oldest first. */
export async function listInbox(session: Session, { kind, onError }: InboxQuery = {}): Promise<InboxEntry[]> {
  const told = new Set<string>();
  const lists = SOURCES.filter((source) => source.kind === (kind ?? source.kind)).map(async (source) => {
    try {
      return await source.list(session);
    } catch (error) {
      if (!onError) throw error;
      // Several sources ask Temporal, and so fail for one cause.
      if (!told.has(messageOf(error))) onError(error);
      told.add(messageOf(error));
      return [];
    }
  });
  return (await Promise.all(lists)).flat().sort((one, other) => one.since.localeCompare(other.since));
}

/** An id that no source owns is taken for a mistyped run's. */
export async function answerItem(session: Session, typed: string, decision: Decision): Promise<Answered> {
  const id = typed.trim();
  return (SOURCES.findLast((source) => source.owns(id)) ?? runInbox).answer(session, id, decision);
}
