import { commitMessage } from '../domain/commit-message.ts';
import { hasChanged, type Upstream, type UpstreamUse } from '../domain/upstream.ts';
import { splitOnNul } from '../git/git.ts';
import type { Edit } from '../git/mirror.ts';
import { Snapshot } from '../git/snapshot.ts';
import { repoFolder, spellingsOf } from '../git/upstream-urls.ts';
import { detectProject } from '../proof/detect.ts';
import type { Site } from './site.ts';
import { checkGitlinks } from './submodule-work.ts';
import { siblingOf } from './upstreams.ts';

const COMMIT_ID = /(?<![\da-f])[\da-f]{40}(?![\da-f])/g;
/** Go names a commit by twelve digits. */
const SHORT = 12;
const NAMES_A_VERSION = /[#@ ]v?\d+\.\d|#semver:|\b(tag|rev)\s*=|[#@][\da-f]{7,40}\b/;
/** Right after the URL, as npm and pip write it, or as a key beside it. */
const REF_AFTER_URL = /^(?:\.git)?\/?[#@](?:head=)?([\w./-]+)(?![\w./=:-])/;
const REF_AS_KEY = /\b(?:branch|tag|ref)\s*[=:]\s*["']?([\w./-]+)/;

/** What can pin an upstream in one commit, by path: the text of each manifest, and the commit of each submodule. */
async function holdersIn(
  site: Site,
  commit: string,
): Promise<{ files: Snapshot; texts: Map<string, string> }> {
  const { input, project } = site.context;
  const files = await Snapshot.of(site.mirror, commit);
  const { manifests } = await detectProject(files, input.settings).catch(() => project);
  const texts = new Map(await site.mirror.gitlinks(commit));
  for (const manifest of manifests) {
    const path = await files.resolve(manifest);
    const text = path && (await files.read(path));
    // Bytes that are not UTF-8 would not survive an edit.
    if (text && !text.includes('\ufffd')) texts.set(path, text);
  }
  return { files, texts };
}

/** Sorts the commits that the texts name into those that the upstream has left behind, and those that have its change. */
async function sortPins(
  site: Site,
  { repo, commit, replaces }: Upstream,
  texts: Map<string, string>,
): Promise<{ old: string[]; current: string[] }> {
  const mirror = site.host.mirrors.of(repo.url);
  const ids = new Set([...texts.values()].flatMap((text) => text.match(COMMIT_ID) ?? []));
  const listing = await mirror.git(['cat-file', '--batch-check'], { input: [...ids, ''].join('\n') });
  const [old, current]: [string[], string[]] = [[], [commit]];
  for (const id of listing.match(/^\w+(?= commit )/gm) ?? []) {
    if (await mirror.isAncestor(commit, id)) current.push(id);
    else if (id === replaces || (await mirror.isAncestor(id, commit))) old.push(id);
  }
  return { old, current };
}

function changedUpstreams({ context }: Site): Upstream[] {
  return context.input.options?.upstreams?.filter(hasChanged) ?? [];
}

/** Moves every pin that is a whole commit id. Any other kind needs a package manager, and so an agent. */
export async function movePins(site: Site, step: string, head: string): Promise<string> {
  const { mirror, run, context } = site;
  const { files, texts } = await holdersIn(site, head);
  const targets = new Map<string, string>();
  const moved: string[] = [];
  for (const upstream of changedUpstreams(site)) {
    const { old } = await sortPins(site, upstream, texts);
    for (const id of old) targets.set(id, upstream.commit);
    if (old.length > 0) moved.push(`${upstream.name} to ${upstream.commit.slice(0, SHORT)}`);
  }
  if (moved.length === 0) return head;
  const links = await mirror.gitlinks(head);
  const edits = [...texts].flatMap(([path, text]): Edit[] => {
    const next = text.replace(COMMIT_ID, (id) => targets.get(id) ?? id);
    return next === text ? [] : [[path, links.has(path) ? { ...files.tree.get(path)!, id: next } : next]];
  });
  const message = commitMessage('implementer', `Pin ${moved.join(', ')}`, context.input.intent.ref);
  const commit = await mirror.commit(`${run}/${step}`, await mirror.editTree(head, edits), [head], message);
  await checkGitlinks(site, commit, [...texts.keys()]);
  return commit;
}

/** Any file of `commit` that still names an unmerged commit whose place another has taken. */
async function leftBehind(
  site: Site,
  commit: string,
  { replaces, commit: now }: Upstream,
): Promise<string[]> {
  if (!replaces || replaces === now) return [];
  const found = await site.mirror.git(['grep', '-IlzF', replaces.slice(0, SHORT), commit], { accept: [1] });
  return splitOnNul(found).map((row) => row.slice(commit.length + 1));
}

/** Each line that names the upstream, with what follows the name. */
function mentionsOf(upstream: Upstream, text: string): { line: string; rest: string }[] {
  const { url } = upstream.repo;
  const names = spellingsOf(url).map((spelling) => spelling.replace(/^\w+:\/\//, ''));
  const short = names.flatMap((name) => /^github\.com\/(.+)/.exec(name)?.[1] ?? []);
  const sibling = siblingOf(upstream) ? [`../${repoFolder(url)}`] : [];
  return text.split('\n').flatMap((line) =>
    [...names, ...short, ...sibling]
      .flatMap((name) => line.split(name).slice(1))
      .filter((rest) => /^(\.git)?(?![\w.-])/.test(rest))
      .map((rest) => ({ line, rest })),
  );
}

/** Only the base branch stands at the upstream's commit. Any other branch or tag is where it was. */
function namesAnother(upstream: Upstream, text: string): boolean {
  const { base } = upstream;
  return mentionsOf(upstream, text).some(({ line, rest }) => {
    const ref = (REF_AFTER_URL.exec(rest) ?? REF_AS_KEY.exec(rest))?.[1];
    const isBase = !ref || [base, `refs/heads/${base}`, 'HEAD'].includes(ref);
    return !isBase || NAMES_A_VERSION.test(line);
  });
}

/** Reads from a commit's own files whether its tests can have used each upstream's change. */
export async function readUses(site: Site, commit: string): Promise<UpstreamUse[] | undefined> {
  const upstreams = changedUpstreams(site);
  if (upstreams.length === 0) return undefined;
  const { texts } = await holdersIn(site, commit);
  const holding = (test: (text: string) => boolean): string[] =>
    [...texts].flatMap(([path, text]) => (test(text) ? [path] : []));
  const uses: UpstreamUse[] = [];
  for (const upstream of upstreams) {
    const { name, unmerged, direct } = upstream;
    const { old, current } = await sortPins(site, upstream, texts);
    const pinned = holding((text) => current.some((id) => text.includes(id.slice(0, SHORT))));
    const behind = holding((text) => old.some((id) => text.includes(id)) || namesAnother(upstream, text));
    // A lockfile may hold a second copy, for a dependency that has not moved on.
    const isBehind = pinned.length === 0 && behind.length > 0;
    uses.push({
      ...{ name, commit: upstream.commit, unmerged, direct, pinned },
      floating: isBehind ? [] : holding((text) => mentionsOf(upstream, text).length > 0),
      stale: [
        ...new Set([...(direct && isBehind ? behind : []), ...(await leftBehind(site, commit, upstream))]),
      ],
    });
  }
  return uses;
}
