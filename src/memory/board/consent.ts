import * as z from 'zod';
import { InputError } from '../../domain/errors.ts';
import { parseJsonFile } from '../edit-file.ts';
import { filesOf, PATHS, type Project } from '../project.ts';

const rulesSchema = z.object({ permissions: z.object({ ask: z.array(z.unknown()).optional() }).optional() });

/**
 * In a session of Claude Code, the owner's yes is the question that an `ask` rule raises. So a command that
 * needs it is refused there if no rule would have asked. `typed` is the command line after `daedalus`.
 */
export function refuseIfUnasked(project: Project, command: string, typed: string[]): void {
  if (!project.env.CLAUDECODE) return;
  const files = filesOf(project);
  const rules = [PATHS.claudeSettings, '.claude/settings.local.json'].flatMap(
    (path) => parseJsonFile(path, files.read(path), rulesSchema).permissions?.ask ?? [],
  );
  if (![':*', ' *'].some((rest) => rules.includes(`Bash(daedalus ${command}${rest})`))) {
    throw new InputError(
      `\`daedalus ${command}\` needs the owner's yes, and ${PATHS.claudeSettings} has no rule that asks for it. Run \`daedalus init\`, or let the owner run the command in their own terminal.`,
    );
  }
  if (typed.slice(0, 2).join(' ') !== command) {
    throw new InputError(`Put the options after \`daedalus ${command}\`, so that the owner is asked first.`);
  }
}
