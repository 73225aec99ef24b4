import { plural } from '../domain/text.ts';
import type { Project } from '../memory/project.ts';
import { readSettings } from '../memory/settings.ts';
import { selectWorkstream } from '../memory/workstreams.ts';

// Each returns what the session is to be told, if anything, and loads only its own code.

export async function sessionStartHook(project: Project): Promise<string> {
  const { getBrief } = await import('./memory-health.ts');
  return (await getBrief(project)).text;
}

/** Claude Code runs it beside the brief's hook, which therefore never waits for the network. */
export async function boardHook(project: Project, event: string): Promise<string | undefined> {
  // The registration is committed, and so may be a colleague's choice.
  if (!readSettings(project)['hooks.board']) return undefined;
  const { pollBoard, refreshBoard } = await import('../memory/board/unread.ts');
  if (event === 'SessionStart') await refreshBoard(project);
  return pollBoard(project);
}

export async function captureHook(project: Project): Promise<string | undefined> {
  const { captureCommits } = await import('../memory/capture.ts');
  const proposals = await captureCommits(project, selectWorkstream(project));
  if (proposals.length === 0) return undefined;
  const ids = proposals.map(({ id }) => id).join(', ');
  return `New commits name ${plural(proposals.length, 'open task')}, now proposed as done (${ids}). See \`daedalus gameplan pending\`.`;
}
