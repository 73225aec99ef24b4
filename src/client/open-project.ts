import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { checkNewName, unknownEntry } from '../config/edit-repos.ts';
import { homeOf, isFolder, realPath, resolvePath } from '../config/paths.ts';
import { parseRepoAddress } from '../config/repo-address.ts';
import { loadRepos, type RepoEntry } from '../config/repos.ts';
import { isSlipOf } from '../config/spelling.ts';
import { FinalError, InputError, messageOf } from '../domain/errors.ts';
import { redact } from '../domain/redact.ts';
import { openForge } from '../forges/open-forge.ts';
import { parseRemote, remoteKey, splitCredentials } from '../forges/remote-url.ts';
import { git } from '../git/git.ts';
import { signedInEnv } from '../git/remote.ts';
import { checkFolder } from './open-plan.ts';
import { addRepo, changeRepo } from './repos.ts';
import { destinationOf } from './resolve-repo.ts';
import type { Session } from './session.ts';

export interface ProjectRequest {
  /** A registered name, a new one, a folder, a clone URL or `owner/repo`. */
  name: string;
  /** The project's folder, or where to clone it. */
  dir?: string;
  cwd?: string;
  /** Saved in a new entry. */
  target?: string;
  /** Asked before a bare new name is given the current folder. */
  confirm?: (question: string) => Promise<boolean>;
}

function nameFrom(text: string): string {
  return (
    basename(text, '.git')
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[^a-z\d]+/i, '')
      .slice(0, 64) || 'project'
  );
}

/** A folder that has files already is taken for the clone. The token stays out of its settings. */
async function ensureClone(
  session: Session,
  written: string,
  folder: string,
  entry?: RepoEntry,
): Promise<void> {
  if (isFolder(folder) && readdirSync(folder).length > 0) return;
  const { config, report } = session;
  const { repo, credential } = destinationOf(
    config,
    { entry, url: written, remotes: [] },
    entry?.settings.forge,
  );
  const { gitCredential = credential } = await openForge(repo, config.secrets);
  report(`Cloning ${repo.url} into ${folder}.`);
  const env = signedInEnv(repo.url, credential ?? gitCredential, config.variables);
  await git(['clone', '--quiet', '--', repo.url, folder], { env }).catch((error: unknown) => {
    throw new FinalError(
      `Could not clone ${repo.url}: ${redact(messageOf(error), config.secrets)}\nCheck the URL, and your access to it.`,
    );
  });
}

async function ensureFolder(session: Session, entry: RepoEntry, dir: string | undefined): Promise<void> {
  const { alias, path, url } = entry;
  const move = `daedalus repos set ${alias} --set path=FOLDER`;
  if (path && dir && realPath(path) !== realPath(dir))
    throw new InputError(`${alias} is registered with ${path}. Choose another name, or move it: ${move}`);
  if (path && isFolder(path)) return;
  if (!url) throw new InputError(`The folder of ${alias}, ${path}, is gone. Name the new one: ${move}`);
  const folder = path ?? dir ?? cloneFolder(session, alias);
  await ensureClone(session, url, folder, entry);
  if (!path) await changeRepo(session, alias, { set: { path: folder } });
}

/** A clone outlives its entry, so one that is there already may be another repo's. */
function cloneFolder({ config }: Session, name: string): string {
  const usual = join(config.dataDir, 'clones', nameFrom(name));
  let folder = usual;
  for (let count = 2; existsSync(folder); count++) folder = `${usual}-${count}`;
  return folder;
}

/** Finds the project, or registers it, and clones it if it has no folder. Returns its name. */
export async function ensureProject(session: Session, request: ProjectRequest): Promise<string> {
  const { config, report } = session;
  const { name: typed, cwd = process.cwd(), target, confirm } = request;
  const dir = request.dir === undefined ? undefined : resolvePath(request.dir, cwd, homeOf(config.variables));
  const repos = loadRepos(config);
  const names = [...repos.keys()];
  const address = dir && !/[/:]/.test(typed) ? undefined : parseRepoAddress(typed, cwd, config.variables);
  const matches = ({ url, path }: RepoEntry): boolean =>
    address?.url
      ? !!url && remoteKey(url) === remoteKey(address.url)
      : !!path && !!address?.path && realPath(path) === realPath(address.path);
  const entry = repos.get(typed.normalize()) ?? [...repos.values()].find(matches);
  if (entry) return ensureFolder(session, entry, dir).then(() => entry.alias);

  if (address?.path && dir) throw new InputError('Give a name and a folder, and not two folders.');
  const url = address?.url;
  const source = url ? parseRemote(splitCredentials(url).url)?.segments.at(-1) : address?.path;
  const name = source ? nameFrom(source) : typed;
  if (!address && !dir && names.some((known) => isSlipOf(name, known))) throw unknownEntry(name, names);
  checkNewName(name, names);
  const folder = address?.path ?? dir ?? (url ? cloneFolder(session, name) : cwd);
  if (url) await ensureClone(session, url, folder);
  if (!isFolder(folder)) throw new InputError(`There is no folder ${folder}. Check the path, or make it.`);
  checkFolder(config, realPath(folder));
  if (
    !address &&
    !dir &&
    confirm &&
    !(await confirm(`${name} is not registered. Register ${folder} under that name?`))
  )
    throw new InputError(`Nothing was registered. To use another folder: daedalus open ${name} FOLDER`);
  await addRepo(session, name, folder, { set: { url, target }, cwd });
  report(`Registered ${name}, in ${folder}.`);
  return name;
}
