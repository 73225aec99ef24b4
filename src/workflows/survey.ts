import type { ForemanActivities } from '../activities/foreman-activities.ts';
import type { Ticket } from '../domain/programme-tickets.ts';
import type { RunInput } from '../domain/run-input.ts';
import type { RunStatus } from '../domain/status.ts';
import { someOf } from '../domain/text.ts';
import { controlOn } from './activities.ts';
import { conduct } from './pipeline.ts';
import { findHost, luggageOf, pauseUnlessAttended } from './placement.ts';

/** The Foreman's agent step, as a run of its own: it decides which projects need a change, and writes their tickets. */
export async function surveyWorkflow(input: RunInput): Promise<RunStatus & { tickets?: Ticket[] }> {
  let tickets: Ticket[] | undefined;
  const status = await conduct(input, async (run, journey) => {
    await findHost(run, journey);
    const host = (summary: string): ForemanActivities => controlOn(run.status.host!, summary);
    const luggage = luggageOf(run, journey);
    await pauseUnlessAttended(run, () => host('Fetch the projects').prepareSurvey(input, luggage));
    const { survey, upstreams } = input.options!;
    const { commit } = upstreams![0]!;
    run.update({ current_sha: commit });
    run.enter('planning');
    const assignment = survey!.projects.some(({ causes }) => causes.length > 0) ? 'cascade' : 'split';
    const { step } = await run.agent({ role: 'foreman', assignment, commit });
    tickets = await run.insist(() => host('Read the tickets').readTickets(input.id, step));
    const affected = tickets.filter((ticket) => ticket.affected).map(({ project }) => project);
    const summary = `Affected: ${someOf(affected, 20) || 'none'}.`;
    run.update({ outcome: summary });
    return { phase: 'done', summary };
  });
  return { ...status, tickets };
}
