import type { EventEnvelope, LifecycleEvent } from '../domain/events.ts';
import { CASCADE_ITEM } from '../domain/inbox.ts';
import { clip } from '../domain/text.ts';
import { contentOf, headingOf } from './content.ts';

const COLOURS = { progress: '#439fe0', good: '#2eb886', waiting: '#daa038', bad: '#a30200' };
const TEXT_LIMIT = 1500;

interface Field {
  title: string;
  value: string;
}

export interface SlackMessage {
  attachments: {
    color: string;
    fallback: string;
    title: string;
    text: string;
    fields: Field[];
    mrkdwn_in: string[];
    ts: number;
  }[];
}

/** Only the fields are read as markup, and they hold nothing that a user or a model wrote. */
export function slackMessage(event: EventEnvelope & LifecycleEvent, temporalUrl?: string): SlackMessage {
  const { mood, lines } = contentOf(event);
  const heading = escape(headingOf(event));
  const fields: Field[] = [];
  if (event.type === 'hitl_required') {
    // A Foreman's item belongs to no run.
    const [id, more] = event.item.startsWith(CASCADE_ITEM)
      ? [event.item, []]
      : [event.workflow_id, ['abandon']];
    const commands = [...new Set([...event.actions, ...more])].map((action) =>
      escape(`\`daedalus ${action} ${id}\``),
    );
    fields.push({ title: 'Answer with', value: commands.join('\n') });
  }
  if (event.type === 'question_asked')
    fields.push({ title: 'Answer with', value: escape(`\`daedalus answer ${event.item} "…"\``) });
  if (event.type === 'workflow_completed' && event.pr_url) {
    fields.push({ title: 'Pull request', value: link(event.pr_url, 'Open the pull request') });
  }
  if (event.type === 'batch_completed')
    fields.push({
      title: 'See all with',
      value: escape(`\`daedalus ${event.programme ? 'programmes status' : 'batch'} ${event.workflow_id}\``),
    });
  if (temporalUrl) fields.push({ title: 'Temporal', value: link(temporalUrl, 'Open the run') });

  const text = escape(clip(lines.filter(Boolean).join('\n'), TEXT_LIMIT));
  const ts = Math.floor(Date.parse(event.timestamp) / 1000);
  return {
    attachments: [
      { color: COLOURS[mood], fallback: heading, title: heading, text, fields, mrkdwn_in: ['fields'], ts },
    ],
  };
}

/** Slack's mentions and links all start with `<`. A bare `@here` is broken too, for hosts that act on it. */
function escape(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@(?=(here|channel|everyone|all)\b)/gi, '@\u200b');
}

function link(url: string, label: string): string {
  return `<${escape(url.replaceAll('|', '%7C'))}|${label}>`;
}
