export const DEFAULT_TARGET = 'dev';

export function isCopilotTarget(target = ''): boolean {
  return target.startsWith('copilot-');
}

/** Where the image of a stage is tagged. */
export function repositoryOf(stage: string, imagePrefix = 'daedalus-workbench'): string {
  return isCopilotTarget(stage) ? imagePrefix.replace('claude-runner', 'copilot-runner') : imagePrefix;
}
