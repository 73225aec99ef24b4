import { today } from '../fields.ts';
import type { MemoryFiles, Project } from '../project.ts';
import type { Settings } from '../settings.ts';
import type { Workstream } from '../workstreams.ts';

/** Scripts depend on these names. */
export type FindingName =
  | 'gameplan-unreadable'
  | 'gameplan-ignored'
  | 'commits-after-gameplan'
  | 'phase-tasks-all-done'
  | 'stale-task'
  | 'collision-edict'
  | 'collision-claims'
  | 'edict-bad-status'
  | 'edict-duplicate-number'
  | 'edict-not-in-gameplan'
  | 'project-map-missing-packages'
  | 'empty-file-read-by-hook'
  | 'board-ask-rule-missing';

export interface Finding {
  name: FindingName;
  message: string;
  /** What to do about it. */
  fix: string;
  /** Those that it concerns. Empty if it concerns the whole project. */
  workstreams: string[];
}

/** What a check is given. */
export interface Examination {
  project: Project;
  files: MemoryFiles;
  settings: Settings;
  workstreams: Workstream[];
  /** Whether every plan could be read. */
  complete: boolean;
  /** The workstream whose brief this is for. A brief must be quick, and so looks at less. */
  briefFor?: string;
  /** What could not be checked, and why. */
  notes: string[];
}

/** Whole days from a date, or a time, to today. NaN if it is neither. */
export function daysSince(when: string): number {
  const day = /^\s*(\d{4})[-/](\d\d?)[-/](\d\d?)/.exec(when);
  return day
    ? (Date.parse(today()) - Date.UTC(Number(day[1]), Number(day[2]) - 1, Number(day[3]))) / 86_400_000
    : NaN;
}
