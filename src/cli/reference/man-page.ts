import type { Command } from 'commander';
import { SHORT_FORMS } from '../short-forms.ts';
import { entriesByTopic, EXIT_CODES, type Row, rowsOf } from './manual.ts';

const ENVIRONMENT: Row[] = [
  ['ANTHROPIC_API_KEY', 'The model key'],
  ['GITHUB_TOKEN', 'The token for pushes and pull requests on GitHub'],
  ['DAEDALUS_CONFIG_DIR', 'The folder of the settings'],
  ['DAEDALUS_DATA_DIR', 'The folder of all that Daedalus stores'],
  ['NO_COLOR', 'With any value, the same as --no-color'],
];

const FILES: Row[] = [
  ['~/.config/daedalus/repos.yaml', 'The registered projects'],
  ['~/.config/daedalus/config.json', 'Settings, and defaults for every project'],
  ['~/.config/daedalus/.env', 'Keys and other variables'],
  ['~/.local/share/daedalus/', 'Runs, logs, clones, and each project’s home folder'],
];

/** The manual page, in roff. */
export function manPage(program: Command): string {
  const commands = [...entriesByTopic(program)].flatMap(([topic, entries]) => [
    `.SS "${escape(topic)}"`,
    ...entries.flatMap(({ usage, description, rows }) => [
      ...list([[`daedalus ${usage}`, description]]),
      ...(rows.length > 0 ? ['.RS', ...list(rows), '.RE'] : []),
    ]),
  ]);
  return [
    `.TH DAEDALUS 1 "" "daedalus ${program.version()}" "User Commands"`,
    '.nh',
    '.ad l',
    '.SH NAME',
    `daedalus \\- ${escape(program.description())}`,
    '.SH SYNOPSIS',
    '\\fBdaedalus\\fR [\\fIflags\\fR] \\fIcommand\\fR [\\fIarguments\\fR]',
    '.SH DESCRIPTION',
    'Coding agents plan, write and review a change in sandboxes, and Daedalus itself tests the commit that it pushes.',
    'You can also sit with an agent, in your own folder or in a sandbox.',
    'Results go to standard output, and progress to standard error.',
    '.SH OPTIONS',
    ...list(rowsOf(program)),
    '.SH "SHORT FORMS"',
    ...list(SHORT_FORMS.map(([form, meaning]) => [form, `daedalus ${meaning}`])),
    '.SH COMMANDS',
    ...commands,
    '.SH "EXIT STATUS"',
    ...list(EXIT_CODES),
    '.SH ENVIRONMENT',
    ...list(ENVIRONMENT),
    '.PP',
    'docs/configuration.md, in the source of Daedalus, lists every variable.',
    '.SH FILES',
    ...list(FILES),
  ].join('\n');
}

function list(rows: Row[]): string[] {
  return rows.flatMap(([term, meaning]) => ['.TP', `\\fB${escape(term)}\\fR`, `\\&${escape(meaning)}`]);
}

/** Left alone, roff would print these as typographic marks, which a shell does not take. */
const GLYPHS: Record<string, string> = {
  '\\': '\\e',
  '-': '\\-',
  '"': '\\(dq',
  "'": '\\(aq',
  '`': '\\(ga',
  '~': '\\(ti',
  '^': '\\(ha',
  '…': '...',
  '’': '\\(cq',
  '\n': ' ',
};

function escape(text: string): string {
  const unicode = (mark: string): string =>
    `\\[u${mark.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}]`;
  return text.replace(/[-\\"'`~^]|[^ -~]/gu, (mark) => GLYPHS[mark] ?? unicode(mark));
}
