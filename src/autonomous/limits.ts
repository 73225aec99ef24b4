import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { SESSION_ROLE } from '../domain/roles.ts';
import type { Channel } from '../sandbox/channel.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Site } from '../steps/site.ts';
import { AwakeTimer } from '../util/awake-timer.ts';

const LOOK_EVERY_MS = 60_000;
/** It takes no lock, so it cannot get in the way of the agent's own git. */
const FINGERPRINT = `{
  git --no-optional-locks diff-index -p --binary HEAD
  git rev-parse HEAD
  git ls-files -z -o --exclude-standard | xargs -0 cksum --
} 2>/dev/null | cksum`;

/** A turn is a request to the model, as the gateway counted it, in any of the session's stints. */
export function turnsLeft({ host, run, context }: Site): number {
  const own = host.ledger.lines({ since: '', run }).filter(({ role }) => role === SESSION_ROLE);
  return own.reduce((left, { requests }) => left - requests, context.input.options!.session!.maxTurns);
}

/** An agent can talk and run commands for hours to no effect, so only a change to its files counts as progress. */
export function watchWorkspace(sandbox: Sandbox, channel: Channel, onChange: () => void): Disposable {
  let last: string | undefined;
  let timer: AwakeTimer | undefined;
  let isWatching = true;
  const look = async (): Promise<void> => {
    const now = await text(sandbox.script(channel, `look-${randomUUID()}`, FINGERPRINT, [])).catch(
      () => last,
    );
    if (!isWatching) return;
    if (now !== last) onChange();
    last = now;
    timer = new AwakeTimer(LOOK_EVERY_MS, () => void look());
  };
  void look();
  return {
    [Symbol.dispose]() {
      isWatching = false;
      timer?.[Symbol.dispose]();
    },
  };
}
