import { INSIDE } from '../../sandbox/layout.ts';

export const COPILOT_VERSION = '1.0.102';

export const COPILOT_FOLDER = `copilot-${COPILOT_VERSION}`;
/** Where it unpacks itself, below the cache folder that it is given. */
export const UNPACKED = `cache/pkg/linux-${process.arch}/${COPILOT_VERSION}`;

const root = `${INSIDE.programs}/${COPILOT_FOLDER}`;

/** How any sandbox runs Copilot CLI, once `ensureCopilot` has returned. */
export const COPILOT = {
  program: `${root}/copilot`,
  /** The program's engine with no terminal around it, which starts in a fraction of the time. */
  headless: `${root}/${UNPACKED}/prebuilds/linux-${process.arch}/copilot-runtime`,
  /** GitHub's client for the program's JSON-RPC mode, which ships inside it. */
  sdk: `${root}/${UNPACKED}/copilot-sdk/index.js`,
  /** Without this, it unpacks 235 MB into each new home. */
  env: { COPILOT_CLI_DIST_DIR: `${root}/${UNPACKED}`, COPILOT_AUTO_UPDATE: 'false' },
} as const;
