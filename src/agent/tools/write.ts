import { access, constants, mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { structuredPatch } from 'diff';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { plural } from '../../domain/text.ts';
import { linesOf, readBytes, readText } from './text-bytes.ts';
import { defineTool, type Outcome, type PreviewLine, type Tool } from './tool.ts';
import type { Workspace } from './workspace.ts';

const PREVIEW_LINES = 30;
const KINDS = { '+': 'added', '-': 'removed', ' ': 'context' } as const;

/** A person may take long to approve, so the file must still be what the preview was made from. */
async function replace(
  workspace: Workspace,
  real: string,
  before: Buffer | undefined,
  after: Buffer,
  verb: string,
): Promise<Outcome> {
  const name = workspace.nameOf(real);
  const now = (await workspace.resolve(real)) === real ? readBytes(real, name) : null;
  if (before ? !now?.equals(before) : now !== undefined)
    throw new Error(`${name} has changed meanwhile, and was left alone. Read it again.`);
  // Replacing a file takes no permission on the file itself.
  if (before) await access(real, constants.W_OK);
  await mkdir(dirname(real), { recursive: true });
  await writeFileAtomic(real, after, { fsync: false });
  return { content: `${verb} ${name}`, summary: `${verb} ${name}` };
}

export function writeFile(workspace: Workspace): Tool {
  return defineTool(
    'write_file',
    'Creates a file, with any missing folders, or replaces all of one. To change part of a file, use edit_file.',
    z.strictObject({ path: z.string().describe('Relative to the workspace'), content: z.string() }),
    async ({ path, content }) => {
      const real = await workspace.resolve(path);
      const name = workspace.nameOf(real);
      const before = readBytes(real, name);
      const lines = linesOf(content);
      const preview = lines.slice(0, PREVIEW_LINES).map((text): PreviewLine => ({ kind: 'added', text }));
      if (lines.length > PREVIEW_LINES)
        preview.push({ kind: 'remark', text: `… ${plural(lines.length - PREVIEW_LINES, 'more line')}` });
      return {
        subject: `${before ? 'overwrite' : 'create'} ${name}`,
        preview,
        run: () => replace(workspace, real, before, Buffer.from(content), 'wrote'),
      };
    },
  );
}

function withReplacement(text: string, snippet: string, replacement: string): string {
  // read_file shows no carriage returns, so a line break in the snippet stands for either kind.
  const literal = snippet.split(/\r?\n/).map((line) => line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const pattern = new RegExp(literal.join('(?:\\r\\n|(?<!\\r)\\n)'), 'g');
  const match = pattern.exec(text);
  if (!match) throw new Error('old_string is not in the file. Read the file, and copy the text exactly.');
  pattern.lastIndex = match.index + 1;
  if (pattern.test(text))
    throw new Error('old_string appears more than once. Add the lines around it, to make it unique.');
  const lineEnd = /\r?\n/.exec(text.slice(match.index))?.[0] ?? /\r?\n/.exec(text)?.[0];
  const fitted = lineEnd ? replacement.replace(/\r?\n/g, lineEnd) : replacement;
  return text.slice(0, match.index) + fitted + text.slice(match.index + match[0].length);
}

function diffOf(before: string, after: string): PreviewLine[] {
  return structuredPatch('', '', before, after, '', '', { context: 2 }).hunks.flatMap((hunk) => [
    { kind: 'remark', text: `line ${hunk.oldStart}` } as const,
    ...hunk.lines.map((line): PreviewLine => ({
      kind: KINDS[line[0] as keyof typeof KINDS] ?? 'remark',
      text: line.slice(1).replace(/\r$/, ''),
    })),
  ]);
}

export function editFile(workspace: Workspace): Tool {
  return defineTool(
    'edit_file',
    'Replaces one exact snippet of a file. It refuses if the snippet is missing, or appears more than once.',
    z.strictObject({
      path: z.string().describe('Relative to the workspace'),
      old_string: z.string().min(1).describe('With its exact indentation, and without line numbers'),
      new_string: z.string(),
    }),
    async ({ path, old_string, new_string }) => {
      const real = await workspace.resolve(path);
      const name = workspace.nameOf(real);
      const { bytes, text, encode } = readText(real, name);
      if (!encode(text).equals(bytes))
        throw new Error(`${name} is neither UTF-8 nor UTF-16, so an edit would damage it. Use a command.`);
      const edited = withReplacement(text, old_string, new_string);
      if (edited === text) throw new Error('That edit would change nothing.');
      return {
        subject: `edit ${name}`,
        preview: diffOf(text, edited),
        run: () => replace(workspace, real, bytes, encode(edited), 'edited'),
      };
    },
  );
}
