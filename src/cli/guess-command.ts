import type { Command } from 'commander';
import { Session } from '../client/session.ts';
import { isExplicitPath, isFolder } from '../config/paths.ts';
import { parseRepoAddress } from '../config/repo-address.ts';
import { entryNames } from '../config/repos.ts';
import { isSlipOf, likelyName } from '../config/spelling.ts';
import { InputError } from '../domain/errors.ts';
import { type CommandLine, REPOS_SHORTCUTS } from './short-forms.ts';

// These scripts put no space between words.
const SENTENCE =
  /\S\s+\S|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

export function projectNames(envFile: string | undefined): string[] {
  return entryNames(Session.open({ envFile }).config);
}

/** Whether `config …` is about a project's entry, and not about a setting. */
export function namesProject(line: CommandLine): boolean {
  const { words, flags } = line;
  if (flags.has('--set') || flags.has('--unset')) return true;
  if (words.length !== 2 || flags.has('--project')) return false;
  try {
    return projectNames(line.flags.get('--env-file')).includes(words[1]!);
  } catch (error) {
    // `config` must work while a file has a fault, since it may be the way to mend it.
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** The command that a line with none stands for. Whatever could be a slip starts nothing. */
export function guessCommand(program: Command, line: CommandLine): 'chat' | 'open' {
  const [first = '', folder, ...others] = line.words;
  if (SENTENCE.test(first) && folder === undefined) return 'chat';
  if (isExplicitPath(first) && isFolder(first) && folder === undefined) return 'open';
  const projects = projectNames(line.flags.get('--env-file'));
  if (projects.includes(first.normalize()) || parseRepoAddress(first, '.', {})?.url) return 'open';

  const commands = [
    ...program
      .createHelp()
      .visibleCommands(program)
      .flatMap((command) => [command.name(), ...command.aliases()]),
    ...REPOS_SHORTCUTS,
  ];
  const slip = [...commands, ...projects].find((name) => isSlipOf(first, name));
  const hasFolder =
    folder !== undefined && others.length === 0 && (isExplicitPath(folder) || isFolder(folder));
  // With a folder, a name that is close to another project's is just the next project: app2 after app1.
  if (hasFolder && !commands.includes(slip ?? '')) return 'open';

  // Anything but a plain word may hold a credential.
  const shown = /^[\p{L}\p{N}_.~/-]{1,39}$/u.test(first) ? first : undefined;
  const likely = slip ?? groupOf(program, first) ?? likelyName(first, [...commands, ...projects]);
  const advice = hasFolder
    ? `To register a project of that name, use: daedalus open ${shown ?? 'NAME'} FOLDER`
    : 'Put a task in quotes, register a project with `daedalus open NAME FOLDER`, or see `daedalus --help`.';
  throw new InputError(
    `${shown ?? 'That'} is no command, and no registered project.${likely ? ` Did you mean ${likely}?` : ''}\n${advice}`,
  );
}

/** `rename` is a command, but only of `repos`. */
function groupOf(program: Command, name: string): string | undefined {
  const groups = program.commands.filter(({ commands }) => commands.some((inner) => inner.name() === name));
  return groups.map((group) => `${group.name()} ${name}`).join(', or ') || undefined;
}
