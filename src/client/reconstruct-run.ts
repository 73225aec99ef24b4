import { basename } from 'node:path';
import { RECONSTRUCT_WORKFLOW } from '../domain/protocol.ts';
import { RECONSTRUCTION_FILE } from '../domain/reconstruction.ts';
import { newRunId } from '../domain/start-options.ts';
import type { RunStatus } from '../domain/status.ts';
import { plural } from '../domain/text.ts';
import { findProject } from '../memory/project.ts';
import { type GatherRequest, gatherEvidence } from '../memory/reconstruct/gather.ts';
import type { ReconstructionResult } from '../steps/reconstruction.ts';
import { digest } from '../util/digest.ts';
import { listRunFiles, readRunFile } from './follow.ts';
import { findRepo } from './resolve-repo.ts';
import { readerSettings } from './review.ts';
import type { Session } from './session.ts';
import { launch, type StartedRun } from './start-run.ts';

export type { ReconstructionResult };

export interface ReconstructRequest extends GatherRequest {
  budgetUsd?: number;
  cwd: string;
}

/** Gathers from the checkout at `cwd`, and starts a run on that. Undefined if the window is empty. */
export async function startReconstruction(
  session: Session,
  request: ReconstructRequest,
): Promise<StartedRun | undefined> {
  const { config } = session;
  const project = findProject(request.cwd, config.variables);
  const { bundle, file } = await gatherEvidence(project, request);
  if (!file) return undefined;
  const { root } = project;
  const found = await findRepo(config, { text: root, source: 'The project', from: root }, root);
  const [id, title] = [newRunId(), `Reconstruct ${plural(bundle.commits.length, 'commit')}`];
  const input = {
    id,
    // The window may hold commits that were never pushed.
    repo: { name: found?.entry?.alias ?? basename(root), url: root, forge: 'none' as const },
    settings: readerSettings(config, found, request.budgetUsd, '').settings,
    intent: { title, goal: title, criteria: [], ref: `reconstruct-${id}` },
    options: { bundle: file },
  };
  const workflowId = `reconstruct-${digest(root, file)}`;
  return launch(
    session,
    { input, workflowId, secrets: config.secrets, notes: bundle.notes },
    RECONSTRUCT_WORKFLOW,
  );
}

/** Undefined until the run has imported its proposal. */
export async function getReconstruction(
  session: Session,
  status: RunStatus,
): Promise<ReconstructionResult | undefined> {
  if (!(await listRunFiles(session, status)).includes(RECONSTRUCTION_FILE)) return undefined;
  return JSON.parse(await readRunFile(session, status, RECONSTRUCTION_FILE)) as ReconstructionResult;
}
