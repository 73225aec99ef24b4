import { z } from 'zod';
import type { Incoming, Job } from '../agent/headless/protocol.ts';
import { INSIDE, MODEL_PORT } from '../sandbox/layout.ts';
import { render } from '../steps/templates.ts';
import type { Runner, RunnerEvent } from './runner.ts';

/** Agent files name Claude Code's tools. They may name the native ones too. */
const TOOL_NAMES = new Map([
  ['Glob', 'list_dir'],
  ['Read', 'read_file'],
  ['Grep', 'search'],
  ['Write', 'write_file'],
  ['Edit', 'edit_file'],
  ['Bash', 'run_command'],
]);

/** The project's settings for Node could break the agent or slow its start, so they go only to its commands. */
const START = `set -- "$1" "$NODE_OPTIONS" "$NODE_EXTRA_CA_CERTS"
unset NODE_OPTIONS NODE_EXTRA_CA_CERTS
exec ${INSIDE.node} ${INSIDE.system}/native.cjs "$@"`;

const endSchema = z.union([
  z.object({ kind: z.literal('answer'), text: z.string(), structured: z.unknown().default(undefined) }),
  z.object({ kind: z.enum(['model_error', 'turn_limit', 'no_session']), message: z.string() }),
]);

const eventSchema = z.union([
  z.object({ type: z.literal('activity'), text: z.string() }),
  z.object({ type: z.literal('read'), id: z.string() }),
  z.object({ type: z.enum(['call', 'outcome']), id: z.string(), content: z.string() }),
  z.object({ type: z.literal('turn_end'), end: endSchema }),
]);

export const nativeRunner: Runner = {
  description: 'Daedalus’s own agent, on the Anthropic SDK',

  command({ model, effort, tools, mcpServers, maxTurns, systemPromptFile, schema, sessionId, resume }) {
    const job: Job = {
      ...{ model, effort, mcpServers, maxTurns, systemPromptFile, schema, sessionId, resume },
      tools: tools.map((name) => TOOL_NAMES.get(name) ?? name),
      modelUrl: `http://127.0.0.1:${MODEL_PORT}`,
      sessionFolder: INSIDE.session,
      compactPrompt: render('native/compact'),
    };
    return { argv: ['sh', '-c', START, 'sh', JSON.stringify(job)], env: {} };
  },

  encode: (id, text) => `${JSON.stringify({ id, text } satisfies Incoming)}\n`,

  decode(line): RunnerEvent[] {
    try {
      return [eventSchema.parse(JSON.parse(line))];
    } catch {
      return [];
    }
  },
};
