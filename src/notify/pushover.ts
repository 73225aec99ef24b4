import { FinalError } from '../domain/errors.ts';
import type { EventEnvelope, LifecycleEvent } from '../domain/events.ts';
import type { Secrets } from '../domain/secrets.ts';
import { clip } from '../domain/text.ts';
import { contentOf, headingOf } from './content.ts';
import { postJson } from './post-json.ts';

const API_URL = 'https://api.pushover.net';
const LIMITS = { message: 1024, url: 512 };
const PRIORITIES = { blocking: 1, error: 1, question: 0, resolved: -1, info: -2 };
const KEYS = 'PUSHOVER_APP_TOKEN and PUSHOVER_USER_KEY';

/** Undefined for a run's small steps. A phone is no log, and the messages of a month are counted. */
function kindOf(event: LifecycleEvent): keyof typeof PRIORITIES | undefined {
  switch (event.type) {
    case 'hitl_required':
      return 'blocking';
    case 'question_asked':
      return event.blocking ? 'blocking' : 'question';
    case 'question_resolved':
      return 'resolved';
    case 'workflow_failed':
      return 'error';
    case 'workflow_completed':
    case 'batch_completed':
      return 'info';
    default:
      return undefined;
  }
}

export async function sendToPushover(
  event: EventEnvelope & LifecycleEvent,
  access: Secrets['pushover'],
): Promise<void> {
  const kind = kindOf(event);
  if (!kind) return;
  if (!access) throw new FinalError(`${KEYS} are not set. Set both to get events there.`);
  const { title, lines } = contentOf(event);
  const command = event.type === 'question_asked' ? `\n\ndaedalus answer ${event.item} "…"` : '';
  const link = event.type === 'workflow_completed' ? event.pr_url : null;
  const message = {
    token: access.token,
    user: access.user,
    title: headingOf(event),
    message: clip(lines.filter(Boolean).join('\n') || title, LIMITS.message - command.length) + command,
    priority: PRIORITIES[kind],
    timestamp: Math.floor(Date.parse(event.timestamp) / 1000),
    ...(link && link.length <= LIMITS.url && { url: link, url_title: 'Open the pull request' }),
  };
  const url = `${(access.url ?? API_URL).replace(/\/+$/, '')}/1/messages.json`;
  const onRefusal = `Check ${KEYS}, and that this month’s messages are not used up.`;
  await postJson({ url, variable: 'Pushover', onRefusal }, JSON.stringify(message));
}
