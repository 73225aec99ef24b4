import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import pLimit from 'p-limit';
import { FinalError, InputError, messageOf } from '../domain/errors.ts';
import { engagedIn, PROGRAMME_WORKFLOW, type ProgrammeRunStatus } from '../domain/programme-run.ts';
import { type Ticket, type Tickets, trimTicket } from '../domain/programme-tickets.ts';
import { STATUS_MEMO } from '../domain/protocol.ts';
import { redact } from '../domain/redact.ts';
import type { RunInput } from '../domain/run-input.ts';
import { NO_MODEL_KEY } from '../domain/secrets.ts';
import type { RunStatus } from '../domain/status.ts';
import { oneLine } from '../domain/text.ts';
import { type Luggage, unpack } from '../steps/arrive.ts';
import { lookAtProject, type Seen, type Target } from '../steps/foreman-look.ts';
import type { Host } from '../steps/host.ts';
import { readerEnvironment, readerSite } from '../steps/reader-site.ts';
import { movePins } from '../steps/upstream-pins.ts';
import { ensureUpstreams, REPOS_AT_ONCE } from '../steps/upstreams.ts';
import { executionOf } from '../temporal/read-status.ts';
import { attempting } from './attempt.ts';

export type { Target };

export interface Looked extends Seen {
  /** `lasting` will not pass by itself. */
  problem?: { reason: string; lasting: boolean };
}

export interface Ended extends Pick<
  RunStatus,
  'id' | 'phase' | 'branch' | 'pr_url' | 'current_sha' | 'error'
> {
  tickets?: Ticket[];
}

/** Any worker can do these, with the keys of `id`. */
export interface ForemanErrands {
  /** One answer for each target. One that cannot be read does not hide the others. */
  lookAtProjects(id: string, targets: Target[]): Promise<Looked[]>;
  /** Those of the runs that have ended, and the projects at which a run of the whole programme is at work. */
  lookAtRuns(id: string, programme: string, runs: string[]): Promise<{ ended: Ended[]; engaged: string[] }>;
}

/** These need the run's host. */
export interface ForemanActivities {
  prepareSurvey(input: RunInput, luggage?: Luggage): Promise<void>;
  readTickets(run: string, step: string): Promise<Ticket[]>;
  /** Returns `head`, with its pins at the upstreams' commits. */
  ensurePinsMoved(run: string, step: string, head: string): Promise<string>;
}

async function endOf(id: string): Promise<Ended[]> {
  const handle = Context.current().client.workflow.getHandle(`run-${id}`);
  try {
    const described = await handle.describe();
    if (described.status.name === 'RUNNING') return [];
    const { phase, branch, pr_url, current_sha, error } = executionOf(described).status;
    const result = described.status.name === 'COMPLETED' ? ((await handle.result()) as Ended) : undefined;
    return [{ id, phase, branch, pr_url, current_sha, error, tickets: result?.tickets }];
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
    const gone = 'Temporal no longer has this run.';
    return [{ id, phase: 'failed', branch: '', pr_url: null, current_sha: null, error: gone }];
  }
}

async function engagedProjects(programme: string): Promise<string[]> {
  const query = `WorkflowType = '${PROGRAMME_WORKFLOW}' AND ExecutionStatus = 'Running'`;
  const { workflow } = Context.current().client;
  const engaged: string[] = [];
  // The memo in Temporal's list can be an old one.
  for await (const { workflowId, memo } of workflow.list({ query })) {
    if ((memo?.[STATUS_MEMO] as ProgrammeRunStatus).programme !== programme) continue;
    const described = await workflow.getHandle(workflowId).describe();
    engaged.push(...engagedIn(described.memo![STATUS_MEMO] as ProgrammeRunStatus));
  }
  return engaged;
}

export function foremanErrands(host: Host): ForemanErrands {
  return {
    lookAtProjects: (id, targets) =>
      attempting(host, id, ({ signal }) =>
        pLimit(REPOS_AT_ONCE).map(targets, (target) =>
          lookAtProject(host, id, target, signal).catch((error: unknown): Looked => {
            signal.throwIfAborted();
            const reason = oneLine(redact(messageOf(error), host.secrets(id)), 400);
            return { problem: { reason, lasting: error instanceof FinalError } };
          }),
        ),
      ),

    lookAtRuns: (id, programme, runs) =>
      attempting(host, id, async () => {
        const [ended, engaged] = await Promise.all([
          Promise.all(runs.map(endOf)),
          engagedProjects(programme),
        ]);
        return { ended: ended.flat(), engaged };
      }),
  };
}

export function foremanActivities(host: Host): ForemanActivities {
  return {
    prepareSurvey: (input, luggage) =>
      attempting(host, input.id, async ({ signal }) => {
        if (luggage) await unpack(host, input.id, luggage);
        if (host.sites.contextOf(input.id)) return;
        if (!host.secrets(input.id).model) throw new InputError(NO_MODEL_KEY);
        const environment = await readerEnvironment(host, input);
        await ensureUpstreams(host, input, await host.backends.get(environment.backend), signal);
        const { base: branch, commit } = input.options!.upstreams![0]!;
        const site = await readerSite(
          host,
          { input, environment, base: { branch, commit }, start: commit },
          signal,
        );
        await host.sites.save(site.context);
      }),

    readTickets: (run, step) =>
      attempting(host, run, async () => {
        const { result } = (await host.sites.open(run)).record(step, 'agent')!;
        return (result as Tickets).projects.map(trimTicket);
      }),

    ensurePinsMoved: (run, step, head) =>
      attempting(host, run, async () => movePins(await host.sites.open(run), step, head)),
  };
}
