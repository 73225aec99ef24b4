import { readdir } from 'node:fs/promises';
import { z } from 'zod';
import { clip, plural } from '../../domain/text.ts';
import { linesOf, readText } from './text-bytes.ts';
import { defineTool, type Outcome, type Tool } from './tool.ts';
import type { Workspace } from './workspace.ts';

const MAX_ENTRIES = 2000;
const MAX_LINES = 2000;
const MAX_LINE_CHARACTERS = 2000;
const MAX_WINDOW_CHARACTERS = 150_000;

async function list(folder: string): Promise<Outcome> {
  const names = (await readdir(folder, { withFileTypes: true }))
    .sort((one, other) => +other.isDirectory() - +one.isDirectory() || (one.name < other.name ? -1 : 1))
    .map((entry) => entry.name + (entry.isDirectory() ? '/' : entry.isSymbolicLink() ? ' (link)' : ''));
  const more = names.length > MAX_ENTRIES ? [`[and ${names.length - MAX_ENTRIES} more]`] : [];
  return {
    content: [...names.slice(0, MAX_ENTRIES), ...more].join('\n') || 'The folder is empty.',
    summary: plural(names.length, 'item'),
  };
}

export function listDir(workspace: Workspace): Tool {
  return defineTool(
    'list_dir',
    'Lists one folder, without going into its subfolders. Folders come first, and end in a slash.',
    z.strictObject({ path: z.string().default('.').describe('Relative to the workspace') }),
    async ({ path }) => {
      const real = await workspace.resolve(path);
      return { subject: `list ${workspace.nameOf(real)}`, run: () => list(real) };
    },
  );
}

function windowOf(lines: string[], offset: number, limit: number): Outcome {
  if (lines.length === 0) return { content: 'The file is empty.', summary: '0 lines read' };
  if (offset > lines.length) throw new Error(`The file has only ${plural(lines.length, 'line')}.`);
  const shown: string[] = [];
  let size = 0;
  for (const line of lines.slice(offset - 1, offset - 1 + Math.min(limit, MAX_LINES))) {
    const cut = line.length > MAX_LINE_CHARACTERS ? ` [cut: the line has ${line.length} characters]` : '';
    const numbered = `${offset + shown.length}\t${clip(line, MAX_LINE_CHARACTERS)}${cut}`;
    if ((size += numbered.length) > MAX_WINDOW_CHARACTERS) break;
    shown.push(numbered);
  }
  const next = offset + shown.length;
  const more =
    next <= lines.length ? `\n[The file has ${lines.length} lines. Go on with offset ${next}.]` : '';
  return { content: shown.join('\n') + more, summary: `${plural(shown.length, 'line')} read` };
}

export function readFile(workspace: Workspace): Tool {
  return defineTool(
    'read_file',
    `Reads a text file, up to ${MAX_LINES} lines at a time. Each line comes after its number and a tab, which are no part of the file.`,
    z.strictObject({
      path: z.string().describe('Relative to the workspace'),
      offset: z.int().min(0).default(1).describe('The first line to read, counted from 1'),
      limit: z.int().positive().default(MAX_LINES).describe('How many lines'),
    }),
    async ({ path, offset, limit }) => {
      const real = await workspace.resolve(path);
      const name = workspace.nameOf(real);
      return {
        subject: `read ${name}`,
        run: () => Promise.resolve(windowOf(linesOf(readText(real, name).text), offset || 1, limit)),
      };
    },
  );
}
