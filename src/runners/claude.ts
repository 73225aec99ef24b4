import { z } from 'zod';
import type { ProviderKind } from '../domain/model-access.ts';
import { INSIDE, MODEL_PORT } from '../sandbox/layout.ts';
import {
  activityOf,
  failedServers,
  NO_KEY,
  RESULT_TOOL,
  type Runner,
  type RunnerEvent,
  type TurnEnd,
} from './runner.ts';

const blockSchema = z.object({
  type: z.string(),
  id: z.string().optional(),
  tool_use_id: z.string().optional(),
  content: z.unknown().optional(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
});

const resultSchema = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).default([]),
  structured_output: z.unknown().optional(),
});

const lineSchema = z.discriminatedUnion('type', [
  resultSchema,
  z.object({ type: z.literal('assistant'), message: z.object({ content: z.array(blockSchema) }) }),
  z.object({
    type: z.literal('user'),
    isReplay: z.boolean().optional(),
    uuid: z.string(),
    message: z.object({ content: z.array(blockSchema).catch([]) }),
  }),
  z.object({
    type: z.literal('system'),
    subtype: z.enum(['api_retry', 'init']),
    mcp_servers: z.array(z.object({ name: z.string(), status: z.string() })).default([]),
    error_status: z.number().nullish(),
  }),
]);

/** Daedalus writes the commits and the pull request itself. */
const SETTINGS = { attribution: { commit: '', pr: '' }, includeGitInstructions: false };

/** The clouds refuse a request with a beta that they do not know. */
const CLOUD_ENV = { ANTHROPIC_API_KEY: NO_KEY, CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS: '1' };
export const PROVIDER_ENV: Record<ProviderKind, Record<string, string>> = {
  anthropic: { ANTHROPIC_API_KEY: NO_KEY },
  subscription: { CLAUDE_CODE_OAUTH_TOKEN: NO_KEY },
  vertex: CLOUD_ENV,
  bedrock: CLOUD_ENV,
};

function eventsIn({
  type,
  id = '',
  text,
  name = '',
  input = {},
}: z.infer<typeof blockSchema>): RunnerEvent[] {
  if (type === 'text' && text) return [{ type: 'activity', text }];
  return type === 'tool_use' && name !== RESULT_TOOL ? activityOf(id, name, input) : [];
}

function outcomeIn({ tool_use_id: id, content }: z.infer<typeof blockSchema>): RunnerEvent[] {
  return id ? [{ type: 'outcome', id, content: JSON.stringify(content ?? '') }] : [];
}

function endOf({
  subtype,
  is_error,
  result,
  errors,
  structured_output,
}: z.infer<typeof resultSchema>): TurnEnd {
  const message = result || errors.join(' ') || subtype;
  // A failed API call ends as `success`, with the error as its text.
  if (subtype === 'success' && is_error) return { kind: 'model_error', message };
  if (subtype === 'success' || subtype === 'error_max_structured_output_retries') {
    return { kind: 'answer', text: result ?? '', structured: structured_output ?? undefined };
  }
  if (subtype === 'error_max_turns') return { kind: 'turn_limit', message };
  return { kind: /No conversation found/i.test(message) ? 'no_session' : 'crash', message };
}

export const claudeRunner: Runner = {
  description: 'Claude Code',

  command: (launch) => ({
    argv: [
      [INSIDE.claude, '-p', '--verbose', '--replay-user-messages'],
      ['--input-format', 'stream-json', '--output-format', 'stream-json'],
      // A repo's own settings could run hooks, and redirect the model's endpoint.
      [
        '--setting-sources',
        '',
        '--strict-mcp-config',
        '--disable-slash-commands',
        '--settings',
        JSON.stringify(SETTINGS),
      ],
      // The sandbox is the boundary, so the agent need not ask.
      ['--dangerously-skip-permissions', '--tools', launch.tools.join(',')],
      ['--model', launch.model, '--effort', launch.effort, '--max-turns', String(launch.maxTurns)],
      launch.mcpServers ? ['--mcp-config', JSON.stringify({ mcpServers: launch.mcpServers })] : [],
      ['--system-prompt-file', launch.systemPromptFile],
      launch.schema ? ['--json-schema', JSON.stringify(launch.schema)] : [],
      [launch.resume ? '--resume' : '--session-id', launch.sessionId],
    ].flat(),
    env: {
      ANTHROPIC_BASE_URL: `http://127.0.0.1:${MODEL_PORT}`,
      ...PROVIDER_ENV[launch.provider],
      CLAUDE_CONFIG_DIR: INSIDE.session,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
      // A background task would end the turn before the work.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      // Longer waits are Temporal's, where they hold no sandbox and survive a restart.
      CLAUDE_CODE_MAX_RETRIES: '3',
      // A request waits in the supervisor for as long as the worker is away.
      API_TIMEOUT_MS: String(24 * 3_600_000),
      BASH_DEFAULT_TIMEOUT_MS: String(10 * 60_000),
      // It would take zsh where there is one, and models write bash.
      SHELL: '/bin/bash',
      // Under rootless Docker the sandbox's uid is 0.
      IS_SANDBOX: '1',
    },
  }),

  encode: (id, message) =>
    `${JSON.stringify({ type: 'user', uuid: id, message: { role: 'user', content: message } })}\n`,

  decode(line): RunnerEvent[] {
    let parsed: z.infer<typeof lineSchema> | undefined;
    try {
      parsed = lineSchema.safeParse(JSON.parse(line)).data;
    } catch {
      return [];
    }
    switch (parsed?.type) {
      case 'result':
        return [{ type: 'turn_end', end: endOf(parsed) }];
      case 'user':
        return parsed.isReplay
          ? [{ type: 'read', id: parsed.uuid }]
          : parsed.message.content.flatMap(outcomeIn);
      case 'system':
        if (parsed.subtype === 'init') return failedServers(parsed.mcp_servers);
        return [
          {
            type: 'activity',
            text: `The model request failed (${parsed.error_status ?? 'no reply'}), and is tried again.`,
          },
        ];
      case 'assistant':
        return parsed.message.content.flatMap(eventsIn);
      default:
        return [];
    }
  },
};
