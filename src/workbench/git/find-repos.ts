import { existsSync, lstatSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { splitOnNul } from '../../git/git.ts';
import { runProgram } from '../../util/run-program.ts';

export interface Found {
  /** Each `.git`, of whatever kind, and each other folder that git would take for a repo. Outer ones first. */
  paths: string[];
  /** What `find` said of the folders that it could not enter. */
  unreadable: string;
}

export function isDotGit(path: string): boolean {
  return basename(path).toLowerCase() === '.git';
}

export function kindOf(path: string): 'folder' | 'file' | 'link' | 'other' | undefined {
  const stats = existsSync(`${dirname(path)}/.`) ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
  if (!stats) return undefined;
  return stats.isDirectory() ? 'folder' : stats.isFile() ? 'file' : stats.isSymbolicLink() ? 'link' : 'other';
}

export async function find(
  folder: string,
  expression: string[],
): Promise<{ paths: string[]; unreadable: string }> {
  const { stdout, stderr } = await runProgram({
    argv: ['find', folder, ...expression, '-print0'],
    env: { PATH: process.env.PATH },
  });
  return { paths: splitOnNul(stdout.toString()), unreadable: stderr.trim() };
}

export async function findRepos(folder: string): Promise<Found> {
  const { paths, unreadable } = await find(folder, ['(', '-iname', '.git', '-o', '-iname', 'HEAD', ')']);
  const has = (parent: string, name: string): boolean => kindOf(join(parent, name)) !== undefined;
  const isRepo = (path: string): boolean =>
    has(path, 'commondir') || (has(path, 'objects') && has(path, 'refs'));
  const repos = paths.flatMap((path) => (isDotGit(path) ? path : isRepo(dirname(path)) ? dirname(path) : []));
  // A name that is not UTF-8 cannot be followed up.
  const garbled = paths.filter((path) => path.includes('\ufffd')).map((path) => `\n${path}`);
  return { paths: [...new Set(repos)].sort(), unreadable: (unreadable + garbled.join('')).trim() };
}
