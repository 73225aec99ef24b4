import { parseReply } from '../cli/reply.ts';
import { answerItem } from '../client/inbox.ts';
import type { Decision, InboxEntry } from '../domain/inbox.ts';
import type { Action, RunStatus } from '../domain/status.ts';
import { oneLine } from '../domain/text.ts';
import { confirm, prompt } from './dialogs.ts';
import type { Binding, Host } from './view.ts';

const TITLE_CHARACTERS = 60;
const REASON_CHARACTERS = 160;

function named(id: string, title: string): string {
  return `${id} (${oneLine(title, TITLE_CHARACTERS)})`;
}

/** Each answers the item that was there when the key was pressed, and never one that came later. */
export function itemBindings(host: Host, item: InboxEntry | undefined): Binding[] {
  if (!item) return [];
  const name = named(item.id, item.title);
  // The list of runs does not show whether it is a plan, a sound change or a blocked one.
  const about = oneLine(item.reason.split('\n')[0]!, REASON_CHARACTERS);
  const decide = async (done: string, decision: Decision): Promise<string> => {
    const { kind, message } = await answerItem(host.session, item.id, decision);
    return kind === 'run' ? `${done} ${item.id}. The run goes on.` : message;
  };
  const [verb, question] =
    item.kind === 'run'
      ? ['resume', `Resume ${name}. Add any guidance, and --budget USD for a new total.`]
      : ['answer', `Answer ${name}:`];
  const bindings: Record<Action, Binding> = {
    approve: {
      names: ['a'],
      hint: ['a', 'approve'],
      run: () =>
        confirm(host, `${about}\nApprove ${name}?`, 'Approving', () =>
          decide('Approved', { action: 'approve' }),
        ),
    },
    reject: {
      names: ['x'],
      hint: ['x', 'reject'],
      run: () =>
        prompt(host, { question: `Reject ${name}. What should change?`, doing: 'Rejecting' }, (text) =>
          decide('Rejected', { action: 'reject', text: text || undefined }),
        ),
    },
    resume: {
      names: ['c'],
      hint: ['c', verb],
      run: () =>
        prompt(host, { question, doing: 'Sending' }, (typed) => {
          if (item.kind !== 'run') return decide('Answered', { action: 'resume', text: typed || undefined });
          const { text, budgetUsd } = parseReply(`resume ${typed}`);
          return decide('Resumed', { action: 'resume', text, budgetUsd });
        }),
    },
  };
  return item.actions.map((action) => bindings[action]);
}

export function controlBindings(host: Host, id: string, title: string): Binding[] {
  const control = (): Promise<typeof import('../client/control.ts')> => import('../client/control.ts');
  const steer = async (text: string): Promise<string> => {
    const { inbox } = await (await control()).steer(host.session, id, text);
    return `Sent to ${id}. ${inbox.length > 0 ? 'The run is still paused.' : 'Its agents read it at their next tool call.'}`;
  };
  const abandon = async (): Promise<string> => {
    const { phase, ended_at } = await (await control()).abandon(host.session, id);
    if (!ended_at) return `The run ${id} ends as soon as its worker is back.`;
    return phase === 'abandoned'
      ? `Abandoned ${id}. Its work stays on disk.`
      : `The run ${id} has ended (${phase}).`;
  };
  const name = named(id, title);
  return [
    {
      names: ['s'],
      hint: ['s', 'steer'],
      run: () => prompt(host, { question: `Tell the agents of ${name}:`, doing: 'Sending' }, steer),
    },
    {
      names: ['delete'],
      hint: ['Del', 'abandon'],
      run: () => confirm(host, `Abandon ${name}? This cannot be undone.`, 'Abandoning', abandon),
    },
  ];
}

/** A run that has ended can still wait for a person, through its follow-up. */
export function runBindings(host: Host, { id, title, ended_at }: RunStatus): Binding[] {
  const item = host.live.inbox?.find(({ run }) => run === id);
  return [...itemBindings(host, item), ...(ended_at && !item ? [] : controlBindings(host, id, title))];
}
