import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Client, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { refreshRunSecrets, runningWorker, secretsFolder } from '../config/state-files.ts';
import { InputError } from '../domain/errors.ts';
import { PIPELINE_WORKFLOW, SHARED_QUEUE } from '../domain/protocol.ts';
import type { RunInput } from '../domain/run-input.ts';
import { defaultAgentBranch } from '../domain/run-template.ts';
import { NO_MODEL_KEY, type Secrets } from '../domain/secrets.ts';
import { newRunId, startOptionsOf } from '../domain/start-options.ts';
import { oneLine } from '../domain/text.ts';
import { executionOf } from '../temporal/read-status.ts';
import { isEmbedded } from '../temporal/server-info.ts';
import type { pipelineWorkflow } from '../workflows/index.ts';
import { readPlanFile } from './plan-file.ts';
import { type ResolvedRun, resolveRun, type RunRequest } from './run-request.ts';
import { ensureEmbeddedService } from './service.ts';
import type { Session } from './session.ts';
import type { Located } from './status.ts';

export interface StartRequest extends RunRequest {
  approvePlan?: boolean;
  approveDiff?: boolean;
  /** A change of medium or high risk waits for approval. */
  approveRisky?: boolean;
  /** Who approved `plan`. */
  approvedBy?: string;
  /** It is started beside others, so it gets a branch of its own and leaves the version alone. */
  beside?: boolean;
  /** A file with a plan that a person wrote. */
  plan?: string;
  /** An existing branch to build on. */
  continueBranch?: string;
  /** Calls the run off while the service is still starting. */
  signal?: AbortSignal;
}

export interface StartedRun extends Located {
  id: string;
  /** The ticket was already running, and this is that run. */
  attached: boolean;
  input: RunInput;
  notes: string[];
}

const WORKFLOW_QUEUE_TYPE = 1;

async function startWorkflow(
  client: Client,
  workflowId: string,
  input: RunInput,
  type: string,
): Promise<string> {
  const options = { workflowId, args: [input] as [RunInput], ...startOptionsOf(input) };
  const handle = await client.workflow.start<typeof pipelineWorkflow>(type, options);
  return handle.firstExecutionRunId;
}

async function notesOnWorkers(client: Client): Promise<string[]> {
  const { namespace } = client.options;
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace,
    taskQueue: { name: SHARED_QUEUE },
    taskQueueType: WORKFLOW_QUEUE_TYPE,
  });
  return pollers.length > 0
    ? []
    : [
        'No worker is connected to this Temporal server, so the run waits. Start one with `daedalus up` or `daedalus worker`.',
      ];
}

/** Starts the service if it is the embedded one, and leaves the keys for `id` with it. Returns notes. */
export async function readyToStart(session: Session, id: string, secrets: Secrets): Promise<string[]> {
  const { config } = session;
  const embedded = isEmbedded(config);
  if (embedded && !secrets.model && !runningWorker(config)) throw new InputError(NO_MODEL_KEY);
  await ensureEmbeddedService(session);
  const notes = embedded ? [] : await notesOnWorkers(await session.temporal());
  if (runningWorker(config)) await refreshRunSecrets(config, id, secrets);
  return notes;
}

export function takeKeysBack({ config }: Session, id: string): Promise<void> {
  return rm(join(secretsFolder(config), `${id}.json`), { force: true });
}

/** Checks the request, starts the service if it is the embedded one, and starts the run. */
export async function startRun(session: Session, request: StartRequest): Promise<StartedRun> {
  const { config } = session;
  const { approvePlan, approveDiff, approveRisky, continueBranch } = request;
  if (continueBranch && request.agentBranch)
    throw new InputError('Give --continue or --agent-branch, not both.');
  const written =
    request.plan === undefined ? undefined : readPlanFile(request.plan, request.cwd, config.secrets);
  const goal =
    request.goal ?? ((request.ticket ?? request.edict) === undefined ? written?.plan.goal : undefined);
  const casts = request.casts ?? (request.edict ?? written) !== undefined;
  const approvedBy = request.approvedBy && oneLine(request.approvedBy, 100);
  const id = newRunId();
  const resolved = await resolveRun(
    config,
    { ...request, goal, casts, agentBranch: continueBranch ?? request.agentBranch },
    id,
  );
  const input = {
    ...resolved.input,
    options: {
      ...resolved.input.options,
      ...{ approvePlan, approveDiff, approveRisky, approvedBy },
      continues: Boolean(continueBranch),
      ...written,
    },
  };
  if (request.beside)
    input.settings = {
      ...input.settings,
      agentBranch: defaultAgentBranch(input.intent.ref, id),
      bumpVersion: false,
    };
  return launch(session, { ...resolved, input }, PIPELINE_WORKFLOW, request.signal);
}

/** Starts a workflow of any type that takes a run's input, or attaches to the open one with this id. */
export async function launch(
  session: Session,
  resolved: ResolvedRun,
  type: string,
  signal?: AbortSignal,
): Promise<StartedRun> {
  const { input, workflowId } = resolved;
  const { id } = input;
  const notes = [...resolved.notes, ...(await readyToStart(session, id, resolved.secrets))];
  const client = await session.temporal();
  try {
    signal?.throwIfAborted();
    return {
      id,
      input,
      notes,
      workflowId,
      runId: await startWorkflow(client, workflowId, input, type),
      attached: false,
    };
  } catch (error) {
    await takeKeysBack(session, id);
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    const { runId, status } = executionOf(await client.workflow.getHandle(workflowId).describe());
    return { id: status.id, input, notes: [], workflowId, runId, attached: true };
  }
}
