import { basename, dirname } from 'node:path';
import type { Config } from '../config/config.ts';
import { isFolder, realPath } from '../config/paths.ts';
import { parseRepoAddress } from '../config/repo-address.ts';
import { loadRepos, type RepoEntry } from '../config/repos.ts';
import { likelyName } from '../config/spelling.ts';
import { InputError } from '../domain/errors.ts';
import type { ForgeKind, RepoRef } from '../domain/run-input.ts';
import { isTokensHome } from '../forges/access.ts';
import type { GitCredential } from '../forges/forge.ts';
import { guessForge, isRemoteUrl, parseRemote, remoteKey, splitCredentials } from '../forges/remote-url.ts';
import { type LocalRemote, LocalRepo } from './local-repo.ts';

/** How the user named a repo. */
export interface RepoName {
  text: string;
  /** The flag, file or variable, for messages. */
  source: string;
  /** Where a relative path starts. */
  from: string;
  /** Someone else may have written a ticket, so it does not decide where a token goes. */
  inTicket?: boolean;
}

/** It has a `url`, a `local` repo or both. */
export interface FoundRepo {
  entry?: RepoEntry;
  /** It may hold a credential. */
  url?: string;
  local?: LocalRepo;
  remotes: LocalRemote[];
  /** The place in a ticket that named it, unless it has an entry. */
  ticketSource?: string;
}

export interface Destination {
  repo: RepoRef;
  credential?: GitCredential;
}

/** Undefined if none is named, and `cwd` is in no repo but Daedalus's own. */
export async function findRepo(
  config: Config,
  name: RepoName | undefined,
  cwd: string,
): Promise<FoundRepo | undefined> {
  const repos = loadRepos(config);
  const entries = [...repos.values()];
  if (!name) {
    const local = await LocalRepo.holding(cwd, config.variables);
    return local && local.root !== realPath(config.checkoutDir)
      ? withEntry(config, entries, local)
      : undefined;
  }

  const entry = repos.get(name.text.normalize());
  if (entry) {
    // The clone is optional where the entry has a URL: the same file may serve several machines.
    const path = entry.url && entry.path && !isFolder(entry.path) ? undefined : entry.path;
    const local = path ? await openNamed(config, path, `${entry.file}: ${entry.alias}`) : undefined;
    return { entry, url: entry.url, local, remotes: (await local?.remotes()) ?? [] };
  }

  const address = parseRepoAddress(name.text, name.from, config.variables);
  if (!address) throw unknownRepo(name, [...repos.keys()]);
  const withSource = (found: FoundRepo): FoundRepo =>
    name.inTicket && !found.entry ? { ...found, ticketSource: name.source } : found;
  if (address.path !== undefined)
    return withSource(
      await withEntry(config, entries, await openNamed(config, address.path, name.source, cwd)),
    );
  const match = await findEntry(config, entries, [address.url]);
  // A typed URL stands, unless only the entry knows how to sign in.
  const keepsUrl = isRemoteUrl(name.text) && (hasCredential(address.url) || !hasCredential(match?.url));
  return withSource({ entry: match, url: keepsUrl ? address.url : (match?.url ?? address.url), remotes: [] });
}

/** A local repo delivers to its remote if that is a forge, and otherwise to itself. */
export function destinationOf(
  config: Config,
  { entry, url, local, remotes, ticketSource }: FoundRepo,
  forge?: ForgeKind,
): Destination {
  const guess = (candidate: string): ForgeKind => guessForge(candidate, config.variables);
  const known = remotes.find((remote) => guess(remote.url) !== 'none');
  const ownRemote = forge === 'none' ? undefined : (known ?? (forge && remotes[0]));
  const written = url ?? ownRemote?.url;
  if (written === undefined) {
    const root = local?.root ?? '';
    return {
      repo: {
        name: entry?.alias ?? shortName(basename(root) === '.git' ? dirname(root) : root),
        url: root,
        forge: 'none',
      },
    };
  }
  const { url: clean, credential } = splitCredentials(written);
  const name = entry?.alias ?? shortName(parseRemote(clean)?.segments.at(-1) ?? clean);
  const repo = { name, url: clean, forge: forge ?? guess(clean) };
  if (ticketSource && !isTokensHome(repo, config.variables)) {
    throw new InputError(
      `${ticketSource}: no setting says that your ${repo.forge} token is meant for ${clean}. If it is, add the repo to repos.yaml, or pass it as --repo.`,
    );
  }
  return { repo, credential };
}

