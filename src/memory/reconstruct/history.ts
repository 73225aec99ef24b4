import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import split from 'split2';
import { LOCKFILE } from '../../domain/diff.ts';
import type { RunProgram } from '../../util/run-program.ts';
import { type Project, projectGit } from '../project.ts';
import type { Message } from './score.ts';

export interface Commit extends Message {
  sha: string;
  date: string;
  author: string;
  files: string[];
  added: string[];
  lines_changed: number;
}

/** The same output under any settings of the owner's. */
export const PLAIN_DIFF = ['--no-color', '--no-ext-diff', '--no-textconv', '--no-relative', '--find-renames'];

/** Reads any number of commits with one process for each question. */
export class History {
  constructor(
    private readonly project: Project,
    private readonly shallow: boolean,
  ) {}

  async commits(shas: string[]): Promise<Commit[]> {
    const format = [
      '--format=%H%x00%cd%x00%aN%x00%s%x00%b',
      '--date=short-local',
      '--raw',
      '--numstat',
      '-z',
    ];
    const fields = (await this.log(shas, format)).split('\0').values();
    const next = (): string => fields.next().value ?? '';
    const commits: Commit[] = [];
    for (const field of fields) {
      const row = field.replace(/^\n/, '');
      const commit = commits.at(-1)!;
      if (row === shas[commits.length]) {
        const [date, author, subject, body] = [next(), next(), next(), next().trim()];
        commits.push({ sha: row, date, author, subject, body, files: [], added: [], lines_changed: 0 });
      } else if (row.startsWith(':')) {
        // A move names its old path first.
        if (/ [RC]\d*$/.test(row)) next();
        commit.files.push(next());
        if (row.endsWith(' A')) commit.added.push(commit.files.at(-1)!);
      } else if (row) {
        const [plus, minus, ...path] = row.split('\t');
        commit.lines_changed += (Number(plus) || 0) + (Number(minus) || 0);
        if (!path.join('\t')) void [next(), next()];
      }
    }
    return commits;
  }

  /** Each is cut to `cap` characters as it arrives, since one commit can hold any amount. */
  async diffs(shas: string[], cap: number): Promise<Map<string, string>> {
    const diffs = new Map<string, string>();
    let [sha, inLockfile] = ['', false];
    const take = (line: string): void => {
      if (line.startsWith('\0')) return void diffs.set((sha = line.slice(1)), '');
      const diff = diffs.get(sha)!;
      if (!line || diff.length > cap) return;
      if (line.startsWith('diff --git ')) inLockfile = LOCKFILE.test(line);
      else if (inLockfile) return;
      diffs.set(sha, `${diff}${line.slice(0, cap + 1)}\n`);
    };
    await this.log(
      shas,
      ['--format=%x00%H', '--patch', '--unified=3', '--src-prefix=a/', '--dst-prefix=b/'],
      byLine(take),
    );
    return diffs;
  }

  private async log(shas: string[], options: string[], run?: RunProgram): Promise<string> {
    if (shas.length === 0) return '';
    // The oldest commit of a shallow clone would seem to add every file.
    const settings = ['-c', `log.showRoot=${!this.shallow}`, '-c', 'core.quotePath=false'];
    const args = [
      'log',
      '--no-walk=unsorted',
      '--stdin',
      '--no-notes',
      '--encoding=UTF-8',
      ...PLAIN_DIFF,
      ...options,
    ];
    return projectGit(this.project, [...settings, ...args], { input: `${shas.join('\n')}\n`, run });
  }
}

function byLine(take: (line: string) => void): RunProgram {
  return async ({ argv: [file = '', ...args], env, input }) => {
    const child = spawn(file, args, { env });
    child.stdin.on('error', () => undefined).end(input);
    const [stderr, [code]] = await Promise.all([
      text(child.stderr),
      once(child, 'close') as Promise<[number | null]>,
      finished(child.stdout.pipe(split()).on('data', take)),
    ]);
    return { code: code ?? 1, stderr, stdout: Buffer.alloc(0) };
  };
}
