import { InputError } from '../domain/errors.ts';
import { PIPELINE_ROLES } from '../domain/roles.ts';
import { DEFAULT_RUNNER, type RunInput } from '../domain/run-input.ts';
import { accessFor, whyNoAccess } from '../domain/model-access.ts';
import { openForge } from '../forges/open-forge.ts';
import { destinationOf } from '../gateway/destinations.ts';
import { Remote } from '../git/remote.ts';
import { Snapshot } from '../git/snapshot.ts';
import { fetchMovedSubmodules, fetchSubmodules, pinsOf, type Submodule } from '../git/submodules.ts';
import { detectProject } from '../proof/detect.ts';
import { instrumentTests } from '../proof/reports.ts';
import { allOrNothing } from '../util/all-or-nothing.ts';
import { digest } from '../util/digest.ts';
import { chooseImage } from './choose-image.ts';
import { ensureCopied } from './copied-files.ts';
import { unattendedMcp } from '../mcp/unattended.ts';
import { AgentFiles } from './definition.ts';
import { setupInputs } from './dependency-cache.ts';
import type { Host } from './host.ts';
import { type RunContext, type Site, workVolume } from './site.ts';
import { submoduleFetcher } from './submodule-work.ts';
import { checkToolchain } from './toolchain-check.ts';
import { ensureUpstreams } from './upstreams.ts';

export type Origin = Pick<RunContext, 'base' | 'start' | 'lease'>;

async function fetchOrigin(
  host: Host,
  { repo, settings, options }: RunInput,
  remote: Remote,
): Promise<Origin> {
  const { baseBranch, agentBranch } = settings;
  const mirror = host.mirrors.of(repo.url);
  const { defaultBranch, tips } = await remote.survey([agentBranch, ...(baseBranch ? [baseBranch] : [])]);
  const branch = baseBranch ?? defaultBranch;
  if (!branch)
    throw new InputError(`${repo.url} has no default branch. Push a first commit, or pass --base-branch.`);
  if (!tips.has(branch))
    throw new InputError(`${repo.url} has no branch ${branch}. Check --base-branch and the repo’s entry.`);
  if (agentBranch === branch || agentBranch === defaultBranch) {
    throw new InputError(
      `Daedalus does not push to ${agentBranch}, which is the base or the default branch. Name another agent branch.`,
    );
  }
  const commit = await host.mirrors.inTurn(repo.url, () => remote.fetch(branch, tips.get(branch)));
  const lease = tips.get(agentBranch) ?? '';
  if (!options?.continues) {
    if (lease && !(await mirror.isAncestor(lease, commit))) {
      throw new InputError(
        `The branch ${agentBranch} exists, with work that ${branch} lacks. Build on it with --continue, or name another agent branch.`,
      );
    }
    return { base: { branch, commit }, start: commit, lease };
  }
  if (!lease) throw new InputError(`${repo.url} has no branch ${agentBranch} to continue.`);
  const start = await host.mirrors.inTurn(repo.url, () => remote.fetch(agentBranch, lease));
  const forkPoint = await mirror.git(['merge-base', commit, start], { accept: [1] });
  if (!forkPoint)
    throw new InputError(`${agentBranch} shares no history with ${branch}. Check --base-branch.`);
  return { base: { branch, commit: forkPoint }, start, lease: start };
}

async function surveySubmodules(
  host: Host,
  input: RunInput,
  { base, start }: Origin,
  signal: AbortSignal,
): Promise<Submodule[]> {
  const mirror = host.mirrors.of(input.repo.url);
  if (!input.settings.submodules)
    return [...(await mirror.gitlinks(base.commit)).keys()].map((path) => ({ path }));
  const fetch = submoduleFetcher(host, input, signal);
  const submodules = await fetchSubmodules(mirror, input.repo.url, base.commit, fetch);
  if (start !== base.commit) await fetchMovedSubmodules(mirror, submodules, start, fetch);
  return submodules;
}

/** Finds out, and fetches, all that depends on the base commit. Safe to repeat, also for another base. */
export async function surveyProject(
  host: Host,
  input: RunInput,
  origin: Origin,
  signal: AbortSignal,
): Promise<RunContext> {
  const { repo, settings, id } = input;
  const mirror = host.mirrors.of(repo.url);
  const report = (text: string): void => host.events.record(id, { type: 'note', text });
  const files = await Snapshot.of(mirror, origin.base.commit);
  const agents = new AgentFiles(host.config.configDir, files);
  const [submodules, copied] = await allOrNothing([
    surveySubmodules(host, input, origin, signal),
    settings.copy && ensureCopied(settings.copy, host.volumes.path(workVolume(id)), files.tree),
  ]);
  const [project, backend] = await Promise.all([
    detectProject(files, settings),
    host.backends.choose(settings.image ? 'docker' : settings.sandbox, report),
    // A broken agent file should stop the run now, and not when its role's turn comes.
    ...PIPELINE_ROLES.map(async (role) =>
      unattendedMcp(host.config, repo.name, await agents.definition(role, settings)),
    ),
  ]);
  const [environment, { urls, env }, instrumented] = await Promise.all([
    backend.ensureEnvironment(
      await chooseImage(settings.image, project, mirror, origin.base.commit, files),
      report,
    ),
    host.registries.of(project.toolchains),
    project.test ? instrumentTests(project, files) : undefined,
  ]);
  await ensureUpstreams(host, input, backend, signal);
  const cacheKey = digest(
    repo.url,
    environment.id,
    backend.user,
    project.setup,
    project.env,
    env,
    setupInputs(project, files),
    await pinsOf(mirror, submodules, origin.base.commit),
    copied?.digest,
    ...(input.options?.upstreams ?? []).map(({ repo: { url }, before }) => [url, before]),
  );
  const registries = { env, destinations: urls.map((url) => destinationOf(new URL(url))) };
  return {
    input,
    ...origin,
    submodules,
    project,
    instrumented,
    environment,
    cacheKey,
    hostRegistries: registries,
  };
}

/** Checks all that can be checked for free, before the first model call: keys, push rights, sandbox and toolchain. */
export async function prepareSite(host: Host, input: RunInput, signal: AbortSignal): Promise<Site> {
  if (host.sites.contextOf(input.id)) return host.sites.open(input.id);
  const { repo, settings, id } = input;
  const secrets = host.secrets(id);
  for (const { runner = settings.runner ?? DEFAULT_RUNNER } of [settings, ...Object.values(settings.agents)])
    if (!accessFor(secrets.model, runner)) throw new InputError(whyNoAccess(secrets.model, runner));
  const mirror = host.mirrors.of(repo.url);
  const [forge] = await Promise.all([
    openForge(repo, secrets),
    host.mirrors.inTurn(repo.url, () => mirror.ensureCreated()),
  ]);
  const remote = new Remote(mirror, repo.url, forge.gitCredential, host.config.variables, signal);
  // The forge's own word on a token is clearer than git's, so it is heard first.
  const access = forge.checkAccess();
  const [, origin] = await allOrNothing([access, fetchOrigin(host, input, remote)]);

  const survey = async (): Promise<Site> => {
    const site = await host.sites.build(await surveyProject(host, input, origin, signal));
    await checkToolchain(site, signal);
    return site;
  };
  const [, site] = await allOrNothing([
    remote.push(origin.start, settings.agentBranch, origin.lease, { dryRun: true }),
    survey(),
  ]);
  await host.sites.save(site.context);
  return site;
}
