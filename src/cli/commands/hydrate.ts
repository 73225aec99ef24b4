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

export async function init({ options }: Call<{ edicts?: boolean; hooks: boolean }>): Promise<void> {
  show(await initProject(currentProject(options), options), options.json);
}

export async function hydrate({ options }: Call<{ dryRun?: boolean; force?: boolean }>): Promise<void> {
  show(await hydrateProject(currentProject(options), options), options.json);
}
