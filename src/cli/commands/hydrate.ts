import { hydrateProject, initProject, type SetUpReport } from '../../client/memory-setup.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, say } from '../terminal.ts';

const DONE = { create: 'Created', update: 'Updated', keep: 'Kept' };

function show(report: SetUpReport, json?: boolean): void {
  const lines = report.changes.map(({ path, action, note, diff }) => {
    const verb = report.dry_run ? `Would ${action}` : DONE[action];
    return `${verb} ${path}${note ? `: ${note}` : ''}${diff ? `\n${diff}` : ''}`;
  });
  print(json, report, () => lines.join('\n') || 'Everything is up to date.');
  for (const warning of report.warnings) say(warning);
}

export async function init({
  options,
}: Call<{ edicts?: boolean; hooks: boolean; describe?: string; envFile?: string }>): Promise<void> {
  const project = currentProject(options);
  const report = await initProject(project, options);
  if (options.describe !== undefined) {
    const filled = await (
      await import('./init-describe.ts')
    ).fillInState(project, options.describe, options.envFile);
    report.changes.push(
      ...filled.map((path) => ({ path, action: 'update' as const, note: 'an agent filled it in' })),
    );
    report.warnings.push(
      'Read what the agent wrote. Sessions start from it once it is on the remote’s base branch.',
    );
  }
  show(report, options.json);
}

export async function hydrate({ options }: Call<{ dryRun?: boolean; force?: boolean }>): Promise<void> {
  show(await hydrateProject(currentProject(options), options), options.json);
}
