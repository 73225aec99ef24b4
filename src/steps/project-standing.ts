import { InputError } from '../domain/errors.ts';
import type { Standing } from '../domain/foreman.ts';
import { parseProgress, PROGRESS_FILE, type ProjectProgress } from '../domain/project-progress.ts';
import { parseSprints, type Sprint } from '../domain/sprints.ts';
import { oneLine } from '../domain/text.ts';
import { nextTask } from '../memory/gameplan.ts';
import { filesFrom, type MemoryFiles, PATHS } from '../memory/project.ts';
import { readWorkstreams } from '../memory/workstreams.ts';
import type { RepoFiles } from '../proof/toolchain.ts';

const SPRINT_FILES = ['SPRINTS.md', 'ROADMAP.md'];

/** Where no progress is reported, it is that of the sprint, or else of the plan's active phase. */
export function standingOf(progress: ProjectProgress, sprint: Sprint | null, memory: MemoryFiles): Standing {
  const plan = readWorkstreams(memory).workstreams.find((each) => each.plan.activePhase)?.plan;
  const doneAmong = (items: { status: string }[]): number =>
    items.filter(({ status }) => status.toLowerCase() === 'done').length;
  const [items, tasks] = [sprint?.items ?? [], plan?.activePhase?.tasks ?? []];
  const counted = items.length > 0 ? items : tasks;
  const next = plan && nextTask(plan);
  return {
    progressPct: progress.progressPct ?? Math.round((100 * doneAmong(counted)) / (counted.length || 1)),
    currentSprint: sprint && {
      ...{ number: sprint.number, title: oneLine(sprint.title, 80) },
      ...{ done: doneAmong(items), items: items.length },
    },
    gameplan: plan
      ? {
          ...{ phase: oneLine(plan.activePhase!.title, 80), next: next ? oneLine(next.title, 80) : null },
          ...{ done: doneAmong(tasks), tasks: tasks.length },
        }
      : null,
  };
}

/** A broken file only leaves its part empty. */
export async function standingAt(commit: RepoFiles): Promise<Standing> {
  const wanted = [PROGRESS_FILE, ...SPRINT_FILES, PATHS.gameplan];
  const paths = commit.paths.filter(
    (path) => wanted.includes(path) || path.startsWith(`${PATHS.gameplans}/`),
  );
  const texts = await Promise.all(
    paths.map(async (path) => [path, (await commit.read(path)) ?? ''] as const),
  );
  const files = filesFrom(new Map(texts));
  let progress: ProjectProgress = {};
  try {
    progress = parseProgress(files.read(PROGRESS_FILE) ?? '');
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  const sprints = parseSprints(files.read(SPRINT_FILES[0]!) ?? files.read(SPRINT_FILES[1]!) ?? '');
  return standingOf(progress, sprints.find(({ isCurrent }) => isCurrent) ?? null, files);
}
