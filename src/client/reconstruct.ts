import { resolve } from 'node:path';
import type { Variables } from '../config/config.ts';
import { findProject } from '../memory/project.ts';
import { type Checked, checkProposal, readProposal } from '../memory/reconstruct/check.ts';
import { type Gathered, gatherEvidence, type GatherRequest } from '../memory/reconstruct/gather.ts';
import { type Imported, importProposal } from '../memory/reconstruct/import.ts';

export type { Checked, Gathered, GatherRequest, Imported };

interface Place {
  cwd: string;
  /** Left out: this process's environment. */
  env?: Variables;
}

/** Saves the evidence for a window of the history of the checkout at `cwd`. */
export function gatherReconstruction(request: GatherRequest & Place): Promise<Gathered> {
  return gatherEvidence(findProject(request.cwd, request.env), request);
}

export function checkReconstruction(
  file: string,
  { cwd, env, workstream }: Place & { workstream?: string },
): Promise<Checked> {
  return checkProposal(findProject(cwd, env), readProposal(resolve(cwd, file)), workstream);
}

/** Adds the entries of a proposal that passes its check to those that are pending. */
export function importReconstruction(
  file: string,
  { cwd, env, workstream }: Place & { workstream?: string },
): Promise<Imported> {
  return importProposal(findProject(cwd, env), resolve(cwd, file), workstream);
}