async function withEntry(config: Config, entries: RepoEntry[], local: LocalRepo): Promise<FoundRepo> {
  const remotes = await local.remotes();
  const byPath = entries.filter(({ path }) => path && remoteKey(realPath(path)) === remoteKey(local.root));
  const entry =
    only(byPath) ??
    (await findEntry(
      config,
      entries,
      remotes.map(({ url }) => url),
    ));
  return { entry, url: entry?.url, local, remotes };
}

/** The entry for one of these URLs: by its own URL, or else by the remote of its clone. */
async function findEntry(
  config: Config,
  entries: RepoEntry[],
  urls: string[],
): Promise<RepoEntry | undefined> {
  if (urls.length === 0) return undefined;
  const keys = urls.map(remoteKey);
  const matches = entries.filter(({ url }) => url && keys.includes(remoteKey(url)));
  if (matches.length > 0) return only(matches);
  for (const entry of entries) {
    if (entry.url || !entry.path) continue;
    // A broken clone of another repo must not stop this run.
    const clone = await LocalRepo.holding(entry.path, config.variables).catch(() => undefined);
    if (clone?.root !== realPath(entry.path)) continue;
    if ((await clone.remotes()).some(({ url }) => keys.includes(remoteKey(url)))) matches.push(entry);
  }
  return only(matches);
}

function only(matches: RepoEntry[]): RepoEntry | undefined {
  const [first, second] = matches;
  if (!first || !second) return first;
  const aliases = matches.map(({ alias }) => alias).join(' and ');
  throw new InputError(`${first.file}: ${aliases} are the same repo. Pass the one that you mean as --repo.`);
}

/** A folder that merely lies inside some repo is refused, unless the user stands in it. */
async function openNamed(config: Config, path: string, source: string, cwd?: string): Promise<LocalRepo> {
  if (!isFolder(path)) throw new InputError(`${source}: there is no folder ${path}. Check the path.`);
  const local = await LocalRepo.holding(path, config.variables);
  if (!local) throw new InputError(`${source}: ${path} is not a git repo. Run git init there, and commit.`);
  const isRoot = remoteKey(realPath(path)) === remoteKey(local.root);
  if (!isRoot && (cwd === undefined || realPath(cwd) !== realPath(path))) {
    throw new InputError(
      `${source}: ${path} is only a folder inside the repo ${local.root}. Name that repo, or run git init.`,
    );
  }
  return local;
}

function unknownRepo({ text, source }: RepoName, aliases: string[]): InputError {
  // Anything but a plain word may hold a credential.
  if (!/^[\p{L}\p{N}_. -]{1,39}$/u.test(text)) {
    return new InputError(
      `${source} is not a clone URL, owner/repo or a folder. Copy the URL that git clone takes.`,
    );
  }
  const likely = likelyName(text, aliases);
  const known =
    aliases.length > 0
      ? `Use one of ${aliases.slice(0, 20).join(', ')}, or add it.`
      : 'Add it, or give a URL.';
  return new InputError(
    `${source}: ${text} is no alias in repos.yaml, and no folder. ${likely ? `Did you mean ${likely}?` : known}`,
  );
}

function hasCredential(url = ''): boolean {
  return splitCredentials(url).credential !== undefined;
}

function shortName(path: string): string {
  return basename(path, '.git');
}
