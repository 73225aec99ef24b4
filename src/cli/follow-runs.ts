import { setTimeout as sleep } from 'node:timers/promises';
import { listInbox } from '../client/inbox.ts';
import type { Session } from '../client/session.ts';
import { type Result, resultOf } from '../domain/batch.ts';
import { FinalError } from '../domain/errors.ts';
import { commandsFor } from './format.ts';
import { say } from './terminal.ts';

interface Progress {
  ended: boolean;
  tickets: (Result & { ticket: string; run: string | null })[];
}

const POLL_MS = 1000;

/** Returns when all the runs have ended, or with no terminal when all that is left waits for a person. */
export async function followRuns<Status extends Progress>(
  session: Session,
  describe: () => Promise<Status>,
): Promise<Status> {
  const said = new Set<string>();
  const sayOnce = (text: string): void => {
    if (!said.has(text)) say(text);
    said.add(text);
  };
  for (let wasStuck = false; ; await sleep(POLL_MS)) {
    // A worker that is away only interrupts the news.
    const status = await describe().catch((error: unknown) => {
      if (error instanceof FinalError) throw error;
    });
    if (!status) continue;
    for (const each of status.tickets.filter(({ state }) => state !== 'waiting'))
      sayOnce(
        [`${each.ticket}: ${each.state}`, each.run && `(${each.run})`, resultOf(each)]
          .filter(Boolean)
          .join(' '),
      );
    if (status.ended) return status;
    const started = status.tickets.filter(({ state }) => state === 'started');
    const inbox = (await listInbox(session, { kind: 'run' })).filter(({ run }) =>
      started.some((each) => each.run === run),
    );
    for (const item of inbox)
      sayOnce(`${item.id} waits for you: ${item.reason}\n${commandsFor(item.run!, item)}`);
    const isStuck =
      started.length > 0 &&
      started.every(({ run }) => inbox.some((item) => item.run === run && !item.lifts_at));
    // At one look, the next run may be just about to start.
    if (isStuck && wasStuck && !process.stdin.isTTY) return status;
    wasStuck = isStuck;
  }
}
