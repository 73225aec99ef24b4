import { copyFileSync, existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Variables } from '../../config/config.ts';
import { homeOf, isFolder, resolvePath } from '../../config/paths.ts';
import { InputError } from '../../domain/errors.ts';
import type { HostMount } from '../../sandbox/backend.ts';
import { INSIDE } from '../../sandbox/layout.ts';
import { ACTIVITY_FILE } from '../layout.ts';
import { kindOf } from './find-repos.ts';
import { ALTERNATES } from './git-folder.ts';
import { PACKED_REFS } from './packed-refs.ts';
import { formatSettings, type GitSetting, isInert, lastValue, withoutCredentials } from './settings.ts';

export interface UsersRepo {
  dotGit: string;
  gitDir: string;
  commonDir: string;
}

/** With the git folder that stands in for its own in the sandbox. */
export interface GuardedRepo extends UsersRepo {
  /** Holds the private git folder, as `repo`, and the host's notes on it. */
  store: string;
  /** The private folder's path in the sandbox. */
  inside: string;
}

const OWN_SETTINGS = {
  'core.bare': 'false',
  // The same file has another owner and device in there, which git would take for a change.
  'core.checkstat': 'minimal',
  'core.splitindex': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};
/** Git does not work without a name. The user's own, and the sandbox's `--global`, come before it. */
export const SYSTEM_SETTINGS = formatSettings([
  { key: 'user.name', value: 'Daedalus' },
  { key: 'user.email', value: 'agent@daedalus.invalid' },
  { key: 'safe.directory', value: '*' },
]);

function textOf(file: string): string {
  return existsSync(file) && !isFolder(file) ? readFileSync(file, 'utf8') : '';
}

export function insidePath(folder: string, path: string): string {
  return join(INSIDE.workspace, relative(folder, path));
}

/** Undefined for a `.git` that leads to no repo. */
export function locate(dotGit: string): Omit<UsersRepo, 'dotGit'> | undefined {
  const kind = kindOf(dotGit);
  if (kind === 'link' || kind === 'other') {
    throw new InputError(
      `${dotGit} is a link, which an agent could point elsewhere. Replace it with a file that says "gitdir: PATH".`,
    );
  }
  const named = kind === 'file' ? /^gitdir: (.+?)\s*$/.exec(textOf(dotGit))?.[1] : dotGit;
  const gitDir = named && resolve(dirname(dotGit), named);
  if (!gitDir || !existsSync(join(gitDir, 'HEAD'))) return undefined;
  const commonDir = resolve(gitDir, textOf(join(gitDir, 'commondir')).trim());
  if (!isFolder(join(commonDir, 'objects'))) return undefined;
  return { gitDir: realpathSync(gitDir), commonDir: realpathSync(commonDir) };
}

/** The sandbox does not see these, but they may take hooks from the folder. */
export function reposAround(folder: string): UsersRepo[] {
  const parent = dirname(folder);
  if (parent === folder) return [];
  const dotGit = join(parent, '.git');
  const dirs = existsSync(dotGit) && locate(realpathSync(dotGit));
  return [...(dirs ? [{ dotGit, ...dirs }] : []), ...reposAround(parent)];
}

/** Without a HEAD it is no repo. It becomes one if the agent runs `git init`. */
export function layOutUnborn(gitDir: string): void {
  for (const name of ['objects', 'refs']) mkdirSync(join(gitDir, name), { recursive: true });
  if (existsSync(join(gitDir, 'config'))) return;
  const settings = { 'core.repositoryformatversion': '0', 'core.bare': 'false' };
  writeFileSync(join(gitDir, 'config'), formatSettings(asSettings(settings)));
}

function asSettings(values: Record<string, string>): GitSetting[] {
  return Object.entries(values).map(([key, value]) => ({ key, value }));
}

/** A clone that was made with `--shared` or `--reference` borrows objects in its turn. */
function objectFolders(objects: string, depth = 0): string[] {
  const lines = depth < 5 ? textOf(join(objects, 'info/alternates')).split('\n') : [];
  const borrowed = lines.filter((line) => /^[^#]/.test(line)).map((line) => resolve(objects, line));
  return [objects, ...borrowed.filter(isFolder).flatMap((each) => objectFolders(each, depth + 1))];
}

/** Makes the private folder, with only the packed refs yet, and returns what the sandbox must mount. */
export function layOutPrivate(
  folder: string,
  { dotGit, gitDir, commonDir, store, inside }: GuardedRepo,
  lent: string,
  settings: GitSetting[],
  variables: Variables,
): HostMount[] {
  if (lastValue(settings, 'extensions.refstorage') === 'reftable') {
    throw new InputError(
      `${gitDir} keeps its refs in a reftable, which open cannot share with a sandbox. Run \`git refs migrate --ref-format=files\` there.`,
    );
  }
  const home = homeOf(variables);
  const ignored =
    lastValue(settings, 'core.excludesfile') ?? join(variables.XDG_CONFIG_HOME ?? '~/.config', 'git/ignore');
  const borrowed = objectFolders(join(commonDir, 'objects')).map((hostPath, index) => ({
    hostPath,
    target: `${lent}/${index}/objects`,
  }));
  const files = {
    config: formatSettings([
      ...settings.filter(isInert).map(withoutCredentials),
      ...asSettings(OWN_SETTINGS),
    ]),
    [ALTERNATES]: borrowed.map(({ target }) => `${target}\n`).join(''),
    'info/exclude': [
      textOf(resolvePath(ignored, dirname(dotGit), home)),
      textOf(join(commonDir, 'info/exclude')),
      `/${ACTIVITY_FILE}*\n`,
    ].join('\n'),
    'info/attributes': textOf(join(commonDir, 'info/attributes')),
    'info/sparse-checkout': textOf(join(gitDir, 'info/sparse-checkout')),
  };
  const repo = join(store, 'repo');
  for (const name of ['objects/info', 'refs', 'info']) mkdirSync(join(repo, name), { recursive: true });
  for (const [name, text] of Object.entries(files)) if (text) writeFileSync(join(repo, name), text);
  if (existsSync(join(commonDir, PACKED_REFS)))
    copyFileSync(join(commonDir, PACKED_REFS), join(repo, PACKED_REFS));

  const mounts: HostMount[] = [{ hostPath: repo, target: inside, writable: true }, ...borrowed];
  // Git LFS looks for its own objects beside those that are borrowed.
  const lfs = join(commonDir, 'lfs/objects');
  if (isFolder(lfs)) mounts.push({ hostPath: lfs, target: `${lent}/0/lfs/objects` });
  if (kindOf(dotGit) === 'folder') return mounts;
  writeFileSync(join(store, 'link'), `gitdir: ${inside}\n`);
  return [...mounts, { hostPath: join(store, 'link'), target: insidePath(folder, dotGit) }];
}
