import type { Command, Option } from 'commander';
import { argumentsOf } from '../topics.ts';

export type Row = [term: string, meaning: string];

export interface CommandEntry {
  /** Such as `repos add <name> [folder]`. */
  usage: string;
  description: string;
  /** Its described arguments, and then its flags. */
  rows: Row[];
}

export const EXIT_CODES: Row[] = [
  ['0', 'Done. For run: delivered, or started with --detach'],
  ['1', 'The run failed, as with no forge token or toolchain, or was abandoned; or a check failed'],
  ['2', 'Bad usage or input'],
  ['3', 'The run paused, with no terminal to ask on'],
  ['4', 'No change was made'],
  ['130', 'Detached with Ctrl-C'],
];

export function shownCommands(parent: Command): Command[] {
  return parent
    .createHelp()
    .visibleCommands(parent)
    .filter((command) => parent.commands.includes(command));
}

export function shownOptions(command: Command): Option[] {
  return command.options.filter(({ hidden }) => !hidden);
}

export function rowsOf(command: Command): Row[] {
  const help = command.createHelp();
  return [
    ...command.registeredArguments
      .map((argument): Row => [argument.name(), help.argumentDescription(argument)])
      .filter(([, meaning]) => meaning),
    ...shownOptions(command).map((option): Row => [option.flags, help.optionDescription(option)]),
  ];
}

/** Every command, at any depth, under its topic. */
export function entriesByTopic(program: Command): Map<string, CommandEntry[]> {
  const topics = new Map<string, CommandEntry[]>();
  for (const command of shownCommands(program)) {
    const topic = command.helpGroup().replace(/:$/, '');
    topics.set(topic, [...(topics.get(topic) ?? []), ...entriesOf(command, '')]);
  }
  return topics;
}

function entriesOf(command: Command, parents: string): CommandEntry[] {
  const path = `${parents}${command.name()} `;
  const aliases = command.aliases().length > 0 ? ` (also: ${command.aliases().join(', ')})` : '';
  return [
    {
      usage: `${path}${argumentsOf(command)}`.trim(),
      description: command.description() + aliases,
      rows: rowsOf(command),
    },
    ...shownCommands(command).flatMap((inner) => entriesOf(inner, path)),
  ];
}
