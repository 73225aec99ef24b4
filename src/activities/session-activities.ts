import { Context } from '@temporalio/activity';
import { ScheduleNotFoundError, WorkflowFailedError, WorkflowNotFoundError } from '@temporalio/client';
import { lookAtBranch, type News, type Returned, type Sight } from '../autonomous/look.ts';
import { type Opening, openSession } from '../autonomous/open-session.ts';
import { type LostStep, type Rescued, rescueWork } from '../autonomous/rescue.ts';
import { type SavedStint, saveEnding, saveStint, saveVerdict, type Verdict } from '../autonomous/saves.ts';
import { SessionSite } from '../autonomous/session-site.ts';
import type { Proven } from '../domain/follow-up.ts';
import type { Intent, RunInput } from '../domain/run-input.ts';
import type { SessionPlan, SessionReport } from '../domain/schedule.ts';
import type { RunStatus } from '../domain/status.ts';
import { type Luggage, unpack } from '../steps/arrive.ts';
import type { Host } from '../steps/host.ts';
import { openRemote } from '../steps/open-remote.ts';
import { attempting } from './attempt.ts';
import { type Prepared, preparedOf } from './control-activities.ts';

export type { Opening, SavedStint, Sight, Verdict };

/** A session's work on its host, besides agents and the gate. `head` is the working branch as the session last saved it. */
export interface SessionActivities {
  /** Also returns the branch in which finished work will be delivered. */
  ensureSessionOpened(
    input: RunInput,
    luggage?: Luggage,
  ): Promise<Opening & { base: string; delivery: string }>;
  ensureBriefed(run: string, head: string, step: string, opening: Opening): Promise<void>;
  ensureRescued(run: string, lost: LostStep): Promise<Rescued>;
  ensureStintSaved(
    run: string,
    head: string,
    step: string,
    commit: string,
    runs: string[],
  ): Promise<SavedStint>;
  ensureProposed(
    run: string,
    head: string,
    step: string,
    claims: string[],
  ): Promise<{ prepared: Prepared; intent: Intent }>;
  isDeliveryApproved(run: string, head: string): Promise<boolean>;
  ensureVerdictSaved(
    run: string,
    head: string,
    step: string,
    verdict: Verdict,
  ): Promise<{ head: string; done: boolean }>;
  ensureEndSaved(
    run: string,
    head: string,
    opening: Opening,
    end: Parameters<typeof saveEnding>[2],
  ): Promise<SessionReport>;
}

/** What a desk needs. Any worker can do these. */
export interface DeskErrands {
  lookAtBranch(id: string, plan: SessionPlan, news: News): Promise<Sight>;
  readSchedule(id: string, scheduleId: string): Promise<'active' | 'paused' | 'removed'>;
}

export function sessionActivities(host: Host): SessionActivities {
  const at = <T>(
    run: string,
    head: string,
    work: (session: SessionSite, fence: number) => Promise<T>,
  ): Promise<T> =>
    attempting(host, run, async ({ signal, fence }) =>
      work(await SessionSite.at(await host.sites.open(run), head, signal), fence),
    );

  return {
    ensureSessionOpened: (input, luggage) =>
      attempting(host, input.id, async ({ signal }) => {
        if (luggage) await unpack(host, input.id, luggage);
        const { site, opening } = await openSession(host, input, signal, luggage?.moves ?? 0);
        return {
          ...opening,
          base: site.context.base.branch,
          delivery: site.context.input.settings.agentBranch,
        };
      }),
    ensureBriefed: (run, head, step, opening) => at(run, head, (session) => session.brief(step, opening)),
    ensureRescued: (run, lost) => at(run, lost.commit, (session, fence) => rescueWork(session, lost, fence)),
    ensureStintSaved: (run, head, step, commit, runs) =>
      at(run, head, (session) => saveStint(session, step, commit, runs)),
    ensureProposed: (run, head, step, claims) =>
      at(run, head, async (session) => {
        const { work, intent } = await session.propose(step, claims);
        return { intent, prepared: { ...(await preparedOf(session.site)), pushed: work } };
      }),
    isDeliveryApproved: (run, head) => at(run, head, (session) => session.isApproved()),
    ensureVerdictSaved: (run, head, step, verdict) =>
      at(run, head, (session) => saveVerdict(session, step, verdict)),
    ensureEndSaved: (run, head, opening, end) =>
      at(run, head, (session) => saveEnding(session, opening, end)),
  };
}

/** Undefined while it is open. */
async function endOf(run: string): Promise<Returned | undefined> {
  const handle = Context.current().client.workflow.getHandle(`run-${run}`);
  try {
    if ((await handle.describe()).status.name === 'RUNNING') return undefined;
    const { proven, pr_url, branch } = (await handle.result()) as RunStatus & { proven?: Proven };
    return {
      run,
      proven: proven?.green ? { commit: proven.commit, place: pr_url ?? branch } : undefined,
    };
  } catch (error) {
    if (error instanceof WorkflowFailedError || error instanceof WorkflowNotFoundError) return { run };
    throw error;
  }
}

export function deskErrands(host: Host): DeskErrands {
  return {
    lookAtBranch: (id, plan, news) =>
      attempting(host, id, async ({ signal }) => {
        const { remote } = await openRemote(host, { id, repo: plan.template.repo }, signal);
        return lookAtBranch(host, remote, plan, news, endOf);
      }),
    readSchedule: (id, scheduleId) =>
      attempting(host, id, () =>
        Context.current()
          .client.schedule.getHandle(scheduleId)
          .describe()
          .then(
            ({ state }) => (state.paused ? 'paused' : 'active'),
            (error: unknown) =>
              error instanceof ScheduleNotFoundError ? 'removed' : Promise.reject(error as Error),
          ),
      ),
  };
}
