import type { RunnerName } from '../domain/run-input.ts';
import { claudeRunner } from './claude.ts';
import { copilotRunner } from './copilot.ts';
import { nativeRunner } from './native.ts';
import type { Runner } from './runner.ts';

export const RUNNERS: Record<RunnerName, Runner> = {
  claude: claudeRunner,
  copilot: copilotRunner,
  native: nativeRunner,
};
