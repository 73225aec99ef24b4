import { goesOn } from '../../client/inbox-runs.ts';
import { type Answered, answerItem } from '../../client/inbox.ts';
import type { Session } from '../../client/session.ts';
import type { Action } from '../../domain/status.ts';
import type { Invocation } from '../context.ts';
import { print } from '../terminal.ts';

type Options = { budget?: number; plan?: string; elsewhere?: boolean };

async function move(session: Session, id: string, text?: string): Promise<Answered> {
  const { moveElsewhere, steer } = await import('../../client/control.ts');
  const moved = await moveElsewhere(session, id);
  return goesOn(text ? await steer(session, id, text) : moved);
}

export default async function answerRun(
  { session, args: [id = '', text], options }: Invocation<Options>,
  action: Action,
): Promise<void> {
  const decision = { action, text: text || undefined, budgetUsd: options.budget, plan: options.plan };
  const { subject, message } = await (options.elsewhere
    ? move(session, id, text)
    : answerItem(session, id, decision));
  print(options.json, subject, () => message);
}
