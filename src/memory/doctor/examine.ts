import { InputError } from '../../domain/errors.ts';
import { filesOf, type Project } from '../project.ts';
import type { Settings } from '../settings.ts';
import { readWorkstreams } from '../workstreams.ts';
import { commitsAfterPlans, ignoredPlans } from './drift.ts';
import { edictBookkeeping } from './edicts.ts';
import type { Examination, Finding } from './finding.ts';
import { collisions, finishedPhases, staleTasks } from './plans.ts';
import { unmappedPackages } from './project-map.ts';
import { emptyFiles, missingAskRule } from './set-up.ts';

export interface DoctorReport {
  findings: Finding[];
  /** What could not be checked, and why. */
  notes: string[];
}

/** Those that start git come first, so that it works while the others run. */
const CHECKS: ((examination: Examination) => Finding[] | Promise<Finding[]>)[] = [
  commitsAfterPlans,
  ignoredPlans,
  unmappedPackages,
  finishedPhases,
  staleTasks,
  collisions,
  edictBookkeeping,
  emptyFiles,
  missingAskRule,
];

export async function examine(
  project: Project,
  settings: Settings,
  briefFor?: string,
): Promise<DoctorReport> {
  const files = filesOf(project);
  const { workstreams, unreadable } = readWorkstreams(files);
  const notes: string[] = [];
  const examination = {
    project,
    files,
    settings,
    workstreams,
    complete: unreadable.length === 0,
    briefFor,
    notes,
  };
  const found = await Promise.all(
    CHECKS.map(async (check) => {
      try {
        return await check(examination);
      } catch (error) {
        // A broken file of notes must not hide what the other checks find.
        if (!(error instanceof InputError)) throw error;
        notes.push(error.message);
        return [];
      }
    }),
  );
  const broken = unreadable.map(({ id, path, problem }): Finding => ({
    name: 'gameplan-unreadable',
    message: problem,
    fix: `\`git diff ${path}\` shows what has changed in it.`,
    workstreams: [id],
  }));
  return { findings: [...broken, ...found.flat()], notes: [...new Set(notes)] };
}
