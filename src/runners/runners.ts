import { FinalError } from '../domain/errors.ts';
import type { RunnerName } from '../domain/run-input.ts';
import { claudeRunner } from './claude.ts';
import { copilotRunner } from './copilot.ts';
import { nativeRunner } from './native.ts';
import type { Runner } from './runner.ts';

export const RUNNERS: Partial<Record<RunnerName, Runner>> = {
  claude: claudeRunner,
  copilot: copilotRunner,
  native: nativeRunner,
};

export function runnerNamed(name: RunnerName): Runner {
  const runner = RUNNERS[name];
  if (!runner) throw new FinalError(`This build has no ${name} runner. Choose another.`);
  return runner;
}
