import { InputError } from '../domain/errors.ts';
import { DESK_SIGNALS, QUESTION_PREFIX } from '../domain/schedule.ts';
import type { InboxSource } from './inbox.ts';
import { read } from './read-runs.ts';
import { isBlank } from './status.ts';

/** What autonomous sessions have asked. No session waits for the answer. */
export const questionInbox: InboxSource = {
  kind: 'question',

  owns: (id) => id.startsWith(QUESTION_PREFIX),

  async list(session) {
    const desks = isBlank(session) ? [] : await read(session, 'desks', {});
    return desks.flatMap(({ status: { repo, branch, questions } }) =>
      questions.map(({ id, title, text, blocking, since }) => ({
        ...{ id, title, repo, since, blocking, kind: 'question' as const, details: text || undefined },
        reason: `${blocking ? 'A task waits for this, and your answer starts a session' : 'The next session reads your answer'}. You can also write it into the questions file on ${branch}.`,
        actions: ['resume' as const],
      })),
    );
  },

  async answer(session, id, { action, text, budgetUsd }) {
    const desks = isBlank(session) ? [] : await read(session, 'desks', {});
    const desk = desks.find(({ status }) => status.questions.some((each) => each.id === id));
    if (!desk)
      throw new InputError(`${id} is not in the inbox. It may be answered already: see \`daedalus inbox\`.`);
    if (action !== 'resume' || !text?.trim() || budgetUsd !== undefined)
      throw new InputError(`A question takes \`daedalus answer ${id} "your answer"\`.`);
    const [{ checkedText, leaveKeys }, { ensureEmbeddedService }, { untilDeskShows }] = await Promise.all([
      import('./control.ts'),
      import('./service.ts'),
      import('./schedules-desk.ts'),
    ]);
    const { workflowId, status } = desk;
    const answer = checkedText(session, text.replace(/\r\n?/g, '\n'));
    await ensureEmbeddedService(session);
    await leaveKeys(session, status.id);
    await (await session.temporal()).workflow.getHandle(workflowId).signal(DESK_SIGNALS.answer, id, answer);
    await untilDeskShows(session, workflowId, ({ questions }) => !questions.some((each) => each.id === id));
    const { title, blocking } = status.questions.find((each) => each.id === id)!;
    return {
      kind: 'question',
      subject: { id, repo: status.repo, title, blocking, answer },
      message: blocking
        ? 'Answered. Unless its schedule is paused, a session starts now, or after the one that is running.'
        : 'Answered. The next session reads it.',
    };
  },
};
