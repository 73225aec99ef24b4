import type { Launch } from '../../runners/runner.ts';

/** The program's first argument, as JSON. Its `tools` are named as the native agent names them. */
export interface Job extends Omit<Launch, 'provider'> {
  modelUrl: string;
  compactPrompt: string;
  sessionFolder: string;
}
