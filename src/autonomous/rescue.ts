import { FinalError } from '../domain/errors.ts';
import type { StepRequest } from '../domain/step.ts';
import { BUNDLE_SOME_SCRIPT, receiveBundle } from '../git/hand-off.ts';
import type { Channel } from '../sandbox/channel.ts';
import { type Progress, progressFileOf } from '../steps/agent-progress.ts';
import { collectWork } from '../steps/collect-work.ts';
import { sandboxOf } from '../steps/slots.ts';
import { readJson } from '../util/json-file.ts';
import type { SessionSite } from './session-site.ts';

export type LostStep = Pick<StepRequest, 'step' | 'role' | 'assignment' | 'commit'>;

export interface Rescued {
  commit: string;
  /** Why it holds the state files, and none of the work. */
  refusal?: string;
}

/** Brings in the workspace of a step that gave no result, through a fresh sandbox on the same volumes. */
export async function rescueWork(
  { site, mark }: SessionSite,
  lost: LostStep,
  fence: number,
): Promise<Rescued> {
  const progress = readJson<Progress>(progressFileOf(site, lost.step));
  if (!progress) return { commit: lost.commit };
  const { mirror, run, context } = site;
  const sandbox = sandboxOf(site, progress.slot, site.host.dependencies.find(site));
  const inSandbox = async (take: (channel: Channel) => Promise<string>): Promise<string> => {
    await sandbox.remove();
    try {
      using channel = await sandbox.start(fence, new Map());
      return await take(channel);
    } finally {
      await sandbox.remove();
    }
  };
  const request = { ...lost, run, steering: [], budgetUsd: 0, dailyBudgetUsd: 0 };
  const everything = async (channel: Channel): Promise<string> =>
    (await collectWork(site, request, sandbox, channel)).commit;
  const stateFiles = async (channel: Channel): Promise<string> => {
    const args = [lost.commit, ...Object.values(mark.paths)];
    const tip = await receiveBundle(mirror, sandbox.script(channel, 'hand-off', BUNDLE_SOME_SCRIPT, args));
    return tip ? mirror.commit(`${run}/${lost.step}-state`, tip, [lost.commit], 'State') : lost.commit;
  };
  // Edits inside a submodule are refused once, when they are set aside as a patch.
  for (let tries = context.submodules.length > 0 ? 2 : 1; ; tries--) {
    try {
      return { commit: await inSandbox(everything) };
    } catch (error) {
      if (!(error instanceof FinalError)) throw error;
      if (tries === 1) return { commit: await inSandbox(stateFiles), refusal: error.message };
    }
  }
}
