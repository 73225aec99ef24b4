import type { Config, Variables } from '../config/config.ts';
import { packagePath } from '../package-root.ts';

/** The process starts in another folder, where a relative path would mean something else. */
function absolutePaths({ variables, dataDir, configDir }: Config): Record<string, string | undefined> {
  const paths = Object.entries(variables).filter(([name]) => /^DAEDALUS_\w+_(DIR|FILE)$/.test(name));
  return { ...Object.fromEntries(paths), DAEDALUS_DATA_DIR: dataDir, DAEDALUS_CONFIG_DIR: configDir };
}

/** How to start another Daedalus process with the same settings. */
export function ownCommand(
  config: Config,
  environment: Variables,
  args: string[],
): { argv: string[]; env: Variables } {
  const envFile = config.envFile ? ['--env-file', config.envFile] : [];
  return {
    // Node itself would take an --env-file that stands before the `--`.
    argv: [process.execPath, '--', packagePath('bin/daedalus.js'), ...args, ...envFile],
    env: { ...environment, ...absolutePaths(config) },
  };
}
