import { z } from 'zod';
import { INSIDE } from '../sandbox/layout.ts';
import type { Runner, RunnerEvent } from './runner.ts';

/** One line of stdin. */
export interface OwnMessage {
  id: string;
  text: string;
}

const endSchema = z.union([
  z.object({ kind: z.literal('answer'), text: z.string(), structured: z.unknown().default(undefined) }),
  z.object({ kind: z.enum(['model_error', 'turn_limit', 'no_session', 'crash']), message: z.string() }),
]);

const eventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('activity'), text: z.string() }),
  z.object({ type: z.literal('read'), id: z.string() }),
  z.object({ type: z.enum(['call', 'outcome']), id: z.string(), content: z.string() }),
  z.object({ type: z.literal('turn_end'), end: endSchema }),
]);

/** For programs of Daedalus's own, which read `OwnMessage`s and print `RunnerEvent`s, as lines of JSON. */
export const ownProtocol: Pick<Runner, 'encode' | 'decode'> = {
  encode: (id, text) => `${JSON.stringify({ id, text } satisfies OwnMessage)}\n`,

  decode(line): RunnerEvent[] {
    try {
      return [eventSchema.parse(JSON.parse(line))];
    } catch {
      return [];
    }
  },
};

/** The project's settings for Node could break the program or slow its start, so it gets them as arguments. */
const START = `set -- "$@" "$NODE_OPTIONS" "$NODE_EXTRA_CA_CERTS"
unset NODE_OPTIONS NODE_EXTRA_CA_CERTS
exec ${INSIDE.node} "$@"`;

/** Runs a bundle of the system folder. Its arguments are the job, and the two settings for its commands. */
export function ownCommand(bundle: string, job: object): string[] {
  return ['sh', '-c', START, 'sh', `${INSIDE.system}/${bundle}`, JSON.stringify(job)];
}
