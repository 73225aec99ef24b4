import { resolve } from 'node:path';
import type { Variables } from '../config/config.ts';
import { findProject } from '../memory/project.ts';
import { type Checked, checkProposal, readProposal } from '../memory/reconstruct/check.ts';
import { type Gathered, gatherEvidence, type GatherRequest } from '../memory/reconstruct/gather.ts';

export type { Checked, Gathered, GatherRequest };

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
