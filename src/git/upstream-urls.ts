import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { localPath, parseRemote } from '../forges/remote-url.ts';

const NAME_CHARACTERS = [...'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-'];

const withoutSuffix = (url: string): string => url.replace(/\/*$/, '').replace(/\/?\.git$/, '');

/** The folder that `git clone` would make. */
export function repoFolder(url: string): string {
  return basename(withoutSuffix(url).replace(/^.*:/, ''));
}

/** The ways in which a manifest may write a repo's URL, each without `.git`. */
export function spellingsOf(url: string): string[] {
  const remote = parseRemote(url);
  if (!remote) return [localPath(url), pathToFileURL(localPath(url)).href].map(withoutSuffix);
  const { hostname, segments } = remote;
  const path = segments.map(encodeURIComponent).join('/');
  const starts = [`https://${hostname}/`, `ssh://git@${hostname}/`, `git@${hostname}:`];
  return [...new Set([url, ...starts.map((start) => start + path)].map(withoutSuffix))];
}

function section(target: string, starts: string[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
  return `[url ${quoted(target)}]\n${starts.map((start) => `insteadOf = ${quoted(start)}\n`).join('')}`;
}

/** Git settings that have each repo cloned from a folder. */
export function redirects(repos: { url: string; folder: string }[]): string {
  const own = repos.map(({ url, folder }) => {
    const starts = spellingsOf(url).flatMap((start) => [start, `${start}.git`]);
    return section(`${pathToFileURL(folder).href}/`, starts);
  });
  // Git matches the start of a URL, and the longest match wins. So `lib-extra` must be led to itself, and not to `lib`.
  const neighbours = repos
    .flatMap(({ url }) => spellingsOf(url))
    .flatMap((start) => NAME_CHARACTERS.map((next) => section(start + next, [start + next])));
  return ['[protocol "file"]\nallow = always\n', ...own, ...neighbours].join('');
}
