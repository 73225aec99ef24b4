import { InputError } from '../../domain/errors.ts';
import { asksBefore, CLAUDE_SETTINGS_FILES, claudeSettingsSchema } from '../claude-settings.ts';
import { parseJsonFile } from '../edit-file.ts';
import { filesOf, PATHS, type Project } from '../project.ts';

/**
 * In a session of Claude Code, the owner's yes is the question that an `ask` rule raises. So a command that
 * needs it is refused there if no rule would have asked. `typed` is the command line after `daedalus`.
 */
export function refuseIfUnasked(project: Project, command: string, typed: string[]): void {
  if (!project.env.CLAUDECODE) return;
  const files = filesOf(project);
  const layers = CLAUDE_SETTINGS_FILES.map((path) =>
    parseJsonFile(path, files.read(path), claudeSettingsSchema),
  );
  if (!layers.some((layer) => asksBefore(layer, command))) {
    throw new InputError(
      `\`daedalus ${command}\` needs the owner's yes, and ${PATHS.claudeSettings} has no rule that asks for it. Run \`daedalus init\`, or let the owner run the command in their own terminal.`,
    );
  }
  if (typed.slice(0, 2).join(' ') !== command) {
    throw new InputError(`Put the options after \`daedalus ${command}\`, so that the owner is asked first.`);
  }
}
