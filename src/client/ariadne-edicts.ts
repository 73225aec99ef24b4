import { WorkflowNotFoundError } from '@temporalio/client';
import type { RunOptions } from '../domain/run-input.ts';
import { newRunId } from '../domain/start-options.ts';
import type { RunStatus } from '../domain/status.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { reasonToHold } from '../memory/edicts/book.ts';
import { intentOf } from '../steps/edicts.ts';
import { nameEdict } from '../steps/name-ticket.ts';
import { executionOf } from '../temporal/read-status.ts';
import { type WaitingItem, waitingIn } from './ariadne.ts';
import { type Edicts, fetchEdicts } from './run-request-edict.ts';
import { resolveTarget, type Target, type TargetRequest } from './run-target.ts';
import type { Session } from './session.ts';
import { startRun } from './start-run.ts';
import { isBlank, listRuns } from './status.ts';

/** Which changes wait for a person before they are pushed: all, the risky ones, or only those that any run holds. */
const MODES = {
  supervised: { approveDiff: true },
  hybrid: { approveRisky: true },
  full: {},
} satisfies Record<string, RunOptions>;

export type Mode = keyof typeof MODES;

export interface ProcessRequest extends Omit<TargetRequest, 'agentBranch'> {
  autoCommit?: boolean;
  mode?: Mode;
}

export interface EdictState {
  edict: number;
  title: string;
  /** `ready`, `held`, `started`, or the phase of its latest run. */
  state: string;
  run: string | null;
  detail: string;
}

export interface AriadneStatus {
  repo: string;
  /** Null where each role keeps its own. */
  worker_model: string | null;
  judge_model: string | null;
  /** Those that are accepted. */
  edicts: EdictState[];
  runs: RunStatus[];
  plans: WaitingItem[];
  reviews: WaitingItem[];
}

export function approvalsOf({ mode, autoCommit }: Pick<ProcessRequest, 'mode' | 'autoCommit'>): RunOptions {
  return MODES[mode ?? (autoCommit ? 'hybrid' : 'supervised')];
}

async function latestRun(session: Session, workflowId: string): Promise<RunStatus | undefined> {
  if (isBlank(session)) return undefined;
  try {
    return executionOf(await (await session.temporal()).workflow.getHandle(workflowId).describe()).status;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/** An edict stays accepted until its pull request is merged, so one that has had a run gets no second by itself. */
async function statesOf(session: Session, target: Target, edicts: Edicts): Promise<EdictState[]> {
  const accepted = edicts.book.edicts.filter(({ status }) => status === 'accepted');
  return Promise.all(
    accepted.map(async (edict) => {
      const { number, title } = edict;
      const run = await latestRun(session, nameEdict(remoteKey(target.repo.url), intentOf(edict)).workflowId);
      if (!run) {
        const held = reasonToHold(edicts.book, number);
        return { edict: number, title, state: held ? 'held' : 'ready', run: null, detail: held ?? '' };
      }
      const outcome =
        run.phase === 'done'
          ? `Merge ${run.pr_url ?? run.branch}.`
          : `\`daedalus run --edict ${number}\` starts it again.`;
      return { edict: number, title, state: run.phase, run: run.id, detail: run.ended_at ? outcome : '' };
    }),
  );
}

export async function getAriadneStatus(session: Session, request: ProcessRequest): Promise<AriadneStatus> {
  const target = await resolveTarget(session.config, { ...request, casts: true }, newRunId());
  const [edicts, open] = await Promise.all([
    fetchEdicts(session.config, target),
    listRuns(session, { open: true }),
  ]);
  const runs = open.filter(({ repo }) => repo === target.repo.name);
  const { agents } = target.settings('agent/any');
  return {
    repo: target.repo.name,
    worker_model: agents.implementer?.model ?? null,
    judge_model: agents.reviewer?.model ?? null,
    edicts: await statesOf(session, target, edicts),
    ...{ runs, plans: waitingIn(runs, 'plans'), reviews: waitingIn(runs, 'review') },
  };
}

/** Starts a run for each edict that is ready. Returns every accepted edict. */
export async function processEdicts(session: Session, request: ProcessRequest): Promise<EdictState[]> {
  const target = await resolveTarget(session.config, request, newRunId());
  const states = await statesOf(session, target, await fetchEdicts(session.config, target));
  const { approveDiff, approveRisky } = approvalsOf(request);
  for (const state of states.filter((each) => each.state === 'ready')) {
    const { id } = await startRun(session, {
      ...request,
      approveDiff,
      approveRisky,
      edict: state.edict,
      beside: true,
    });
    Object.assign(state, { state: 'started', run: id });
  }
  return states;
}
