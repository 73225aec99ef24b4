import { listInbox } from '../../client/inbox.ts';
import { messageOf } from '../../domain/errors.ts';
import type { InboxEntry, InboxKind } from '../../domain/inbox.ts';
import { duration } from '../../domain/text.ts';
import type { Invocation } from '../context.ts';
import { commandsFor } from '../format.ts';
import { print, say, table } from '../terminal.ts';

const FORMS = { resume: 'answer ID "your answer"', approve: 'approve ID', reject: 'reject ID ["why"]' };

function format(entry: InboxEntry): string {
  const { id, kind, run, actions, details } = entry;
  const forms = kind === 'cascade' ? { ...FORMS, resume: 'resume ID' } : FORMS;
  const commands = actions.map((action) => `daedalus ${forms[action].replace('ID', id)}`).join('\n');
  return table([
    ['Item', `${id}, waiting for ${duration(Date.now() - Date.parse(entry.since))}`],
    [kind[0]!.toUpperCase() + kind.slice(1), `${entry.repo}: ${entry.title}`],
    ['Why', entry.reason],
    ...(details ? [['Text', details]] : []),
    ['Next', kind === 'run' ? commandsFor(run!, entry) : commands],
  ]);
}

export default async function inbox({ session, options }: Invocation<{ kind?: InboxKind }>): Promise<number> {
  const errors: unknown[] = [];
  const entries = await listInbox(session, { kind: options.kind, onError: (error) => errors.push(error) });
  if (entries.length === 0 && errors.length > 0) throw errors[0];
  print(options.json, entries, () => entries.map(format).join('\n\n') || 'Nothing waits for you.');
  for (const error of errors) say(`This list is incomplete. ${messageOf(error)}`);
  return errors.length > 0 ? 1 : 0;
}
