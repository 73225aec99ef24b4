import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Proof, TestRun } from '../domain/proof.ts';
import type { Role } from '../domain/roles.ts';
import type { Assignment } from '../domain/step.ts';
import { readJson } from '../util/json-file.ts';

interface Timed {
  step: string;
  startedAt: string;
  endedAt: string;
  /** The steps whose results it used. */
  after: string[];
}

export interface AgentRecord extends Timed {
  kind: 'agent';
  role: Role;
  assignment: Assignment;
  taskId?: string;
  /** Undefined for a plan that a person wrote. */
  model?: string;
  commit: string;
  filesChanged: string[];
  /** Checked by the assignment's rule. */
  result: unknown;
  steeringSeen: number;
}

export interface BaselineRecord extends Timed {
  kind: 'baseline';
  run: TestRun;
  logFile: string;
}

export interface GateRecord extends Timed {
  kind: 'gate';
  proof: Proof;
  logFile?: string;
}

export interface CandidateRecord extends Timed {
  kind: 'candidate';
  commit: string;
  /** The work that it was made from, before the changelog. Later fixes build on this. */
  work: string;
  /** Where each stands, and never the secret itself. */
  secrets: string[];
  protectedFiles: string[];
}

/** What each finished step leaves on the run's host. Temporal's history holds only its id. */
export type StepRecord = AgentRecord | BaselineRecord | GateRecord | CandidateRecord;

/** Oldest first. */
export function readRecords(folder: string): StepRecord[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => readJson<StepRecord>(join(folder, name))!)
    .sort((one, other) => one.startedAt.localeCompare(other.startedAt));
}
