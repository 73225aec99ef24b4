import { finishStateSetup, startStateSetup } from '../../client/schedules-setup.ts';
import { Session } from '../../client/session.ts';
import { FinalError } from '../../domain/errors.ts';
import type { Project } from '../../memory/project.ts';
import { attendOrDetach } from '../attend.ts';
import { formatOutcome } from '../format.ts';
import { say } from '../terminal.ts';

/** Returns the files that the agent filled in. */
export async function fillInState(
  project: Project,
  description: string,
  envFile?: string,
): Promise<string[]> {
  const session = Session.open({ envFile, report: say });
  const started = await startStateSetup(session, project, description);
  const status = (await attendOrDetach(session, started, {}))!;
  if (status.phase !== 'done') throw new FinalError(formatOutcome(status));
  return finishStateSetup(project, status);
}
