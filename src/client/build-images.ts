import { loadDefaults, loadRepos } from '../config/repos.ts';
import { FinalError, InputError, messageOf } from '../domain/errors.ts';
import { readStages } from '../sandbox/docker/stages.ts';
import { ProjectState } from '../workbench/project-state.ts';
import { imageOfTarget } from '../workbench/target-image.ts';
import { DEFAULT_TARGET } from '../workbench/targets.ts';
import { backendsOf } from './maintenance.ts';
import type { Session } from './session.ts';

export interface BuildRequest {
  /** A target of `open`, or the pipeline's `agent` or `qa`. */
  target?: string;
  all?: boolean;
  /** Leaves an image alone that is up to date, as the pipeline's always are. */
  ifChanged?: boolean;
}

export interface BuiltImage {
  target: string;
  image: string;
  id: string;
}

/** In the order of their files, so that each is built after those that it builds on. */
function targetsOf({ config }: Session, { target, all }: BuildRequest): string[] {
  if (target && all) throw new InputError('Name one target, or pass --all.');
  if (target) return [target];
  const stages = [...readStages(config.configDir).keys()];
  const fallback = loadDefaults(config).target ?? DEFAULT_TARGET;
  // An entry that only the pipeline uses needs no target.
  const used = [...loadRepos(config).values()].flatMap(({ alias, settings }) => {
    const opened = !settings.image && new ProjectState(config, alias).history().lastUsed;
    return settings.target ?? (opened ? fallback : []);
  });
  const wanted = all ? ['qa', ...stages] : stages.filter((stage) => used.includes(stage));
  return [...new Set(['agent', ...wanted, ...used])];
}

/** One that fails does not stop the others. */
export async function buildImages(session: Session, request: BuildRequest = {}): Promise<BuiltImage[]> {
  const { config, report } = session;
  const choices = targetsOf(session, request).map(
    (target) => [target, imageOfTarget(config, target, !request.ifChanged)] as const,
  );
  const docker = await backendsOf(session).choose('docker', report);
  const built: BuiltImage[] = [];
  const failures: string[] = [];
  for (const [target, choice] of choices) {
    const image = 'name' in choice ? choice.name : 'inputs' in choice ? target : config.images[choice.kind];
    await docker.ensureEnvironment(choice, report).then(
      ({ id }) => built.push({ target, image, id }),
      (error: unknown) => failures.push(messageOf(error)),
    );
  }
  if (failures.length === 0) return built;
  const done = built.length > 0 ? [`Up to date: ${built.map(({ target }) => target).join(', ')}.`] : [];
  throw new FinalError([...new Set(failures), ...done].join('\n'));
}
