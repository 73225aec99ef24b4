import { loadDefaults, loadRepos } from '../config/repos.ts';
import { runningWorker } from '../config/state-files.ts';
import { messageOf } from '../domain/errors.ts';
import { accessFor } from '../domain/model-access.ts';
import { redact } from '../domain/redact.ts';
import { type ModelAccess, NO_MODEL_KEY } from '../domain/secrets.ts';
import { plural } from '../domain/text.ts';
import { openForge } from '../forges/open-forge.ts';
import { checkProvider } from '../gateway/providers/check-provider.ts';
import { git } from '../git/git.ts';
import { Mirrors } from '../git/mirrors.ts';
import { Remote } from '../git/remote.ts';
import { Volumes } from '../sandbox/volumes.ts';
import { TEMPORAL } from '../temporal/embedded-server.ts';
import { isEmbedded, runningServer } from '../temporal/server-info.ts';
import { ensureTool } from '../util/install-tool.ts';
import { backendsOf } from './maintenance.ts';
import { resolveRun } from './run-request.ts';
import type { Session } from './session.ts';

export interface CheckResult {
  name: string;
  state: 'ok' | 'warning' | 'failed';
  /** What was found and, unless all is well, how to mend it. */
  detail: string;
}

type Finding = string | { warning: string };

async function checkGit(): Promise<Finding> {
  const version = await git(['--version']).catch(() => '');
  const [major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(version)?.slice(1).map(Number) ?? [];
  if (major * 1000 + minor < 2038)
    throw new Error(`Daedalus needs git 2.38 or later, and found ${version || 'none'}. Install it.`);
  return version;
}

function checkSettings({ config }: Session): Finding {
  loadDefaults(config);
  return `${plural(loadRepos(config).size, 'repo')} in repos.yaml, data in ${config.dataDir}`;
}

function checkModel({ config }: Session, access: ModelAccess | undefined): Promise<Finding> {
  if (!access) throw new Error(NO_MODEL_KEY);
  return checkProvider(access, config.variables.CLAUDE_MODEL ?? 'claude-sonnet-5-6');
}

async function checkSandbox(session: Session): Promise<Finding> {
  const backend = await backendsOf(session).choose(undefined, session.report);
  if (backend.limited) return backend.kind;
  return {
    warning:
      'bubblewrap, with no limits on memory, CPU or processes. For limits, use Docker, or run under a systemd user session.',
  };
}

async function checkTemporal(session: Session): Promise<Finding> {
  const { config, report } = session;
  if (isEmbedded(config) && !runningServer(config))
    return `${await ensureTool(TEMPORAL, config, report)}, started by the first run`;
  const { connection, options, workflowService } = await session.temporal();
  await workflowService.describeNamespace({ namespace: options.namespace });
  return `${(connection as { options?: { address?: string } }).options?.address}, namespace ${options.namespace}`;
}

function checkWorker({ config }: Session): Finding {
  const worker = runningWorker(config);
  if (worker) return `running (pid ${worker.pid})`;
  return isEmbedded(config)
    ? 'started by the first run'
    : { warning: 'None runs here. If none runs elsewhere, start one with `daedalus up`.' };
}

/** Which logins there are, and for where. Only a repo can show that one works. */
function checkForges({ config }: Session): Finding {
  const { github, githubCli, azure, gitlab, gitea } = config.secrets;
  const at = (url: string | undefined): string => (url ? ` for ${new URL(url).host}` : '');
  const logins = [
    github && (github.app ? `GitHub App ${github.app.id}` : 'GITHUB_TOKEN') + at(github.apiUrl),
    githubCli && 'gh, where it is logged in',
    azure && 'AZURE_DEVOPS_EXT_PAT',
    gitlab && `GITLAB_TOKEN${at(gitlab.apiUrl)}`,
    gitea && `GITEA_TOKEN${at(gitea.apiUrl)}`,
  ].filter(Boolean);
  return logins.length > 0 ? logins.join('; ') : 'no token is set, and a repo with no forge needs none';
}

async function checkRepo({ config }: Session, name: string, cwd: string): Promise<Finding> {
  const { input, secrets } = await resolveRun(config, { goal: 'check', repo: name, cwd }, 'check');
  const { url } = input.repo;
  const forge = await openForge(input.repo, secrets);
  await forge.checkAccess();
  const mirror = new Mirrors(new Volumes(config.dataDir)).of(url);
  await mirror.ensureCreated();
  const { defaultBranch } = await new Remote(mirror, url, forge.gitCredential, config.variables).survey([]);
  return `${url}, default branch ${defaultBranch ?? 'none'}`;
}

/** Tests the set-up without spending anything. */
export async function checkSetup(
  session: Session,
  repo?: { name: string; cwd: string },
): Promise<CheckResult[]> {
  const { model } = session.config.secrets;
  const besideSubscription = model?.subscriptionToken && accessFor(model, 'native');
  const checks: Record<string, () => Promise<Finding> | Finding> = {
    git: checkGit,
    settings: () => checkSettings(session),
    model: () => checkModel(session, accessFor(model, 'claude')),
    ...(besideSubscription && { 'other runners': () => checkModel(session, besideSubscription) }),
    sandbox: () => checkSandbox(session),
    temporal: () => checkTemporal(session),
    worker: () => checkWorker(session),
    forges: () => checkForges(session),
    ...(repo && { repo: () => checkRepo(session, repo.name, repo.cwd) }),
  };
  return Promise.all(
    Object.entries(checks).map(async ([name, check]): Promise<CheckResult> => {
      try {
        const finding = await check();
        return typeof finding === 'string'
          ? { name, state: 'ok', detail: finding }
          : { name, state: 'warning', detail: finding.warning };
      } catch (error) {
        return { name, state: 'failed', detail: redact(messageOf(error), session.config.secrets) };
      }
    }),
  );
}
