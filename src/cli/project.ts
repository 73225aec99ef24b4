import { homeOf, resolvePath } from '../config/paths.ts';
import { findConfigDir } from '../config/sources.ts';
import { findProject, type Project } from '../memory/project.ts';
import { packagePath } from '../package-root.ts';
import type { Call } from './context.ts';

/** The project that a command was typed in. Of the `.env` files it takes only the config folder, and no key. */
export function currentProject({ envFile }: Call['options'], folder?: string): Project {
  const { env } = process;
  const { configDir } = findConfigDir(
    env,
    envFile && resolvePath(envFile, '.', homeOf(env)),
    packagePath(''),
  );
  return findProject(folder, { ...env, DAEDALUS_CONFIG_DIR: configDir });
}
