import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { runInNewContext } from 'node:vm';
import picomatch from 'picomatch';
import { z } from 'zod';
import { clip } from '../../domain/text.ts';
import { decodeText, linesOf } from './text-bytes.ts';
import { defineTool, type Outcome, type Tool } from './tool.ts';
import type { Workspace } from './workspace.ts';

const SKIPPED = ['node_modules', '.git', 'dist', 'build', '.next', '__pycache__', '.venv'];
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_MATCHES = 200;
const MAX_LINE_CHARACTERS = 300;
/** The search gives way this often, so that Ctrl-C is heard. */
const SLICE_MS = 50;
const PATTERN_LIMIT_MS = 2000;

/** What cannot be read is passed over. */
function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Links are not followed, since they may lead out of the workspace. */
function* filesIn(folder: string): Generator<string> {
  for (const entry of orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
    if (entry.isFile()) yield join(folder, entry.name);
    else if (entry.isDirectory() && !SKIPPED.includes(entry.name)) yield* filesIn(join(folder, entry.name));
  }
}

function searchableLines(file: string): string[] {
  const bytes = orNothing(() => (statSync(file).size > MAX_FILE_BYTES ? undefined : readFileSync(file)));
  return linesOf((bytes && decodeText(bytes)?.text) ?? '');
}

/** A pattern can backtrack for years, and only a script's timeout can stop it. */
function withinLimit(work: () => boolean): boolean {
  try {
    return runInNewContext('work()', { work }, { timeout: PATTERN_LIMIT_MS }) as boolean;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new Error('The pattern takes too long to match. Use a simpler one.', { cause: error });
  }
}

async function findMatches(
  files: Iterator<string, void>,
  matchesIn: (file: string) => string[],
  signal: AbortSignal,
): Promise<Outcome> {
  let found: string[] = [];
  const slice = (): boolean => {
    for (const end = Date.now() + SLICE_MS; Date.now() < end;) {
      const { done, value } = files.next();
      if (done || (found = found.concat(matchesIn(value))).length > MAX_MATCHES) return true;
    }
    return false;
  };
  while (!withinLimit(slice)) await breathe(undefined, { signal });
  const shown = found.slice(0, MAX_MATCHES);
  const more = found.length > MAX_MATCHES ? ['[There are more. Narrow the search.]'] : [];
  return {
    content: [...shown, ...more].join('\n') || 'Nothing matches.',
    summary: `${shown.length}${more.length > 0 ? '+' : ''} ${shown.length === 1 ? 'match' : 'matches'}`,
  };
}

export function search(workspace: Workspace): Tool {
  return defineTool(
    'search',
    `Finds the lines that match a regular expression, as path:line:text, up to ${MAX_MATCHES} of them. It skips links, binary files, files over 1 MB and the folders ${SKIPPED.join(', ')}, unless \`path\` is inside one.`,
    z.strictObject({
      pattern: z.string().describe('A JavaScript regular expression, matched against each line'),
      path: z.string().default('.').describe('The folder or file to search'),
      glob: z.string().optional().describe('Only such files, as in *.ts or src/**/*.py'),
      ignore_case: z.boolean().optional(),
    }),
    async ({ pattern, path, glob, ignore_case }) => {
      const expression = new RegExp(pattern, ignore_case ? 'i' : '');
      const real = await workspace.resolve(path);
      const fits = glob ? picomatch(glob, { dot: true }) : undefined;
      const matchesIn = (file: string): string[] => {
        if (fits && !fits(basename(file)) && !fits(relative(real, file)) && !fits(workspace.nameOf(file)))
          return [];
        const matches: string[] = [];
        for (const [index, line] of searchableLines(file).entries()) {
          if (matches.length <= MAX_MATCHES && expression.test(line))
            matches.push(`${workspace.nameOf(file)}:${index + 1}:${clip(line, MAX_LINE_CHARACTERS)}`);
        }
        return matches;
      };
      const files = statSync(real).isFile() ? [real].values() : filesIn(real);
      return {
        subject: `/${pattern}/ in ${workspace.nameOf(real)}`,
        run: (signal) => findMatches(files, matchesIn, signal),
      };
    },
  );
}
