import type { Command } from 'commander';
import { InputError } from '../domain/errors.ts';

/** What may be typed, and what it stands for. */
export const SHORT_FORMS: [form: string, meaning: string][] = [
  ['daedalus ["a task"]', 'chat ["a task"]'],
  ['daedalus NAME [FOLDER]', 'open NAME [FOLDER]'],
  ['daedalus URL|owner/repo', 'open URL|owner/repo'],
  ['daedalus --build [--target T]', 'build [--target T]'],
  ['daedalus list|prune|remove', 'repos list|prune|remove'],
  ['daedalus config NAME [--set K=V]', 'repos set NAME [--set K=V]'],
];

/** The commands of `repos` that also work without it. */
export const REPOS_SHORTCUTS = ['list', 'prune', 'remove'];

export interface CommandLine {
  /** What is neither a flag nor a flag's value. */
  words: string[];
  flags: Map<string, string | undefined>;
}

export function findCommand(parent: Command, name: string | undefined): Command | undefined {
  return parent.commands.find((command) => [command.name(), ...command.aliases()].includes(name ?? ''));
}

/** Writes a short form out, and puts the command before its flags. An ordinary command reads no file here. */
export async function expandShortForm(program: Command, argv: string[]): Promise<string[]> {
  const { start, ...line } = split(program, argv);
  const { words, flags } = line;
  const [first] = words;
  if (first === undefined) {
    if (flags.has('--build')) return ['build', ...argv.filter((argument) => argument !== '--build')];
    return ['-h', '--help', '-V', '--version'].some((flag) => flags.has(flag)) ? argv : ['chat', ...argv];
  }

  const rest = argv.toSpliced(start, 1);
  if (first === 'config') {
    const { namesProject } = await import('./guess-command.ts');
    if (namesProject(line)) return ['repos', 'set', ...rest];
  }
  const command = findCommand(program, first);
  if (command) await refuseSlip(command, argv.slice(start + 1));
  if (command || first === 'help') return [first, ...rest];
  if (REPOS_SHORTCUTS.includes(first)) return ['repos', first, ...rest];
  const { guessCommand } = await import('./guess-command.ts');
  return [guessCommand(program, line), ...argv];
}

/** Where a group runs by itself too, commander would only say that there are too many arguments. */
async function refuseSlip(group: Command, [word, ...rest]: string[]): Promise<void> {
  if (!word || word.startsWith('-') || group.commands.length === 0 || group.registeredArguments.length > 0)
    return;
  const inner = findCommand(group, word);
  if (inner) return refuseSlip(inner, rest);
  const { likelyName } = await import('../config/spelling.ts');
  const likely = likelyName(
    word,
    group.commands.map((command) => command.name()),
  );
  if (likely) throw new InputError(`${group.name()} has no command ${word}. Did you mean ${likely}?`);
}

function split(program: Command, argv: string[]): CommandLine & { start: number } {
  // Where commands differ on a flag, `open` decides: its flags are the ones that people put first.
  const owners = [program, findCommand(program, 'open') ?? program, ...program.commands];
  const options = [...owners, ...program.commands.flatMap(({ commands }) => commands)].flatMap(
    (owner) => owner.options,
  );
  const places: number[] = [];
  const flags = new Map<string, string | undefined>();
  let isLiteral = false;
  for (let place = 0; place < argv.length; place++) {
    const argument = argv[place]!;
    if (isLiteral || !/^-./.test(argument)) places.push(place);
    else if (argument === '--') isLiteral = true;
    else {
      const [flag = '', attached] = argument.split(/=(.*)/s);
      const option = options.find(({ long, short }) => flag === long || flag === short);
      const next = argv[place + 1];
      const takesNext = option?.required || (option?.optional && !next?.startsWith('-'));
      flags.set(flag, attached ?? (takesNext ? argv[++place] : undefined));
    }
  }
  return { words: places.map((place) => argv[place]!), flags, start: places[0] ?? 0 };
}
