import { clipMiddle } from '../domain/text.ts';
import { hasChanged } from '../domain/upstream.ts';
import type { Site } from './site.ts';
import { fenced } from './templates.ts';
import { upstreamPath } from './upstreams.ts';

const STAT_CHARACTERS = 12_000;
const DIFF_CHARACTERS = 60_000;

/** What agents are told of the run's upstreams. The Foreman gets their changes in full, as far as they fit. */
export async function upstreamsFor({ host, context }: Site): Promise<object> {
  const { upstreams = [], survey } = context.input.options ?? {};
  const changed = upstreams.filter(hasChanged);
  const changes = changed.map(async ({ name, repo, base, before, commit, unmerged, direct }) => {
    const mirror = host.mirrors.of(repo.url);
    const quoted = async (text: Promise<string>, room: number, language?: string): Promise<string> =>
      fenced(clipMiddle(await text, Math.floor(room / changed.length)), language);
    const log = ['log', '-30', '--format=%h %s%n%w(0,4,4)%b', `${before}..${commit}`];
    return {
      ...{ name, url: repo.url, branch: base, before, commit, direct, path: upstreamPath(name) },
      unmerged: Boolean(unmerged),
      stat: await quoted(mirror.diff(before, commit, ['--stat=100', '--stat-count=30']), STAT_CHARACTERS),
      log: survey && (await quoted(mirror.git(log), STAT_CHARACTERS)),
      diff: survey && (await quoted(mirror.diff(before, commit), DIFF_CHARACTERS, 'diff')),
    };
  });
  const upstreamsOf = (name: string): string[] =>
    survey!.deps.filter(({ downstream }) => downstream === name).map(({ upstream }) => upstream);
  return {
    upstreams: await Promise.all(changes),
    hasUpstreams: changed.length > 0,
    programme: survey?.programme,
    projects: survey?.projects.map(({ name, causes }) => ({
      ...{ name, path: upstreamPath(name) },
      causes: causes.join(', '),
      dependsOn: upstreamsOf(name).join(', '),
    })),
  };
}
