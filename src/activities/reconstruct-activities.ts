import type { RunInput } from '../domain/run-input.ts';
import { type Luggage, unpack } from '../steps/arrive.ts';
import type { Host } from '../steps/host.ts';
import {
  checkDraft,
  EVIDENCE,
  importDraft,
  openReconstruction,
  type Verdict,
  weighCritique,
} from '../steps/reconstruction.ts';
import type { Site } from '../steps/site.ts';
import { attempting } from './attempt.ts';

/** A reconstruction's work on its host, besides the agent steps. `draft` and `critique` name those. */
export interface ReconstructActivities {
  prepareReconstruction(input: RunInput, luggage?: Luggage): Promise<{ commit: string; material: string }>;
  ensureDraftChecked(run: string, draft: string): Promise<Verdict>;
  ensureCritiqueWeighed(run: string, draft: string, critique: string): Promise<Verdict>;
  /** Returns its result in a line. */
  ensureDraftImported(run: string, draft: string, critique: string): Promise<string>;
}

export function reconstructActivities(host: Host): ReconstructActivities {
  const onSite = <T>(run: string, work: (site: Site) => Promise<T>): Promise<T> =>
    attempting(host, run, async () => work(await host.sites.open(run)));

  return {
    prepareReconstruction: (input, luggage) =>
      attempting(host, input.id, async ({ signal }) => {
        if (luggage) await unpack(host, input.id, luggage);
        const { context } = await openReconstruction(host, input, signal);
        return { commit: context.start, material: EVIDENCE };
      }),
    ensureDraftChecked: (run, draft) => onSite(run, (site) => checkDraft(site, draft)),
    ensureCritiqueWeighed: (run, draft, critique) =>
      onSite(run, (site) => weighCritique(site, draft, critique)),
    ensureDraftImported: (run, draft, critique) => onSite(run, (site) => importDraft(site, draft, critique)),
  };
}
