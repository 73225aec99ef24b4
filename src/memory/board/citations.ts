import { commitsNamed, HASH, hashesIn } from '../commit-names.ts';
import { sameId } from '../fields.ts';
import { type Gameplan, tasksOf } from '../gameplan.ts';
import { type Project, projectGit } from '../project.ts';
import type { Workstreams } from '../workstreams.ts';

export interface Remarks {
  /** These stop the post. */
  problems: string[];
  warnings: string[];
}

const ENTRY = /^ws:([^/]+)\/(.+)$/i;
const ENTRY_IN_TEXT = /\bws:[\p{L}\p{N}._-]+\/[\p{L}\p{N}._-]*[\p{L}\p{N}]/giu;

export function citationsIn(text: string): string[] {
  return [...hashesIn(text), ...(text.match(ENTRY_IN_TEXT) ?? [])];
}

function hasEntry(plan: Gameplan, entry: string): boolean {
  const { phases, activePhase } = plan;
  const entries = [
    ...phases,
    activePhase,
    ...(activePhase?.deferred ?? []),
    ...tasksOf(plan).map(({ task }) => task),
  ];
  return entries.some((known) => known && sameId(known.id, entry));
}

function entryProblem(citation: string, { workstreams, unreadable }: Workstreams): string | undefined {
  const [, id, entry = ''] = ENTRY.exec(citation) ?? [];
  if (!id) return `"${citation}" is no citation. Give a commit's hash, or ws:<workstream>/<task or phase>.`;
  const plan = workstreams.find((known) => sameId(known.id, id))?.plan;
  if (plan)
    return hasEntry(plan, entry)
      ? undefined
      : `${citation}: the plan of ${id} has no task or phase ${entry}.`;
  return `${citation}: ${unreadable.find((known) => sameId(known.id, id))?.problem ?? `there is no workstream ${id} in this checkout.`}`;
}

async function checkCommits(project: Project, hashes: string[], shared: boolean): Promise<Remarks> {
  const commits = await commitsNamed(project, hashes);
  const unpushed =
    shared && commits.size > 0
      ? await projectGit(project, ['rev-list', '--stdin', '--not', '--remotes'], {
          input: `${[...commits.values()].join('\n')}\n`,
        })
      : '';
  return {
    problems: hashes
      .filter((hash) => !commits.has(hash))
      .map(
        (hash) =>
          `${hash} names no single commit in this clone. Correct it, or fetch it. If it is not meant as a commit, write it as id:${hash}.`,
      ),
    warnings: [...commits]
      .filter(([, commit]) => unpushed.includes(commit))
      .map(([hash]) => `${hash} is not pushed, so readers cannot look at it yet.`),
  };
}

/** With at most two git processes, however many there are. */
export async function checkCitations(
  project: Project,
  citations: string[],
  plans: Workstreams,
  shared: boolean,
): Promise<Remarks> {
  const distinct = [...new Set(citations)];
  const { problems, warnings } = await checkCommits(
    project,
    distinct.filter((citation) => HASH.test(citation)),
    shared,
  );
  const entries = distinct.filter((citation) => !HASH.test(citation));
  return {
    problems: [...problems, ...entries.flatMap((entry) => entryProblem(entry, plans) ?? [])],
    warnings,
  };
}
