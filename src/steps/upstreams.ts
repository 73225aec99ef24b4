import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { RunInput } from '../domain/run-input.ts';
import { hasChanged, type Upstream } from '../domain/upstream.ts';
import { parseRemote, remoteKey } from '../forges/remote-url.ts';
import { PUBLISHED } from '../git/remote.ts';
import { redirects, repoFolder } from '../git/upstream-urls.ts';
import { checkOut } from '../git/workspace.ts';
import type { Mount, SandboxBackend } from '../sandbox/backend.ts';
import { INSIDE } from '../sandbox/layout.ts';
import { allOrNothing } from '../util/all-or-nothing.ts';
import type { Host } from './host.ts';
import { openRemote } from './open-remote.ts';

/** `before` is for the sandboxes whose results are cached, so nothing unmerged gets into a cache. */
export type View = 'before' | 'after';

export const REPOS_AT_ONCE = 6;
const GIT_SETTINGS = '.gitconfig';
const OBJECTS = `${INSIDE.upstream}-objects`;
/** A mount there would hide a part of the system. */
const TAKEN =
  /^(\.*|s?bin|boot|daedalus|dev|etc|go|home|lib(32|64|x32)?|media|mnt|nix|opt|proc|root|run|snap|srv|sys|tmp|usr|var|workspace)$/;

export function upstreamPath(name: string): string {
  return `${INSIDE.upstream}/${name}`;
}

function viewVolume(run: string, view: View): string {
  return `work/${run}/upstreams/${view}`;
}

/** Where `../<folder>` leads from the workspace, if the upstream can be put there. */
export function siblingOf({ repo }: Upstream): string | undefined {
  const folder = repoFolder(repo.url);
  return /^[\w.-]+$/.test(folder) && !TAKEN.test(folder) ? `/${folder}` : undefined;
}

/** Brings an upstream's branches, its tags and the commits that the run names into its mirror. */
async function fetchUpstream(host: Host, id: string, upstream: Upstream, signal: AbortSignal): Promise<void> {
  const { repo, before, commit, replaces } = upstream;
  const mirror = host.mirrors.of(repo.url);
  const { remote } = await openRemote(host, { id, repo }, signal);
  await host.mirrors.inTurn(repo.url, async () => {
    await mirror.ensureCreated();
    await remote.fetchPublished();
    // A branch may have been rewritten, or deleted after its merge.
    for (const each of new Set([before, commit, replaces ?? commit]))
      if (!(await mirror.isAncestor(each, each))) await remote.fetchCommit(each, `refs/upstream/${each}`);
  });
}

/** A checkout, and a repository to clone from, whose base branch stands at the view's commit. */
async function layOut(
  host: Host,
  folder: string,
  upstream: Upstream,
  view: View,
  index: number,
): Promise<void> {
  const { repo, base, before, commit, replaces } = upstream;
  const mirror = host.mirrors.of(repo.url);
  const tip = view === 'before' ? before : commit;
  const [listed] = await allOrNothing([
    mirror.git(['for-each-ref', '--format=%(objectname) refs/%(refname:lstrip=2)', PUBLISHED]),
    checkOut(mirror, folder, tip, []),
  ]);
  const refs = [
    ...listed.split('\n').filter((row) => row && !row.endsWith(` refs/heads/${base}`)),
    `${tip} refs/heads/${base}`,
    `${view === 'before' ? before : (replaces ?? before)} refs/heads/daedalus-earlier`,
  ];
  const files = {
    HEAD: `ref: refs/heads/${base}`,
    'packed-refs': refs.join('\n'),
    'objects/info/alternates': `${OBJECTS}/${index}`,
  };
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, '.git', name), `${text}\n`);
}

/** Fetches and lays out a run's upstreams. Sandboxes only ever read them. Safe to repeat. */
export async function ensureUpstreams(
  host: Host,
  { id, options }: RunInput,
  backend: SandboxBackend,
  signal: AbortSignal,
): Promise<void> {
  const { upstreams = [], survey } = options ?? {};
  const done = host.volumes.path(`work/${id}/upstreams/done`);
  if (upstreams.length === 0 || existsSync(done)) return;
  const views: View[] = survey ? ['after'] : ['before', 'after'];
  const folderOf = (view: View, name: string): string => join(host.volumes.path(viewVolume(id, view)), name);
  const inTurn = pLimit(REPOS_AT_ONCE);
  await allOrNothing(
    upstreams.map((upstream, index) =>
      inTurn(async () => {
        const mirror = host.mirrors.of(upstream.repo.url);
        // The Foreman's agent installs nothing, so it needs no branch or tag.
        const isThere =
          survey && !hasChanged(upstream) && (await mirror.isAncestor(upstream.commit, upstream.commit));
        if (!isThere) await fetchUpstream(host, id, upstream, signal);
        for (const view of views) {
          await mkdir(folderOf(view, upstream.name), { recursive: true });
          await layOut(host, folderOf(view, upstream.name), upstream, view, index);
        }
      }),
    ),
  );
  const settings = redirects(
    upstreams.map(({ name, repo }) => ({ url: repo.url, folder: upstreamPath(name) })),
  );
  for (const view of views) await writeFile(folderOf(view, GIT_SETTINGS), settings, { mode: 0o644 });
  await backend.handOver(`work/${id}/upstreams`);
  await writeFile(done, '');
}

/** What a sandbox needs, so that git and the package managers find the upstreams with no network and no key. */
export function upstreamAccess(
  host: Host,
  { id, options }: RunInput,
  view: View,
): { mounts: Mount[]; env: Record<string, string> } {
  const { upstreams = [], survey } = options ?? {};
  if (upstreams.length === 0) return { mounts: [], env: {} };
  const volume = viewVolume(id, view);
  const siblings = new Map(survey ? [] : upstreams.map((upstream) => [siblingOf(upstream), upstream.name]));
  const modules = upstreams
    .filter(({ repo }) => parseRemote(repo.url))
    .map(({ repo }) => remoteKey(repo.url));
  return {
    mounts: [
      { volume, target: INSIDE.upstream },
      ...upstreams.map(({ repo }, index) => ({
        volume: `${host.mirrors.volumeOf(repo.url)}/objects`,
        target: `${OBJECTS}/${index}`,
      })),
      ...[...siblings].flatMap(([target, name]) => (target ? [{ volume: `${volume}/${name}`, target }] : [])),
    ],
    env: {
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: 'include.path',
      GIT_CONFIG_VALUE_0: `${INSIDE.upstream}/${GIT_SETTINGS}`,
      // Both would otherwise go round git.
      CARGO_NET_GIT_FETCH_WITH_CLI: 'true',
      GOPRIVATE: modules.join(','),
    },
  };
}
