import type { StepRequest } from '../domain/step.ts';
import { type Progress, progressFileOf } from '../steps/agent-step.ts';
import { collectWork } from '../steps/collect-work.ts';
import type { Site } from '../steps/site.ts';
import { sandboxOf } from '../steps/slots.ts';
import { readJson } from '../util/json-file.ts';

export type LostStep = Pick<StepRequest, 'step' | 'role' | 'assignment' | 'commit'>;

/** Brings in the workspace of a step that gave no result, through a fresh sandbox on the same volumes. */
export async function rescueWork(site: Site, lost: LostStep, fence: number): Promise<string> {
  const progress = readJson<Progress>(progressFileOf(site, lost.step));
  if (!progress) return lost.commit;
  const sandbox = sandboxOf(site, progress.slot, site.host.dependencies.find(site));
  await sandbox.remove();
  try {
    using channel = await sandbox.start(fence, new Map());
    const request = { ...lost, run: site.run, steering: [], budgetUsd: 0, dailyBudgetUsd: 0 };
    return (await collectWork(site, request, sandbox, channel)).commit;
  } finally {
    await sandbox.remove();
  }
}
