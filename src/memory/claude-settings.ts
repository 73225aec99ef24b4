import * as z from 'zod';
import { editedJson, parseJsonFile } from './edit-file.ts';
import { PATHS } from './project.ts';
import type { Settings } from './settings.ts';

/** The commands that need the owner's yes. */
const ASKED = ['board post', 'edict resolve-dissent'];
export const CLAUDE_SETTINGS_FILES = [PATHS.claudeSettings, '.claude/settings.local.json'];

const HOOKS: { name: string; setting: keyof Settings; event: string; matcher?: string }[] = [
  { name: 'session-start', setting: 'hooks.session_start', event: 'SessionStart' },
  { name: 'board', setting: 'hooks.board', event: 'SessionStart' },
  { name: 'board', setting: 'hooks.board', event: 'UserPromptSubmit' },
  { name: 'board', setting: 'hooks.board', event: 'PostToolUse', matcher: 'Bash' },
  { name: 'capture', setting: 'hooks.capture', event: 'PostToolUse', matcher: 'Bash' },
];

const groupSchema = z.looseObject({
  hooks: z.array(z.looseObject({ command: z.string().optional() })).optional(),
});
export const claudeSettingsSchema = z.looseObject({
  hooks: z.record(z.string(), z.array(groupSchema)).optional(),
  permissions: z.looseObject({ ask: z.array(z.string()).optional() }).optional(),
});

export type ClaudeSettings = z.output<typeof claudeSettingsSchema>;
type Group = z.output<typeof groupSchema>;

export function askRule(command: string): string {
  return `Bash(daedalus ${command}:*)`;
}

/** Claude Code reads ` *` at the end of a rule as it reads `:*`. */
export function asksBefore({ permissions }: ClaudeSettings, command: string): boolean {
  return (permissions?.ask ?? []).some((rule) => rule.replace(' *)', ':*)') === askRule(command));
}

/** Also where its user has put a path or `npx` before the command. */
export function runsHook(groups: Group[] | undefined, name: string): boolean {
  const call = new RegExp(`daedalus(\\.js)?["']? hook ${name}\\b`);
  return (groups ?? []).some(({ hooks }) => hooks?.some(({ command }) => call.test(command ?? '')));
}

/** The text of Claude Code's settings with the hooks that are on, and the rules that make it ask. All else stays. */
export function mergeClaudeSettings(text: string | undefined, settings: Settings): string {
  const before = parseJsonFile(PATHS.claudeSettings, text, claudeSettingsSchema);
  const after = structuredClone(before);
  for (const { name, setting, event, matcher } of HOOKS) {
    const command = `daedalus hook ${name}`;
    const groups = after.hooks?.[event] ?? [];
    if (settings[setting] && !runsHook(groups, name)) {
      (after.hooks ??= {})[event] = [
        ...groups,
        { matcher, hooks: [{ type: 'command', command, timeout: 20 }] },
      ];
    } else if (!settings[setting] && runsHook(groups, name)) {
      after.hooks![event] = groups.flatMap((group) => without(group, command));
      if (after.hooks![event].length === 0) delete after.hooks![event];
    }
  }
  const ask = ((after.permissions ??= {}).ask ??= []);
  ask.push(...ASKED.filter((command) => !asksBefore(before, command)).map(askRule));
  return editedJson(text, before, after);
}

function without(group: Group, command: string): Group[] {
  const hooks = group.hooks?.filter((hook) => hook.command !== command);
  if (hooks?.length === group.hooks?.length) return [group];
  return hooks?.length ? [{ ...group, hooks }] : [];
}
