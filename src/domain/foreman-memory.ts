import type { ForemanMemory } from './foreman.ts';
import { type Crew, templateFor } from './programme-run.ts';

function placeOf(crew: Crew, project: string): string {
  const { repo, settings } = templateFor(crew, project);
  return JSON.stringify([repo.url, settings.baseBranch]);
}

/** Commits belong to a repo and a branch. What is known of those follows a new name, and goes when they go. */
export function carryOver(memory: ForemanMemory, before: Crew, after: Crew): void {
  const names = new Map(after.programme.projects.map((name) => [placeOf(after, name), name]));
  const renames = new Map(before.programme.projects.map((name) => [name, names.get(placeOf(before, name))]));
  const renamed = <T>(record: Record<string, T>): Record<string, T> =>
    Object.fromEntries(
      Object.entries(record).flatMap(([old, value]) => {
        const name = renames.get(old);
        return name === undefined ? [] : [[name, value]];
      }),
    );
  memory.members = renamed(memory.members);
  memory.sights = renamed(memory.sights);
  memory.problems = renamed(memory.problems);
  for (const { pending, work } of Object.values(memory.members))
    for (const changes of [pending, work]) if (changes) changes.ranges = renamed(changes.ranges);
}
