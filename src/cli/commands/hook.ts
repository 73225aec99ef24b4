import { text } from 'node:stream/consumers';
import { boardHook, captureHook, sessionStartHook } from '../../client/memory-hooks.ts';
import { messageOf } from '../../domain/errors.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, say } from '../terminal.ts';

/** Claude Code names it on stdin. */
async function eventName(): Promise<string> {
  const input = process.stdin.isTTY ? '' : await text(process.stdin);
  return /"hook_event_name"\s*:\s*"(\w+)"/.exec(input)?.[1] ?? 'PostToolUse';
}

/** It never exits with 2, which Claude Code would take as a refusal of its user's prompt. */
export default async function hook({ args: [name], options }: Call): Promise<number> {
  try {
    const project = currentProject(options, process.env.CLAUDE_PROJECT_DIR || undefined);
    if (name === 'session-start') {
      const brief = await sessionStartHook(project);
      print(options.json, { text: brief }, () => brief);
      return 0;
    }
    if (name !== 'board' && name !== 'capture')
      throw new Error('The hooks are session-start, board and capture.');
    const hookEventName = await eventName();
    const additionalContext = await (name === 'board'
      ? boardHook(project, hookEventName)
      : captureHook(project));
    // After a tool call, only this form reaches the model.
    if (additionalContext)
      print(true, { hookSpecificOutput: { hookEventName, additionalContext } }, () => '');
    return 0;
  } catch (error) {
    say(`daedalus hook ${name}: ${messageOf(error)}`);
    return 1;
  }
}
