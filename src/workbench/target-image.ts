import type { Config } from '../config/config.ts';
import { homeOf, resolvePath } from '../config/paths.ts';
import { likelyName } from '../config/spelling.ts';
import { InputError } from '../domain/errors.ts';
import type { ImageChoice } from '../sandbox/backend.ts';
import { ownStagesFile, readStages } from '../sandbox/docker/stages.ts';
import { hostDockerfile } from '../steps/choose-image.ts';
import { repositoryOf } from './targets.ts';

/** A target is a stage, the path of a Dockerfile, or an image with a `:` or a `/` in its name. */
export function imageOfTarget(config: Config, target: string, anew = false): ImageChoice {
  const name = target.toLowerCase();
  const stages = readStages(config.configDir);
  const stage = stages.get(name);
  const repository = (each: string): string => repositoryOf(each, config.imagePrefix);
  if (stage) return { kind: 'stage', name: `${repository(name)}:${name}`, stage, repository, anew };
  if (name === 'agent' || name === 'qa') return { kind: name };
  if (/^~?\//.test(target))
    return { ...hostDockerfile(resolvePath(target, '/', homeOf(config.variables))), anew };
  const own = ownStagesFile(config.configDir);
  if (target.startsWith('.')) {
    throw new InputError(
      `The agent could edit ${target}, and so run commands in your Docker engine. Give an absolute path, or add a stage to ${own}.`,
    );
  }
  if (/[:/]/.test(target)) return { kind: 'named', name: target, anew };
  const likely = likelyName(name, [...stages.keys()]);
  throw new InputError(
    `There is no target ${target}. ` +
      (likely
        ? `Did you mean ${likely}?`
        : `Use ${[...stages.keys()].join(', ')}, an image such as ${target}:latest, or a stage of your own in ${own}.`),
  );
}
