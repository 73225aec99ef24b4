import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import type { Variables } from '../config/config.ts';
import { isFolder } from '../config/paths.ts';
import { readTextFile } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import { git, type GitOptions } from '../git/git.ts';

/** A person's own checkout, which holds the project's memory. */
export interface Project {
  root: string;
  /** The main worktree, when `root` is a linked one. */
  mainRoot?: string;
  inGit: boolean;
  env: Variables;
}

/** Relative to the project's root. */
export const PATHS = {
  folder: '.daedalus',
  gameplan: '.daedalus/roadmap/gameplan.json',
  gameplans: '.daedalus/gameplans',
  pending: '.daedalus/roadmap/pending.json',
  roadmap: '.daedalus/roadmap/index.json',
  summaries: '.daedalus/session-summaries.md',
  decisions: '.daedalus/decisions.md',
  lessons: '.daedalus/lessons.md',
  projectMap: '.daedalus/project-map.md',
  sharing: '.daedalus/sharing.md',
  config: '.daedalus/config.json',
  board: '.daedalus/board',
  reconstruction: '.daedalus/reconstruction',
  edicts: 'docs/edicts',
  claudeSettings: '.claude/settings.json',
  claudeMd: 'CLAUDE.md',
} as const;

export const MAX_MEMORY_FILE_BYTES = 16 * 1024 * 1024;

/** The checkout that holds `folder`. Outside git: the nearest folder with a gameplan, or `folder` itself. */
export function findProject(folder: string = process.cwd(), env: Variables = process.env): Project {
  if (!isFolder(folder)) throw new InputError(`${folder} is not a folder. Name the project's folder.`);
  const start = realpathSync(folder);
  const root = nearestWith('.git', start);
  if (root) return { root, mainRoot: mainWorktreeOf(root), inGit: true, env };
  return { root: nearestWith(PATHS.gameplan, start) ?? start, inGit: false, env };
}

function nearestWith(name: string, folder: string): string | undefined {
  if (existsSync(join(folder, name))) return folder;
  return dirname(folder) === folder ? undefined : nearestWith(name, dirname(folder));
}

/** Read from git's own files, which saves every command a process. */
function mainWorktreeOf(root: string): string | undefined {
  if (isFolder(join(root, '.git'))) return undefined;
  const gitDir = resolve(root, /^gitdir: (.*)/.exec(readTextFile(join(root, '.git')) ?? '')?.[1] ?? '.');
  const common = resolve(gitDir, readTextFile(join(gitDir, 'commondir'))?.trim() ?? '.');
  return basename(common) === '.git' && isFolder(common) ? realpathSync(dirname(common)) : undefined;
}

/** A file of this checkout. A link in a cloned repo must not make Daedalus read or write elsewhere. */
export function pathOf(project: Project, relative: string): string {
  const path = join(project.root, relative);
  let existing = path;
  while (!existsSync(existing)) existing = dirname(existing);
  // Reading a pipe would wait for ever, and a whole dashboard with it.
  if (statSync(existing).isFIFO())
    throw new InputError(`${existing} is not a plain file. Replace it with one.`);
  const real = realpathSync(existing) + sep;
  if ([project.root, project.mainRoot].some((root) => root && real.startsWith(join(root, sep)))) return path;
  throw new InputError(`${existing} leads out of the project. Replace the link with what it points to.`);
}

/** A file that is not committed. A linked worktree shares the main one's, unless it has its own. */
export function localPathOf(project: Project, relative: string): string {
  const own = pathOf(project, relative);
  const { mainRoot } = project;
  if (!mainRoot || existsSync(own) || !existsSync(join(mainRoot, PATHS.folder))) return own;
  return pathOf({ ...project, root: mainRoot }, relative);
}

/** Git as the owner would run it here, with their settings and credentials. */
export function projectGit(project: Project, args: string[], options: GitOptions = {}): Promise<string> {
  // The first two undo the seal of `git`. A git hook that calls Daedalus sets the others, relative to its folder.
  const env = {
    GIT_CONFIG_GLOBAL: undefined,
    GIT_CONFIG_NOSYSTEM: undefined,
    ...project.env,
    GIT_DIR: undefined,
    GIT_WORK_TREE: undefined,
    GIT_INDEX_FILE: undefined,
    LC_ALL: 'C',
    ...options.env,
  };
  return git(['-C', project.root, '-c', 'log.showSignature=false', ...args], { ...options, env });
}

/** Undefined outside git, and before the first commit. */
export async function headOf(project: Project): Promise<string | undefined> {
  if (!project.inGit) return undefined;
  return (
    (await projectGit(project, ['rev-parse', '--quiet', '--verify', 'HEAD'], { accept: [1] })) || undefined
  );
}

/** The memory's files by their relative paths, wherever they come from: a checkout, or a commit. */
export interface MemoryFiles {
  read(path: string): string | undefined;
  /** The names in a folder, sorted. */
  list(folder: string): string[];
}

export function filesOf(project: Project): MemoryFiles {
  const committed =
    /^(?!\.daedalus\/)|^\.daedalus\/(roadmap\/gameplan\.json$|gameplans(?!.*\.pending\.json$))/;
  const locate = (path: string): string => (committed.test(path) ? pathOf : localPathOf)(project, path);
  return {
    read: (path) => readTextFile(locate(path), MAX_MEMORY_FILE_BYTES),
    list: (folder) => (isFolder(locate(folder)) ? readdirSync(locate(folder)).sort() : []),
  };
}

/** Files that were read ahead, such as those of a commit. */
export function filesFrom(texts: ReadonlyMap<string, string>): MemoryFiles {
  return {
    read: (path) =>
      texts
        .get(path)
        ?.replace(/^\ufeff/, '')
        .replace(/\r\n?/g, '\n'),
    list: (folder) =>
      [...texts.keys()]
        .filter((path) => dirname(path) === folder)
        .map((path) => basename(path))
        .sort(),
  };
}
