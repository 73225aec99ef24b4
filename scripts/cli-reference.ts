import type { Command } from 'commander';
import { entriesByTopic, EXIT_CODES, type Row, rowsOf } from '../src/cli/reference/manual.ts';
import { SHORT_FORMS } from '../src/cli/short-forms.ts';

const GENERATED = /(?<=<!-- npm run docs: ([\w ]+) -->\n)[^]*?(?=<!-- end -->)/g;

/** The text of docs/cli.md, with its generated parts written anew. */
export function withReference(page: string, program: Command): string {
  const parts: Record<string, string> = {
    flags: table(['Flag', 'Meaning'], rowsOf(program).map(describe)),
    'short forms': table(
      ['You type', 'It runs'],
      SHORT_FORMS.map((row) => row.map(code)),
    ),
    commands: [...entriesByTopic(program)]
      .map(([topic, entries]) => {
        const rows = entries.flatMap(({ usage, description, rows: flags }) => [
          [`**${code(usage)}**`, text(description)],
          ...flags.map(describe).map(([flag, meaning]) => [`&emsp;${flag}`, meaning]),
        ]);
        return `### ${topic}\n\n${table(['`daedalus …`', 'What it does'], rows)}`;
      })
      .join('\n\n'),
    'exit codes': table(['Code', 'Meaning'], EXIT_CODES),
  };
  return page.replace(GENERATED, (_, name: string) => `\n${parts[name]}\n\n`);
}

function describe([term, meaning]: Row): Row {
  return [code(term), text(meaning)];
}

function code(term: string): string {
  return `\`${term}\``;
}

function text(prose: string): string {
  return prose.replace(/`[^`]*`|[<*]/g, (found) => (found.length > 1 ? found : `\\${found}`));
}

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(head), '|---|---|', ...rows.map(line)].join('\n');
}
