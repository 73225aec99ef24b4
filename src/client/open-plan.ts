import { randomUUID } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import type { Config } from '../config/config.ts';
import { unknownEntry } from '../config/edit-repos.ts';
import { homeOf, isFolder, isWithin, realPath } from '../config/paths.ts';
import type { RepoSettings } from '../config/repo-schema.ts';
import { loadDefaults, loadRepos } from '../config/repos.ts';
import { mergeSettings, settingsFromVariables, toRunSettings } from '../config/run-settings.ts';
import { InputError } from '../domain/errors.ts';
import { accessFor } from '../domain/model-access.ts';
import { RUNNER_NAMES } from '../domain/run-input.ts';
import { RUNNERS } from '../runners/runners.ts';
import { Volumes } from '../sandbox/volumes.ts';
import { findPersona, type Persona } from '../steps/personas.ts';
import { type SessionPlan, warningsOf } from '../workbench/plan.ts';
import { imageOfTarget } from '../workbench/target-image.ts';
import { DEFAULT_TARGET, isCopilotTarget } from '../workbench/targets.ts';
import { backendsOf } from './maintenance.ts';
import type { Session } from './session.ts';

/** Each comes before the project's entry and the defaults. */
export interface SessionOptions {
  runner?: string;
  persona?: string;
  target?: string;
  /** A conversation's id, or `last`. */
  resume?: string;
  /** Builds the image anew first. */
  build?: boolean;
  ownLogin?: boolean;
  budgetUsd?: number;
  debug?: boolean;
  display?: boolean;
  dind?: boolean;
}

/** Refuses a folder from which an agent could reach the user's keys, or programs that the host runs. */
export function checkFolder(
  { variables, dataDir, configDir, checkoutDir, envFile }: Config,
  folder: string,
): void {
  const kept = {
    'your home folder': homeOf(variables),
    'Daedalus’s data': dataDir,
    'Daedalus’s settings': configDir,
    'the registry': variables.DAEDALUS_REPOS_FILE,
    'the --env-file': envFile,
    'Daedalus itself':
      existsSync(`${checkoutDir}/.env`) || folder === realPath(checkoutDir) ? checkoutDir : undefined,
  };
  for (const [what, path] of Object.entries(kept)) {
    if (path && isWithin(folder, realPath(path)))
      throw new InputError(
        `${folder} holds ${what}, which no agent may reach. Open a folder that holds only the project.`,
      );
  }
  if (process.getuid?.() === 0 && statSync(folder).uid !== 0)
    throw new InputError(
      `${folder} is another user’s, and what the agent writes would be root’s. Run this as that user.`,
    );
}

function entryOf(config: Config, name: string): { path?: string; settings: RepoSettings } {
  const repos = loadRepos(config);
  const entry = repos.get(name);
  if (!entry) throw unknownEntry(name, [...repos.keys()]);
  const layers = [settingsFromVariables(config), entry.settings, loadDefaults(config)];
  // `runner` in config.json may name a persona.
  const persona = layers.some(({ runner }) => runner) ? undefined : config.runner;
  return {
    ...entry,
    settings: mergeSettings([...layers, { persona, debug: config.debug, no_tmux: config.noTmux }]),
  };
}

export function wantsTmux({ config }: Session, name: string): boolean {
  return !entryOf(config, name).settings.no_tmux;
}

function runnerOf(options: SessionOptions, settings: RepoSettings, persona?: Persona): SessionPlan['runner'] {
  const ofTarget = isCopilotTarget(options.target ?? settings.target) ? 'copilot' : undefined;
  const runner = options.runner?.toLowerCase() ?? persona?.runner ?? ofTarget ?? settings.runner ?? 'claude';
  if (runner === 'claude' || runner === 'copilot') return runner;
  throw new InputError(
    runner === 'native'
      ? 'The native agent has no terminal of its own in a sandbox. Use `daedalus chat` in the folder, or pass --runner claude or --runner copilot.'
      : `--runner must be one of ${RUNNER_NAMES.join(', ')}. For a persona, use --persona.`,
  );
}

/** Decides everything about a session, and builds or installs what it needs. */
export async function planSession(
  session: Session,
  project: string,
  options: SessionOptions,
): Promise<Omit<SessionPlan, 'inTmux'>> {
  const { config, report } = session;
  const { path, settings } = entryOf(config, project);
  if (!path || !isFolder(path))
    throw new InputError(`${project} has no folder here. Run: daedalus open ${project} FOLDER`);
  const folder = realPath(path);
  checkFolder(config, folder);
  if (options.resume !== undefined && !/^\w[\w -]{0,199}$/.test(options.resume))
    throw new InputError('--resume takes a conversation’s id, or "last".');
  const personaName = options.persona ?? settings.persona;
  const persona = personaName === undefined ? undefined : await findPersona(config, personaName);
  const runner = runnerOf(options, settings, persona);
  const { limits, egress, model, dailyBudgetUsd, image } = toRunSettings(settings, config, '');

  // A Dockerfile in the repo serves the pipeline, which reads it from a commit. Here the agent could edit it.
  const asked = options.target ?? settings.target ?? (image?.startsWith('./') ? undefined : image);
  const target = asked ?? DEFAULT_TARGET;
  const choice = imageOfTarget(config, target, options.build);
  const needsDocker = options.build || options.target !== undefined || target !== DEFAULT_TARGET;
  if (needsDocker && settings.sandbox === 'bubblewrap')
    throw new InputError(
      `The target ${target} is an image, which bubblewrap cannot run. Use the docker sandbox, or leave out the target.`,
    );
  const backend = await backendsOf(session).choose(needsDocker ? 'docker' : settings.sandbox, report);
  const environment = await backend.ensureEnvironment(choice, report);
  await RUNNERS[runner].fetched?.install({
    config,
    volumes: new Volumes(config.dataDir),
    backend,
    report,
  });

  const {
    debug = settings.debug ?? false,
    display = settings.display ?? false,
    dind = settings.dind ?? false,
  } = options;
  const metered = !options.ownLogin && accessFor(config.secrets.model, runner) !== undefined;
  if (!metered && options.budgetUsd)
    throw new InputError('--budget needs a key on the host, and no --own-login.');
  warningsOf({ metered, dind, display }).forEach((warning) => report(warning));
  return {
    ...{ id: randomUUID(), project, folder, environment, runner, persona, metered, debug, display, dind },
    ...{ limits, egress, model, dailyBudgetUsd },
    target: backend.kind === 'docker' ? target : null,
    resume: options.resume,
    budgetUsd: options.budgetUsd ?? settings.budget_usd,
  };
}
