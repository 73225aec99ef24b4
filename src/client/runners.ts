import { existsSync } from 'node:fs';
import { loadDefaults } from '../config/repos.ts';
import { mergeSettings, settingsFromVariables } from '../config/run-settings.ts';
import { InputError } from '../domain/errors.ts';
import { accessFor, describeAccess, whyNoAccess } from '../domain/model-access.ts';
import { ROLES } from '../domain/roles.ts';
import { DEFAULT_RUNNER, RUNNER_NAMES, type RunnerName } from '../domain/run-input.ts';
import { RUNNERS } from '../runners/runners.ts';
import { programsVolume } from '../sandbox/system-files.ts';
import { Volumes } from '../sandbox/volumes.ts';
import { AgentFiles } from '../steps/definition.ts';
import type { Session } from './session.ts';

export interface RunnerSummary {
  name: RunnerName;
  description: string;
  /** It serves each role that names no runner. */
  default: boolean;
  /** False: its program is fetched when it is first used. */
  installed: boolean;
  /** Where its requests go, and with what. */
  provider?: string;
  /** Why it has no provider. */
  problem?: string;
  roles: { role: string; model: string }[];
}

/** With the settings and the agent files that a run on `repo` would get, if one is named. */
export async function listRunners({ config }: Session, repo?: string): Promise<RunnerSummary[]> {
  const base = repo === undefined ? undefined : await (await import('./base-tip.ts')).fetchBase(config, repo);
  const layers = [settingsFromVariables(config), base?.entry?.settings ?? {}, loadDefaults(config)];
  const { runner: usual = DEFAULT_RUNNER, agents = {} } = mergeSettings(layers);
  const settings = { runner: usual, agents, model: config.variables.CLAUDE_MODEL };
  const files = new AgentFiles(config.configDir, base?.files);
  const cast = await Promise.all(
    ROLES.map(async (role) => ({ role, ...(await files.definition(role, settings)) })),
  );
  const volumes = new Volumes(config.dataDir);

  return RUNNER_NAMES.map((name) => {
    const { description, fetched } = RUNNERS[name];
    const access = accessFor(config.secrets.model, name);
    const via = access && describeAccess(access);
    return {
      ...{ name, description, default: name === usual },
      installed:
        !fetched ||
        existsSync(volumes.path(`${programsVolume(volumes, config.variables)}/${fetched.folder}`)),
      ...(via
        ? { provider: `${via.place}, with ${via.credential}` }
        : { problem: whyNoAccess(config.secrets.model, name) }),
      roles: cast.filter(({ runner }) => runner === name).map(({ role, model }) => ({ role, model })),
    };
  });
}

export async function getRunner(session: Session, name: string, repo?: string): Promise<RunnerSummary> {
  const found = (await listRunners(session, repo)).find((runner) => runner.name === name.toLowerCase());
  if (!found) throw new InputError(`There is no runner ${name}. Use ${RUNNER_NAMES.join(', ')}.`);
  return found;
}
