import { InputError } from '../domain/errors.ts';
import { MAX_STEERING_CHARACTERS } from '../domain/protocol.ts';
import { redact } from '../domain/redact.ts';
import { clip } from '../domain/text.ts';
import { openCatalogue } from '../skills/catalogue.ts';
import { ID_PREFIX, pendingChanges, showChange } from '../skills/changes.ts';
import type { InboxSource } from './inbox.ts';

const VERBS = {
  create: { asked: 'publish', done: 'is now in' },
  update: { asked: 'change', done: 'is changed in' },
  remove: { asked: 'remove', done: 'is removed from' },
};

/** What agents want changed in the catalogue. It is all in files, so it needs no Temporal. */
export const skillInbox: InboxSource = {
  kind: 'skill',

  owns: (id) => id.startsWith(ID_PREFIX),

  list: ({ config }) =>
    pendingChanges(config.dataDir).map((change) => ({
      id: change.id,
      kind: 'skill',
      repo: change.project,
      title: `${VERBS[change.action].asked} the skill ${change.proposal.name}`,
      reason: 'An agent proposes this. All your projects share the catalogue, so read it first.',
      details: showChange(change),
      actions: ['approve', 'reject'],
      since: change.proposal.since,
    })),

  answer({ config }, id, { action, text = '', budgetUsd, plan }) {
    const change = pendingChanges(config.dataDir).find((each) => each.id === id);
    if (!change) {
      throw new InputError(
        `${id} is not in the inbox. It was answered, or the proposal or the skill has changed since: see \`daedalus inbox\`.`,
      );
    }
    if (action === 'resume' || budgetUsd !== undefined || plan !== undefined)
      throw new InputError(`A skill takes \`daedalus approve ${id}\` or \`daedalus reject ${id} ["why"]\`.`);
    if (action === 'approve' && text)
      throw new InputError('A skill is approved as it stands. To have it changed, reject it and say why.');

    // What is written is the text that was just matched with the id, and the file is not read again.
    const { project, proposal, folder } = change;
    const { name, content } = proposal;
    const subject = { id, project, name, change: change.action, approved: action === 'approve' };
    if (action === 'reject') {
      folder.reject(proposal, clip(redact(text.trim(), config.secrets), MAX_STEERING_CHARACTERS));
      return { kind: 'skill', subject, message: 'Rejected. The catalogue stays as it is.' };
    }
    const catalogue = openCatalogue(config.dataDir);
    if (content === null) catalogue.remove(name);
    else catalogue.write(name, content);
    folder.discard(proposal);
    return { kind: 'skill', subject, message: `${name} ${VERBS[change.action].done} the catalogue.` };
  },
};
