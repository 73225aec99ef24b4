import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { Agent as HttpAgent } from 'undici';
import { messageOf } from '../../domain/errors.ts';
import { wireOf } from '../../gateway/providers/wire.ts';
import type { OwnMessage } from '../../runners/own-protocol.ts';
import { activityOf, NO_KEY, RESULT_TOOL, type RunnerEvent, type TurnEnd } from '../../runners/runner.ts';
import { Agent } from '../agent.ts';
import { clientFallback, createClient } from '../client.ts';
import type { AgentEvent } from '../events.ts';
import { Model } from '../model.ts';
import type { Tool } from '../tools/tool.ts';
import type { Job } from './job.ts';
import { openJournal } from './journal.ts';

type Report = (event: RunnerEvent) => void;

/** A request waits in the supervisor for as long as the worker is away. */
const REQUEST_LIMIT_MS = 24 * 3_600_000;

function modelFor(job: Job): Model {
  const client = createClient({
    baseURL: job.modelUrl,
    apiKey: NO_KEY,
    // Longer waits are Temporal's, where they hold no sandbox and survive a restart.
    maxRetries: 3,
    timeout: REQUEST_LIMIT_MS,
    streamIdleTimeout: null,
    fetch: wireOf(new HttpAgent(), REQUEST_LIMIT_MS),
    // The name by which the gateway, and proxies beyond it, tell conversations apart.
    defaultHeaders: { 'x-claude-code-session-id': job.sessionId },
    middleware: [clientFallback(job.model)],
  });
  return new Model({ ...job, client, system: readFileSync(job.systemPromptFile, 'utf8') });
}

/** The worker checks the result, and sends back one that does not fit. */
function resultTool(schema: object, take: (result: unknown) => void): Tool {
  const description = 'Gives your result, and ends your turn. Call it once, when all else is done.';
  return {
    definition: { name: RESULT_TOOL, description, input_schema: { ...schema, type: 'object' } },
    prepare(input) {
      take(input);
      return Promise.resolve({
        subject: '',
        run: () => Promise.resolve({ content: 'Received.', summary: '' }),
      });
    },
  };
}

function reporter(report: Report): (event: AgentEvent) => void {
  let said = '';
  return (event) => {
    if (event.type === 'text') said += event.text;
    if (event.type === 'block_end') {
      if (said.trim()) report({ type: 'activity', text: said });
      said = '';
    }
    if (event.type === 'notice') report({ type: 'activity', text: event.text });
    if (!('call' in event) || event.call.name === RESULT_TOOL) return;
    const { id, name, input } = event.call;
    if (event.type === 'outcome') return report({ type: 'outcome', id, content: event.outcome.content });
    activityOf(id, name, input as Record<string, unknown>).forEach(report);
  };
}

/** Answers the messages of `input` until it ends. One that comes during a turn is read before the next request. */
export async function serve(job: Job, sixTools: Tool[], input: Readable, report: Report): Promise<void> {
  const history = openJournal(join(job.sessionFolder, `${job.sessionId}.jsonl`));
  if (job.resume && history.length === 0)
    return report({ type: 'turn_end', end: { kind: 'no_session', message: 'No conversation was saved.' } });

  let structured: unknown;
  const tools = sixTools.filter(({ definition }) => job.tools.includes(definition.name));
  if (job.mcpServers) {
    const { mcpTools } = await import('../tools/mcp.ts');
    tools.push(
      ...(await mcpTools(job.mcpServers, process.env, (text) => report({ type: 'activity', text }))),
    );
  }
  if (job.schema) tools.push(resultTool(job.schema, (result) => (structured = result)));
  const agent = new Agent({ ...job, model: modelFor(job), tools, history, emit: reporter(report) });
  const unread: OwnMessage[] = [];

  async function turn(): Promise<TurnEnd> {
    structured = undefined;
    for (let count = 0; count < job.maxTurns; count++) {
      for (const { id, text } of unread.splice(0)) {
        history.add({ type: 'asked', text });
        report({ type: 'read', id });
      }
      const step = await agent.step(new AbortController().signal);
      if (structured !== undefined) return { kind: 'answer', text: '', structured };
      if (step.kind === 'answer') return { ...step, structured };
      if (step.kind === 'refusal')
        return { kind: 'model_error', message: 'The model declined this request.' };
    }
    return { kind: 'turn_limit', message: `It has made ${job.maxTurns} requests.` };
  }

  const lines = createInterface({ input }).on('line', (line) => unread.push(JSON.parse(line) as OwnMessage));
  for await (const _ of lines) {
    if (unread.length === 0) continue;
    const end = await turn().catch((error: unknown): TurnEnd => ({
      kind: 'model_error',
      message: messageOf(error),
    }));
    report({ type: 'turn_end', end });
  }
}
