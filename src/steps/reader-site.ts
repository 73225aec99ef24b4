import type { RunInput } from '../domain/run-input.ts';
import type { Project } from '../proof/toolchain.ts';
import type { Environment } from '../sandbox/backend.ts';
import type { Host } from './host.ts';
import type { RunContext, Site } from './site.ts';
import { checkToolchain } from './toolchain-check.ts';

/** Agents that only read need no toolchain, so the plain agent image serves a repo of any language. */
const NO_PROJECT: Project = {
  ...{ toolchains: [], programs: [], manifests: [], artefacts: [], env: {} },
  image: { kind: 'agent' },
  setupOnlyFetches: true,
};

export async function readerEnvironment(host: Host, { id, settings }: RunInput): Promise<Environment> {
  const report = (text: string): void => host.events.record(id, { type: 'note', text });
  return (await host.backends.choose(settings.sandbox, report)).ensureEnvironment({ kind: 'agent' }, report);
}

/** A site for a run that changes nothing, and whose sandboxes reach nothing but the model. */
export async function readerSite(
  host: Host,
  context: Pick<RunContext, 'input' | 'environment' | 'base' | 'start'>,
  signal: AbortSignal,
): Promise<Site> {
  const site = await host.sites.build({
    ...context,
    ...{ project: NO_PROJECT, submodules: [], lease: '', cacheKey: 'none' },
    hostRegistries: { destinations: [], env: {} },
  });
  await checkToolchain(site, signal);
  return site;
}
