import type { Argument, Command, Option } from 'commander';
import { RUNNER_NAMES } from '../../domain/run-input.ts';
import { findCommand, REPOS_SHORTCUTS } from '../short-forms.ts';
import { type Row, shownCommands, shownOptions } from './manual.ts';

/** A word with its meaning, or `@projects`, `@files` or `@folders`, which the shell looks up. */
export type Offer = Row;

/** A place is a command's full path, such as `daedalus repos set`. */
export interface CompletionTable {
  /** From `place word` to the place that the word leads to. */
  steps: Map<string, string>;
  /**
   * By `place -` for its flags, `place --flag` for the value of a flag that takes one, `place 0` for its
   * first argument, and `place more` for any that has no number here.
   */
  offers: Map<string, Offer[]>;
}

const PROJECTS: Offer = ['@projects', ''];
const FOLDERS: Offer = ['@folders', ''];
const TAKES_PROJECT_AS_NAME = /^daedalus (open|stop|repos (remove|rename|set))$/;

export function completionTable(program: Command): CompletionTable {
  const table: CompletionTable = { steps: new Map(), offers: new Map() };
  const { steps, offers } = table;
  const root = program.name();
  const offer = (key: string, ...more: Offer[]): unknown =>
    offers.set(key, [...(offers.get(key) ?? []), ...more]);
  addCommand(table, program, root, []);
  offer(`${root} help 0`, ...offers.get(`${root} 0`)!);
  steps.set(`${root} help`, `${root} help`);

  // The short forms.
  const repos = findCommand(program, 'repos')!;
  for (const name of REPOS_SHORTCUTS) {
    steps.set(`${root} ${name}`, `${root} repos ${name}`);
    offer(`${root} 0`, [name, findCommand(repos, name)!.description()]);
  }
  offer(`${root} 0`, ['help', 'show a command’s flags'], PROJECTS);
  offer(`${root} 1`, FOLDERS);
  addOptions(table, root, shownOptions(findCommand(program, 'open') ?? repos));
  offer(`${root} config 0`, PROJECTS);
  addOptions(table, `${root} config`, shownOptions(findCommand(repos, 'set')!));
  return table;
}

function addCommand(table: CompletionTable, command: Command, place: string, inherited: Option[]): void {
  const options = [...shownOptions(command), ...inherited];
  table.offers.set(`${place} -`, [['--help', 'show help']]);
  addOptions(table, place, options);
  for (const [index, argument] of command.registeredArguments.entries()) {
    const isProject = index === 0 && TAKES_PROJECT_AS_NAME.test(place);
    const offers = isProject ? [PROJECTS] : valuesOf(argument, argument.name());
    table.offers.set(`${place} ${argument.variadic ? 'more' : index}`, offers);
  }
  for (const inner of shownCommands(command)) {
    for (const name of [inner.name(), ...inner.aliases()]) {
      table.steps.set(`${place} ${name}`, `${place} ${inner.name()}`);
      table.offers.set(`${place} 0`, [
        ...(table.offers.get(`${place} 0`) ?? []),
        [name, inner.description()],
      ]);
    }
    addCommand(table, inner, `${place} ${inner.name()}`, options);
  }
}

function addOptions({ offers }: CompletionTable, place: string, options: Option[]): void {
  const flags = new Map(offers.get(`${place} -`));
  for (const option of options) {
    for (const flag of [option.long, option.short].filter((name) => name !== undefined)) {
      flags.set(flag, option.description);
      const placeholder = /[<[](.*)/.exec(option.flags)?.[1];
      if (placeholder) offers.set(`${place} ${flag}`, valuesOf(option, placeholder));
    }
  }
  offers.set(`${place} -`, [...flags]);
}

function valuesOf(taker: Argument | Option, placeholder: string): Offer[] {
  const choices = taker.name() === 'runner' ? RUNNER_NAMES : taker.argChoices;
  if (choices) return choices.map((choice) => [choice, '']);
  if (/\b(repo|project|upstream|downstream)s?\b/.test(placeholder)) return [PROJECTS];
  if (/\b(file|path)s?\b/.test(placeholder)) return [['@files', '']];
  return /\b(folder|dir)s?\b/.test(placeholder) ? [FOLDERS] : [];
}
