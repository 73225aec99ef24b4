import type { RepoRef, RunInput } from './run-input.ts';

/** Work that was pushed, and waits to be merged. */
export interface Offer {
  branch: string;
  /** Null where there is no forge. */
  pull: string | null;
}

export type Landing = 'open' | 'merged' | 'closed';

/** Another repo of a programme, as a run's sandboxes see it. */
export interface Upstream {
  name: string;
  repo: RepoRef;
  /** Its base branch, which stands at `commit` for agents and the gate. */
  base: string;
  /** Where that branch stands for `setup` and the baseline. It is always a merged commit. */
  before: string;
  commit: string;
  /** False for one that the run's repo depends on only through another. */
  direct: boolean;
  /** Set while `commit` is not merged. */
  unmerged?: Offer;
  /** The unmerged commit whose place `commit` has taken. */
  replaces?: string;
}

/** How a tested commit gets an upstream's change. */
export interface UpstreamUse extends Pick<Upstream, 'name' | 'commit' | 'unmerged' | 'direct'> {
  /** Files and submodules that name the commit. */
  pinned: string[];
  /** Manifests that name its repo or its folder, and no commit or version. */
  floating: string[];
  /** Those that hold it at another commit or version. */
  stale: string[];
}

export function hasChanged({ before, commit }: Upstream): boolean {
  return before !== commit;
}

/** Whether the run is built against other code than its cached dependencies hold. */
export function buildsOnChange({ options }: RunInput): boolean {
  return options?.upstreams?.some(hasChanged) ?? false;
}

export function stalePins(uses: UpstreamUse[] = []): string[] {
  return uses
    .filter(({ stale }) => stale.length > 0)
    .map(({ name, commit, stale }) => `${name} is not at ${commit} in ${stale.join(', ')}`);
}
