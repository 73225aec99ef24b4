import { MODEL_PORT } from '../sandbox/layout.ts';
import { COPILOT_FOLDER, COPILOT_VERSION } from './copilot/program.ts';
import { ownCommand, ownProtocol } from './own-protocol.ts';
import type { Runner } from './runner.ts';

export const copilotRunner: Runner = {
  description: `GitHub Copilot CLI ${COPILOT_VERSION}`,
  ...ownProtocol,

  fetched: {
    folder: COPILOT_FOLDER,
    install: async (installation) => (await import('./copilot/install.ts')).ensureCopilot(installation),
  },

  command: (launch) => ({
    argv: ownCommand('copilot-adapter.cjs', launch),
    env: {
      // It then needs no GitHub login, and calls nothing but this endpoint.
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_TYPE: 'anthropic',
      COPILOT_PROVIDER_BASE_URL: `http://127.0.0.1:${MODEL_PORT}`,
      COPILOT_MODEL: launch.model,
      // An agent file could otherwise have it trust the repo's hooks.
      COPILOT_ALLOW_ALL: 'false',
    },
  }),
};
