import type { Config } from '../config/config.ts';
import { loadDefaults, remoteCredentials } from '../config/repos.ts';
import {
  mergeSettings,
  settingsFromFlags,
  settingsFromVariables,
  toRunSettings,
} from '../config/run-settings.ts';
import { InputError } from '../domain/errors.ts';
import { REVIEW_WORKFLOW } from '../domain/protocol.ts';
import { parsePullRequestUrl } from '../domain/pull-request.ts';
import { REPORT_FILES, type ReviewReport } from '../domain/review-report.ts';
import type { ForgeKind, RunSettings } from '../domain/run-input.ts';
import { newRunId } from '../domain/start-options.ts';
import type { RunStatus } from '../domain/status.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { digest } from '../util/digest.ts';
import { listRunFiles, readRunFile } from './follow.ts';
import { refuseCredentials } from './refuse-credentials.ts';
import { destinationOf, findRepo, type FoundRepo } from './resolve-repo.ts';
import type { ResolvedRun } from './run-request.ts';
import type { Session } from './session.ts';
import { launch, type StartedRun } from './start-run.ts';

export interface ReviewRequest {
  /** Its number or its URL. */
  pull: string | number;
  repo?: string;
  post?: boolean;
  budgetUsd?: number;
  cwd: string;
}

function parsePull(typed: string): { number: number; repoUrl?: string } {
  const text = typed.trim();
  const found = /^[#!]?\d{1,9}$/.test(text)
    ? { number: Number(text.replace(/\D/, '')) }
    : parsePullRequestUrl(text.includes('://') ? text : `https://${text}`);
  if (!found?.number) throw new InputError('Name the pull request by its number, such as 42, or by its URL.');
  return found;
}

async function repoOf(config: Config, { repo, cwd }: ReviewRequest, repoUrl?: string): Promise<FoundRepo> {
  const { TARGET_REPO_URL } = config.variables;
  const sources = { '--repo': repo?.trim(), 'The pull request’s URL': repoUrl, TARGET_REPO_URL };
  const [source, text] = Object.entries(sources).find(([, value]) => value) ?? [];
  const found = await findRepo(config, source ? { text: text!, source, from: cwd } : undefined, cwd);
  if (!found)
    throw new InputError('Say which repo it is in: pass --repo (REPO= with make), or give its URL.');
  // A page's address only names the repo. Its entry knows how to fetch it, and has a mirror already.
  return text === repoUrl && found.entry?.url ? { ...found, url: found.entry.url } : found;
}

/** For a run whose agents only read. */
export function readerSettings(
  config: Config,
  found: FoundRepo | undefined,
  budgetUsd: number | undefined,
  branch: string,
): { settings: RunSettings; forge?: ForgeKind } {
  const merged = mergeSettings([
    settingsFromFlags({ budgetUsd }),
    settingsFromVariables(config),
    found?.entry?.settings ?? {},
    loadDefaults(config),
  ]);
  // What they read can come from anyone, so they get no way out, and nothing private.
  const { budget_usd, sandbox, image, runner, agents, limits } = merged;
  const kept = { budget_usd, runner, agents, limits, sandbox: image ? ('docker' as const) : sandbox };
  return { settings: toRunSettings({ ...kept, follow_up: false }, config, branch), forge: merged.forge };
}

/** Checks what the user gave, with no request to the forge. */
export async function resolveReview(
  config: Config,
  request: ReviewRequest,
  id: string,
): Promise<ResolvedRun> {
  const { number, repoUrl } = parsePull(String(request.pull));
  const found = await repoOf(config, request, repoUrl);
  const { settings, forge } = readerSettings(config, found, request.budgetUsd, `#${number}`);
  const { repo, credential } = destinationOf(config, found, forge);
  if (repoUrl && remoteKey(repoUrl) !== remoteKey(repo.url))
    throw new InputError(`That pull request is not in ${repo.name}. Drop --repo, or give only the number.`);
  if (repo.forge === 'none') {
    throw new InputError(
      `No forge is known for ${repo.name}, so it has no pull requests. Give it an entry in repos.yaml, with \`url\` and \`forge\`.`,
    );
  }
  const title = `Review of #${number}`;
  const input = {
    ...{ id, repo, settings },
    intent: { title, goal: title, criteria: [], ref: `review-${id}` },
    options: { review: { number, post: Boolean(request.post) } },
  };
  const own = credential ?? remoteCredentials(config)[repo.url];
  const secrets = own ? { ...config.secrets, remotes: { [repo.url]: own } } : config.secrets;
  refuseCredentials(input, secrets);
  return {
    input,
    secrets,
    notes: [],
    workflowId: `review-${digest(remoteKey(repo.url), input.options?.review)}`,
  };
}

/** Starts a review. If the same one is under way, this attaches to it, so that two never post side by side. */
export async function startReview(session: Session, request: ReviewRequest): Promise<StartedRun> {
  return launch(session, await resolveReview(session.config, request, newRunId()), REVIEW_WORKFLOW);
}

/** Undefined until the review has written its report. */
export async function getReview(
  session: Session,
  status: RunStatus,
): Promise<{ report: ReviewReport; markdown: string } | undefined> {
  const files = await listRunFiles(session, status);
  const names = [REPORT_FILES.json, REPORT_FILES.markdown];
  if (!names.every((name) => files.includes(name))) return undefined;
  const [json, markdown] = await Promise.all(names.map((name) => readRunFile(session, status, name)));
  return { report: JSON.parse(json!) as ReviewReport, markdown: markdown! };
}
