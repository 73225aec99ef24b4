import type { InboxEntry } from '../domain/inbox.ts';
import { RUN_ID } from '../domain/protocol.ts';
import type { Answered, InboxSource } from './inbox.ts';
import { read } from './read-runs.ts';
import { isBlank, listRuns, type RunReport } from './status.ts';

export function goesOn(status: RunReport): Answered {
  const message = `The run goes on. Follow it with \`daedalus logs ${status.id} -f\`.`;
  return { kind: 'run', message, subject: status };
}

/** Paused runs, and follow-ups that are stuck. */
export const runInbox: InboxSource = {
  kind: 'run',

  owns: (id) => RUN_ID.test(id.split('-')[0]!),

  async list(session) {
    if (isBlank(session)) return [];
    const paused = await listRuns(session, { open: true, paused: true });
    const entries = paused.flatMap(({ id: run, title, repo, inbox }) =>
      inbox.map((item): InboxEntry => ({ ...item, kind: 'run', run, title, repo })),
    );
    for (const { run, title, repo, problem } of await read(session, 'stuckFollowUps', {}))
      if (problem) entries.push({ id: run, ...problem, actions: ['resume'], kind: 'run', run, title, repo });
    return entries;
  },

  async answer(session, id, decision) {
    const { answer } = await import('./control.ts');
    return goesOn(await answer(session, id, decision));
  },
};
