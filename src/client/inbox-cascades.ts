import { InputError } from '../domain/errors.ts';
import { type ForemanStatus, foremanWorkflowId } from '../domain/foreman.ts';
import { CASCADE_ITEM } from '../domain/inbox.ts';
import { type Answer, SIGNALS } from '../domain/protocol.ts';
import { readForeman } from './foreman-memo.ts';
import type { InboxSource } from './inbox.ts';
import type { Session } from './session.ts';

async function readForemen(session: Session): Promise<ForemanStatus[]> {
  const { programmeNames } = await import('./programme-files.ts');
  const found = await Promise.all(programmeNames(session.config).map((name) => readForeman(session, name)));
  return found.filter((status) => status !== undefined);
}

/** Tickets that a Foreman wants to start, and what holds its cascade up. */
export const cascadeInbox: InboxSource = {
  kind: 'cascade',

  owns: (id) => id.startsWith(CASCADE_ITEM),

  list: async (session) => (await readForemen(session)).flatMap(({ inbox }) => inbox),

  async answer(session, id, { action, text, budgetUsd, plan }) {
    const foreman = (await readForemen(session)).find(({ inbox }) => inbox.some((entry) => entry.id === id));
    if (!foreman)
      throw new InputError(
        `${id} is not in the inbox. It was answered, or newer changes took its place: see \`daedalus inbox\`.`,
      );
    const { actions, since } = foreman.inbox.find((entry) => entry.id === id)!;
    if (!actions.includes(action) || plan !== undefined)
      throw new InputError(`This takes ${actions.map((each) => `\`daedalus ${each} ${id}\``).join(' or ')}.`);

    const [{ checkedText, leaveKeys }, { settled }, { ensureEmbeddedService }] = await Promise.all([
      import('./control.ts'),
      import('./batch.ts'),
      import('./service.ts'),
    ]);
    const { programme } = foreman.plan;
    const answer: Answer = { item: id, action, budgetUsd, text: text && checkedText(session, text) };
    await ensureEmbeddedService(session);
    await leaveKeys(session, foreman.id!);
    await (
      await session.temporal()
    ).workflow
      .getHandle(foremanWorkflowId(programme))
      .signal(SIGNALS.answer, answer);
    const subject = await settled(
      async () => (await readForeman(session, programme)) ?? foreman,
      ({ inbox }) => !inbox.some((entry) => entry.id === id && entry.since === since),
    );
    const result = action === 'reject' ? 'No run is started for it.' : 'The Foreman goes on.';
    return { kind: 'cascade', subject, message: `${result} See \`daedalus foreman status ${programme}\`.` };
  },
};
