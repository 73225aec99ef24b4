import type { McpServers } from '../domain/mcp.ts';
import type { ProviderKind } from '../domain/model-access.ts';
import { PROVIDER_ENV } from '../runners/claude.ts';
import { NO_KEY } from '../runners/runner.ts';
import { COPILOT } from '../runners/copilot/program.ts';
import { INSIDE, MODEL_PORT } from '../sandbox/layout.ts';
import { ACTIVITY_FILE, SESSION_FILES } from './layout.ts';
import { LATEST_CONVERSATION, type SessionPlan } from './plan.ts';

/** How an agent program is started for a person. A prompt reaches it on stdin. */
export interface Program {
  argv: string[];
  env: Record<string, string>;
  /** For `SESSION_FILES`. */
  files: Record<string, string>;
  /** Answers to its first-run questions, for a file of its own in the home. */
  seed: { file: string; defaults: object };
}

/** There is no `provider` where the program uses its own login. */
type Launcher = (plan: SessionPlan, servers: McpServers, provider?: ProviderKind) => Program;

const GATEWAY = `http://127.0.0.1:${MODEL_PORT}`;
const CLAUDE_CONFIG = `${INSIDE.home}/.claude-config`;
const COPILOT_MODEL = 'claude-sonnet-4-6';

const ACTIVITY = {
  SessionStart: 'idle',
  UserPromptSubmit: 'busy',
  PreToolUse: 'busy',
  PostToolUse: 'busy',
  Notification: 'idle',
  Stop: 'idle',
};

/** It runs around every tool call, where Node would take too long to start. */
const REPORT_ACTIVITY = `tool=$(grep -o '"tool_name": *"[A-Za-z0-9_-]*"' | head -n 1 | cut -d '"' -f 4)
file=${INSIDE.workspace}/${ACTIVITY_FILE}
mkdir -p "\${file%/*}" &&
  printf '{"state":"%s","detail":"%s","ts":"%s"}\\n' "$1" "\${tool:-$2}" "$(date -u +%Y-%m-%dT%H:%M:%SZ)" >"$file.$$" &&
  mv -f "$file.$$" "$file"
exit 0
`;

function option(flag: string, value: string | undefined): string[] {
  return value ? [`${flag}=${value}`] : [];
}

function conversation({ id, resume }: SessionPlan): string[] {
  if (resume === LATEST_CONVERSATION) return ['--continue'];
  return resume ? option('--resume', resume) : option('--session-id', id);
}

function claudeSettings({ persona }: SessionPlan): object {
  const own = (persona?.settings?.hooks ?? {}) as Record<string, unknown>;
  const hooks = Object.entries(ACTIVITY).map(([event, state]) => {
    const report = { type: 'command', command: `sh ${SESSION_FILES}/activity.sh ${state} ${event}` };
    return [event, [own[event] ?? [], { hooks: [report] }].flat()] as const;
  });
  return {
    ...persona?.settings,
    permissions: persona?.permissions,
    hooks: { ...own, ...Object.fromEntries(hooks) },
    skipDangerousModePermissionPrompt: true,
  };
}

function claudeAccess(provider: ProviderKind): Record<string, string> {
  // A key, unlike a token, would have to be confirmed on the screen.
  const { ANTHROPIC_API_KEY: key, ...others } = PROVIDER_ENV[provider];
  return {
    ...others,
    ...(key && { ANTHROPIC_AUTH_TOKEN: key }),
    ANTHROPIC_BASE_URL: GATEWAY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
}

const claude: Launcher = (plan, mcpServers, provider) => {
  const { persona, prompt, debug } = plan;
  return {
    argv: [
      [INSIDE.claude, '--dangerously-skip-permissions'],
      option('--settings', `${SESSION_FILES}/settings.json`),
      option('--mcp-config', `${SESSION_FILES}/mcp.json`),
      option('--append-system-prompt-file', persona?.prompt && `${SESSION_FILES}/persona.md`),
      option('--model', persona?.model ?? plan.model),
      option('--effort', persona?.effort),
      option('--tools', persona?.tools?.join(',')),
      // It runs at the provider, so the gateway would refuse it.
      option('--disallowedTools', provider && 'WebSearch'),
      conversation(plan),
      prompt === undefined ? [] : ['--print', ...option('--max-turns', persona?.max_turns?.toString())],
      debug ? ['--debug'] : [],
    ].flat(),
    env: {
      ...(provider && claudeAccess(provider)),
      CLAUDE_CONFIG_DIR: CLAUDE_CONFIG,
      // The conversation then stays in tmux's history, below the session's warnings.
      CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_INSTALLATION_CHECKS: '1',
      // The sandbox's uid is 0 under rootless Docker, and for root.
      IS_SANDBOX: '1',
    },
    files: {
      'settings.json': JSON.stringify(claudeSettings(plan)),
      'mcp.json': JSON.stringify({ mcpServers }),
      'persona.md': persona?.prompt ?? '',
      'activity.sh': REPORT_ACTIVITY,
    },
    seed: {
      file: `${CLAUDE_CONFIG}/.claude.json`,
      defaults: {
        hasCompletedOnboarding: true,
        projects: { [INSIDE.workspace]: { hasTrustDialogAccepted: true } },
      },
    },
  };
};

const copilot: Launcher = (plan, servers, provider) => {
  const { persona, prompt, debug } = plan;
  const model = persona?.model ?? (provider && (plan.model ?? COPILOT_MODEL));
  const mcpServers = Object.entries(servers).map(
    ([name, server]) => [name, { ...server, tools: ['*'] }] as const,
  );
  return {
    argv: [
      [COPILOT.program, '--allow-all', '--no-auto-update'],
      option('--additional-mcp-config', `@${SESSION_FILES}/mcp.json`),
      option('--model', model),
      conversation(plan),
      prompt === undefined ? [] : ['--silent', '--no-ask-user'],
      debug ? ['--log-level=debug'] : [],
    ].flat(),
    env: {
      ...COPILOT.env,
      ...(provider && {
        COPILOT_OFFLINE: 'true',
        COPILOT_PROVIDER_TYPE: 'anthropic',
        COPILOT_PROVIDER_BASE_URL: GATEWAY,
        COPILOT_PROVIDER_API_KEY: NO_KEY,
        COPILOT_MODEL: model,
      }),
      COPILOT_CUSTOM_INSTRUCTIONS_DIRS: SESSION_FILES,
    },
    files: {
      'mcp.json': JSON.stringify({ mcpServers: Object.fromEntries(mcpServers) }),
      ...(persona?.prompt && { 'persona.instructions.md': `---\napplyTo: '**'\n---\n${persona.prompt}` }),
    },
    seed: { file: `${INSIDE.home}/.copilot/config.json`, defaults: { trustedFolders: [INSIDE.workspace] } },
  };
};

export const PROGRAMS: Record<SessionPlan['runner'], Launcher> = { claude, copilot };
