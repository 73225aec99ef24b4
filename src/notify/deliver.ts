import { FinalError } from '../domain/errors.ts';
import type { EventEnvelope, LifecycleEvent } from '../domain/events.ts';
import type { Secrets } from '../domain/secrets.ts';
import { postJson } from './post-json.ts';
import { sendToPushover } from './pushover.ts';
import { signatureHeaders } from './signature.ts';
import { slackMessage } from './slack-message.ts';

export type Channel = 'slack' | 'webhook' | 'pushover';

const VARIABLES = { slack: 'SLACK_WEBHOOK_URL', webhook: 'EVENT_WEBHOOK_URL' };

export function channelsOf(secrets: Secrets): Channel[] {
  return (['slack', 'webhook', 'pushover'] as const).filter((channel) => secrets[channel]);
}

/** One attempt. A `FinalError` is not worth another, and no error holds the URL, which is a secret. */
export async function deliver(
  channel: Channel,
  event: EventEnvelope & LifecycleEvent,
  options: { secrets: Secrets; temporalUrl?: string },
): Promise<void> {
  if (channel === 'pushover') return sendToPushover(event, options.secrets.pushover);
  const variable = VARIABLES[channel];
  const url = options.secrets[channel]?.url;
  if (!url) throw new FinalError(`${variable} is not set. Set it to get events there.`);
  if (channel === 'slack') {
    return postJson({ url, variable }, JSON.stringify(slackMessage(event, options.temporalUrl)));
  }
  const body = JSON.stringify(event);
  return postJson(
    { url, variable },
    body,
    signatureHeaders(event.id, body, options.secrets.webhook?.signingSecret),
  );
}
