import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import { loadDefaults, remoteCredentials } from '../config/repos.ts';
import {
  mergeSettings,
  overrideNotes,
  settingsFromFlags,
  settingsFromVariables,
  toRunSettings,
} from '../config/run-settings.ts';
import { InputError } from '../domain/errors.ts';
import type { RepoRef, RunSettings } from '../domain/run-input.ts';
import type { RunTemplate } from '../domain/run-template.ts';
import type { Secrets } from '../domain/secrets.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { refuseCredentials } from './refuse-credentials.ts';
import { type Destination, destinationOf, findRepo, type FoundRepo, type RepoName } from './resolve-repo.ts';
import { SEED_BRANCH } from './seed-repo.ts';

export interface TargetRequest {
  repo?: string;
  baseBranch?: string;
  agentBranch?: string;
  budgetUsd?: number;
  /** Workers and judges get the models that the `ariadne` settings name. */
  casts?: boolean;
  cwd: string;
}

/** Where runs go, and with which settings. */
export interface Target {
  /** Undefined for the sandbox repo. */
  found?: FoundRepo;
  clones: string[];
  repo: RepoRef;
  settings: (defaultAgentBranch: string) => RunSettings;
  /** The configured secrets, and the credentials of this repo's URL. */
  secrets: Secrets;
  /** With the credentials of every repo, none of which a run's input may hold. */
  allSecrets: Secrets;
  notes: string[];
}

/** `own` is the repo that a ticket names, and `id` names the sandbox repo if there is no other. */
export async function resolveTarget(
  config: Config,
  request: TargetRequest,
  id: string,
  own?: RepoName,
): Promise<Target> {
  const flags = settingsFromFlags(request);
  const variables = settingsFromVariables(config);
  const found = await findRepo(config, repoName(config, request, own), request.cwd);
  const entry = found?.entry?.settings ?? {};
  // Branch settings that were meant for the user's repos do not fit a fresh one.
  const seeded = found ? {} : { base_branch: SEED_BRANCH };
  const { path: clone, copy: paths = [] } = found?.entry ?? {};
  const clones = [...new Set([clone, found?.local?.root].filter((path) => path !== undefined))];
  const casting = request.casts ? (await import('./run-request-memory.ts')).castingOf(config, clones) : {};
  const merged = mergeSettings([flags, seeded, variables, entry, casting, loadDefaults(config)]);
  const { repo, credential }: Destination = found
    ? destinationOf(config, found, merged.forge)
    : { repo: { name: 'sandbox', url: join(config.dataDir, 'sandbox-repos', id), forge: 'none' } };
  const remotes = { ...remoteCredentials(config), ...(credential && { [repo.url]: credential }) };
  const inUrl = remotes[repo.url];
  return {
    found,
    clones,
    repo,
    settings: (defaultAgentBranch) => ({
      ...toRunSettings(merged, config, defaultAgentBranch),
      ...(clones.length > 0 && { clones }),
      workstream: config.variables.DAEDALUS_WORKSTREAM,
      ...(clone && paths.length > 0 && { copy: { clone, paths } }),
    }),
    secrets: inUrl ? { ...config.secrets, remotes: { [repo.url]: inUrl } } : config.secrets,
    allSecrets: { ...config.secrets, remotes },
    notes: overrideNotes(flags, variables, entry),
  };
}

function repoName({ variables }: Config, { repo, cwd }: TargetRequest, own?: RepoName): RepoName | undefined {
  if (repo?.trim()) return { text: repo.trim(), source: '--repo', from: cwd };
  const target = variables.TARGET_REPO_URL;
  return own ?? (target ? { text: target, source: 'TARGET_REPO_URL', from: cwd } : undefined);
}

/** Returns notes on the work in a local clone that a run will not see. */
export async function checkLocalRepo(
  { local, remotes }: FoundRepo,
  { repo, settings }: RunTemplate,
): Promise<string[]> {
  if (!local) return [];
  if (repo.url === local.root) return local.checkAsTarget(settings.baseBranch, settings.agentBranch);
  const remote = remotes.find(({ url }) => remoteKey(url) === remoteKey(repo.url));
  return local.checkAsClone(settings.baseBranch, remote?.name);
}

/** For a watch or a batch, whose runs cannot share an agent branch or the sandbox repo. */
export async function templateOf(
  { found, repo, settings, allSecrets, notes }: Target,
  { approvePlan, approveDiff }: NonNullable<RunTemplate['options']>,
): Promise<{ template: RunTemplate; notes: string[] }> {
  if (!found) throw new InputError('No repo was named. Pass --repo, or run this inside a clone.');
  const agentBranch = 'agent/any';
  const given = settings(agentBranch);
  const template = { repo, settings: { ...given, agentBranch }, options: { approvePlan, approveDiff } };
  refuseCredentials(template, allSecrets);
  const unused = `Each run gets a branch of its own, so the agent branch ${given.agentBranch} is not used.`;
  return {
    template,
    notes: [
      ...notes,
      ...(given.agentBranch === agentBranch ? [] : [unused]),
      ...(await checkLocalRepo(found, template)),
    ],
  };
}
