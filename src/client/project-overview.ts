import { isFolder } from '../config/paths.ts';
import { InputError, messageOf } from '../domain/errors.ts';
import type { ProjectProgress } from '../domain/project-progress.ts';
import type { BacklogItem, Sprint } from '../domain/sprints.ts';
import { ProjectFiles } from '../mcp/project-files.ts';

/** An agent may have written any of it. */
export interface ProjectOverview {
  progress: ProjectProgress;
  sprints: Sprint[];
  currentSprint: Sprint | null;
  backlog: BacklogItem[];
  /** The text of `ROADMAP.md`. */
  roadmap: string;
  /** Files that could not be read. Their parts are empty. */
  problems: string[];
}

/** One broken file does not hide the others. */
export function readProjectOverview(folder: string): ProjectOverview {
  if (!isFolder(folder)) throw new InputError(`${folder} is not a folder. Check the project’s path.`);
  const files = new ProjectFiles(folder);
  const problems = new Set<string>();
  function attempt<T>(read: () => T, empty: T): T {
    try {
      return read();
    } catch (error) {
      problems.add(messageOf(error));
      return empty;
    }
  }
  const sprints = attempt(() => files.sprints(), []);
  return {
    progress: attempt(() => files.progress(), {}),
    sprints,
    currentSprint: sprints.find(({ isCurrent }) => isCurrent) ?? null,
    backlog: attempt(() => files.backlog(), []),
    roadmap: attempt(() => files.roadmap(), ''),
    problems: [...problems],
  };
}
