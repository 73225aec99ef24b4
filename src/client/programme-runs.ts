import { InputError } from '../domain/errors.ts';
import {
  BUDGET_SIGNAL,
  PROGRAMME_WORKFLOW,
  type ProgrammeRunInput,
  type ProgrammeRunStatus,
  programmeStatus,
} from '../domain/programme-run.ts';
import { SIGNALS, STATUS_MEMO } from '../domain/protocol.ts';
import { newRunId } from '../domain/start-options.ts';
import { usd } from '../domain/text.ts';
import { digest } from '../util/digest.ts';
import { settled } from './batch.ts';
import { assembleCrew, refuseEmpty } from './programme-crew.ts';
import { readProgramme } from './programme-files.ts';
import { refuseKeysIn } from './refuse-credentials.ts';
import { ensureEmbeddedService } from './service.ts';
import type { Session } from './session.ts';
import { listStanding, startOrJoin } from './standing.ts';
import type { Located } from './status.ts';

export interface ProgrammeRunRequest {
  programme: string;
  goal: string;
  /** For all its runs and their follow-ups. Left out: the sum of its projects' budgets. */
  budgetUsd?: number;
  concurrency?: number;
}

export interface StartedProgrammeRun extends Located {
  id: string;
  /** This goal was running already, and this is that run. */
  attached: boolean;
  notes: string[];
}

/** Each ticket quotes it, and all of them enter one history. */
const MAX_GOAL_CHARACTERS = 8000;
const RUNS_AT_ONCE = 12;

export async function startProgrammeRun(
  session: Session,
  request: ProgrammeRunRequest,
): Promise<StartedProgrammeRun> {
  const { concurrency = RUNS_AT_ONCE } = request;
  const goal = request.goal.trim();
  const programme = readProgramme(session.config, request.programme);
  refuseEmpty(programme);
  if (!goal || goal.length > MAX_GOAL_CHARACTERS)
    throw new InputError(`Say what the goal is, in ${MAX_GOAL_CHARACTERS} characters at most.`);
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw new InputError('--concurrency takes a whole number above 0.');
  if (request.budgetUsd !== undefined && !(request.budgetUsd > 0))
    throw new InputError('--budget takes a number above 0.');
  refuseKeysIn(goal, session.config.secrets, 'The goal');
  const fresh = newRunId();
  const { crew, secrets, notes } = await assembleCrew(session, fresh, programme);
  const budgetUsd =
    request.budgetUsd ?? crew.templates.reduce((sum, { settings }) => sum + settings.budgetUsd, 0);
  const input: ProgrammeRunInput = { ...crew, goal, budgetUsd, concurrency };
  const workflowId = `programme-${digest(programme.name, goal)}`;
  const { id, runId } = await startOrJoin(session, {
    ...{ type: PROGRAMME_WORKFLOW, workflowId, input, secrets },
    summary: `${programme.name}: ${goal}`,
    memo: programmeStatus(input),
  });
  return { id, workflowId, runId, notes, attached: id !== fresh };
}

/** It needs no worker. */
export async function describeProgrammeRun(
  session: Session,
  { workflowId, runId }: Located,
): Promise<ProgrammeRunStatus> {
  const { memo, status } = await (await session.temporal()).workflow.getHandle(workflowId, runId).describe();
  const last = memo![STATUS_MEMO] as ProgrammeRunStatus;
  return ['RUNNING', 'COMPLETED'].includes(status.name) ? last : { ...last, phase: 'abandoned' };
}

async function find(session: Session, id: string): Promise<Located> {
  const [found] = await listStanding(session, PROGRAMME_WORKFLOW, id.trim());
  if (!found)
    throw new InputError(`No programme has a run ${id}. \`daedalus programmes status\` lists the open ones.`);
  return found;
}

export async function getProgrammeRun(session: Session, id: string): Promise<ProgrammeRunStatus> {
  return describeProgrammeRun(session, await find(session, id));
}

/** Those that are open. */
export async function listProgrammeRuns(session: Session): Promise<ProgrammeRunStatus[]> {
  const open = await listStanding(session, PROGRAMME_WORKFLOW);
  return Promise.all(open.map((each) => describeProgrammeRun(session, each)));
}

const hasEnded = ({ phase }: ProgrammeRunStatus): boolean => ['done', 'failed', 'abandoned'].includes(phase);

async function tell(
  session: Session,
  id: string,
  [signal, ...args]: [string, ...unknown[]],
  shows: (status: ProgrammeRunStatus) => boolean,
): Promise<ProgrammeRunStatus> {
  const found = await find(session, id);
  const status = await describeProgrammeRun(session, found);
  if (hasEnded(status)) throw new InputError(`The programme’s run ${status.id} has ended (${status.phase}).`);
  await (await session.temporal()).workflow.getHandle(found.workflowId, found.runId).signal(signal, ...args);
  await ensureEmbeddedService(session);
  return settled(() => describeProgrammeRun(session, found), shows);
}

/** It starts nothing more, and abandons its runs. Pull requests that are open stay so. */
export function abandonProgrammeRun(session: Session, id: string): Promise<ProgrammeRunStatus> {
  return tell(session, id, [SIGNALS.abandon], hasEnded);
}

/** `budgetUsd` is its new total. Runs that wait for money go on. */
export async function setProgrammeBudget(
  session: Session,
  id: string,
  budgetUsd: number,
): Promise<ProgrammeRunStatus> {
  const { budget_usd } = await getProgrammeRun(session, id);
  if (!(budgetUsd > budget_usd && Number.isFinite(budgetUsd)))
    throw new InputError(`Give the new total in dollars, which must be more than ${usd(budget_usd)}.`);
  return tell(session, id, [BUDGET_SIGNAL, budgetUsd], (status) => status.budget_usd >= budgetUsd);
}
