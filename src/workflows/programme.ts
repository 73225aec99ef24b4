import {
  ActivityFailure,
  condition,
  defineSignal,
  setHandler,
  sleep,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import type { FollowUpActivities } from '../activities/follow-up-activities.ts';
import type { ForemanErrands } from '../activities/foreman-activities.ts';
import { BatchBoard, type BatchTicket, isSettled, wentWrong } from '../domain/batch.ts';
import type { FollowUpStatus } from '../domain/follow-up.ts';
import { Graph } from '../domain/programme.ts';
import { type Claim, FUNDS_SIGNAL, GRANT_SIGNAL, Pool } from '../domain/programme-budget.ts';
import {
  BUDGET_SIGNAL,
  LANDED_SIGNAL,
  mergeOrderText,
  type ProgrammeRunInput,
  type ProgrammeRunStatus,
  programmeStatus,
  queueTickets,
  templateFor,
} from '../domain/programme-run.ts';
import { surveyInput, type Ticket } from '../domain/programme-tickets.ts';
import { SIGNALS, STATUS_MEMO, SURVEY_WORKFLOW } from '../domain/protocol.ts';
import { parsePullRequestUrl } from '../domain/pull-request.ts';
import type { RunInput } from '../domain/run-input.ts';
import { runOf } from '../domain/run-template.ts';
import { newRunId } from '../domain/start-options.ts';
import type { EndPhase, RunStatus } from '../domain/status.ts';
import { oneLine } from '../domain/text.ts';
import type { Upstream } from '../domain/upstream.ts';
import { nearHost } from './activities.ts';
import { tellIfOpen } from './funding.ts';
import { type Errands, launch } from './launch.ts';
import { causeOf } from './run.ts';

type Result = Partial<RunStatus> & { tickets?: Ticket[] };

const LOOKS = 4;
/** A follow-up that was asked for nothing else still keeps the pins. */
const ONLY_PINS = {
  rounds: 0,
  bots: [],
  merge: 'never' as const,
  mergeMethod: 'squash' as const,
  onlyPins: true,
};

class ProgrammeRun {
  readonly status: ProgrammeRunStatus;
  readonly pool: Pool;
  private readonly graph: Graph;
  /** Each project as its downstreams are to see it. */
  private readonly upstreams = new Map<string, Omit<Upstream, 'direct'>>();
  /** The workflow of each run that may still spend, rounds included. */
  private readonly spenders = new Map<string, string>();
  private readonly landings = new Map<string, FollowUpStatus['state']>();
  private board = new BatchBoard([]);
  private tickets: Ticket[] = [];
  private abandoned = false;
  private published = '';

  constructor(private readonly input: ProgrammeRunInput) {
    this.status = programmeStatus(input);
    this.pool = new Pool(input.budgetUsd);
    this.graph = new Graph(input.programme);
  }

  async complete(): Promise<void> {
    const error = (await this.readBases()) ?? (await this.split());
    if (error) return this.publish({ phase: this.abandoned ? 'abandoned' : 'failed', error });
    const { board } = this;
    this.publish({ phase: 'building' });
    for (;;) {
      await condition(() => board.next() !== undefined || board.outcomes.every(isSettled));
      const ticket = board.next();
      if (!ticket) break;
      const reason = this.abandoned ? 'The programme’s run was abandoned.' : board.obstacle(ticket);
      if (reason) board.note(ticket, { state: 'skipped', reason });
      else void this.build(ticket);
    }
    await this.announce();
    // Only a run that delivered has a follow-up, to say how its pull request ends.
    const isOpen = (): boolean =>
      board.outcomes.some(({ state, run, pr_url }) => state === 'done' && pr_url && !this.landings.has(run!));
    if (isOpen() && !this.abandoned) this.publish({ phase: 'merging' });
    await condition(() => this.abandoned || !isOpen());
    this.publish({
      phase: this.abandoned ? 'abandoned' : board.outcomes.some(wentWrong) ? 'failed' : 'done',
    });
  }

  abandon(): void {
    this.abandoned = true;
    for (const workflowId of this.spenders.values()) void tellIfOpen(workflowId, SIGNALS.abandon);
  }

  onClaim(claim: Claim): void {
    const budgetUsd = this.pool.settle(claim, this.sharers);
    if (claim.ended) this.spenders.delete(claim.run);
    else {
      this.spenders.set(claim.run, claim.workflowId);
      void tellIfOpen(claim.workflowId, GRANT_SIGNAL, budgetUsd);
    }
    this.relieve();
  }

  onLanded(run: string, state: FollowUpStatus['state']): void {
    this.landings.set(run, state);
    this.publish();
  }

  /** Gives what has come free to the runs that wait for it. */
  relieve(): void {
    for (const run of this.pool.wanting.filter((each) => this.spenders.has(each)))
      if (this.pool.freeUsd > 0)
        void tellIfOpen(this.spenders.get(run)!, GRANT_SIGNAL, this.pool.grant(run, this.sharers));
    this.publish();
  }

  /** Something is always kept back for the runs that come next. */
  private get sharers(): number {
    return (
      Math.min(this.board.outcomes.filter((each) => !isSettled(each)).length, 2 * this.input.concurrency) + 1
    );
  }

  /** Returns what went wrong, if anything. */
  private async readBases(): Promise<string | undefined> {
    const { id, programme, templates } = this.input;
    const targets = templates.map(({ repo, settings }) => ({ repo, base: settings.baseBranch }));
    for (let looks = 1; ; looks++) {
      const seen = await this.errand('Read each base', (errands) => errands.lookAtProjects(id, targets));
      const lost = seen.findIndex(({ problem }) => problem);
      const problem = seen[lost]?.problem;
      if (problem && (problem.lasting || looks === LOOKS))
        return `${programme.projects[lost]}: ${problem.reason}`;
      if (!problem) {
        for (const [at, name] of programme.projects.entries()) {
          const { base, tip } = seen[at]!.sight!;
          this.upstreams.set(name, { name, repo: templates[at]!.repo, base, before: tip, commit: tip });
        }
        return undefined;
      }
      await sleep(2000 * looks);
    }
  }

  private async split(): Promise<string | undefined> {
    const { input, graph } = this;
    const { name: programme, deps } = input.programme;
    const survey = { programme, deps, projects: graph.order.map((name) => ({ name, causes: [] })) };
    const upstreams = graph.order.map((name) => ({ ...this.upstreams.get(name)!, direct: true }));
    const run = surveyInput(newRunId(), templateFor(input, graph.order[0]!), input.goal, {
      survey,
      upstreams,
    });
    this.publish({ survey: run.id });
    const { tickets, phase, error } = await this.conduct(`run-${run.id}`, run, SURVEY_WORKFLOW);
    if (!tickets) return error ?? `The run ${run.id}, which was to split the goal, was ${phase}.`;
    this.tickets = tickets;
    this.board = new BatchBoard(queueTickets(graph, tickets, input), input.concurrency);
    return undefined;
  }

  private async build(ticket: BatchTicket): Promise<void> {
    const { graph, board } = this;
    const { name } = ticket;
    const run = runOf(this.input.templates[ticket.template]!, ticket, newRunId());
    const upstreams = graph
      .ancestorsOf(name)
      .map((each) => ({ ...this.upstreams.get(each)!, direct: graph.upstreamsOf(name).includes(each) }));
    run.options = { ...run.options, upstreams };
    run.settings.followUp ??= ONLY_PINS;
    board.note(ticket, { state: 'started', run: run.id });
    const {
      phase,
      branch = null,
      pr_url = null,
      cost_usd = 0,
      current_sha,
      error,
    } = await this.conduct(ticket.workflowId, run);
    if (phase === 'done') {
      const unmerged = { branch: branch!, pull: pr_url };
      this.upstreams.set(name, { ...this.upstreams.get(name)!, commit: current_sha!, unmerged });
    }
    const reason = error ? oneLine(error, 200) : null;
    board.note(ticket, { state: phase as EndPhase, branch, pr_url, cost_usd, reason });
    this.publish();
  }

  /** Sees one run through, on the programme's budget. */
  private async conduct(workflowId: string, run: RunInput, type?: string): Promise<Result> {
    const { id } = this.input;
    if (this.abandoned) return { phase: 'abandoned' };
    run.settings.budgetUsd = this.pool.grant(run.id, this.sharers);
    run.options = { ...run.options, funder: { id, workflowId: workflowInfo().workflowId } };
    let result: Result;
    try {
      const child = (await launch(this.input, workflowId, run, type))!;
      this.spenders.set(run.id, workflowId);
      if (this.abandoned) this.abandon();
      this.publish();
      result = await child
        .result()
        .catch(() =>
          this.errand('Read how a run ends', (errands) =>
            errands.untilRunEnds(id, workflowId, child.firstExecutionRunId),
          ),
        );
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      result = { phase: 'failed', error: causeOf(error).message };
    }
    this.onClaim({
      run: run.id,
      workflowId,
      budgetUsd: result.budget_usd ?? 0,
      spentUsd: result.cost_usd ?? 0,
      ended: true,
    });
    return result;
  }

  /** Each pull request gets the links to the others. One that is locked must not hold up the rest. */
  private async announce(): Promise<void> {
    const { input, status, board } = this;
    const delivered = board.outcomes.filter(({ state }) => state === 'done');
    this.publish({ merge_order: this.graph.stages(delivered.map(({ ticket }) => ticket)) });
    const comments = delivered.flatMap(({ ticket: project, pr_url }) => {
      const pullRequest = parsePullRequestUrl(pr_url ?? '')?.number;
      if (!pullRequest || board.outcomes.length < 2) return [];
      const followed = { id: input.id, repo: templateFor(input, project).repo, pullRequest };
      return this.errand('State the merge order', (errands) =>
        errands.ensureCommented(followed, `programme-${input.id}`, mergeOrderText(status, project)),
      );
    });
    const digest = {
      source: `programme ${status.programme}`,
      cost_usd: status.cost_usd,
      tickets: board.outcomes,
    };
    await Promise.allSettled([
      ...comments,
      this.errand('Send the digest', (errands) =>
        errands.ensureTold(input.id, 'digest', {
          type: 'batch_completed',
          ...digest,
          programme: status.programme,
        }),
      ),
    ]);
  }

  private publish(changes: Partial<ProgrammeRunStatus> = {}): void {
    const outcomes = new Map(this.board.outcomes.map(({ ticket, ...outcome }) => [ticket, outcome]));
    const projects = this.graph.order.flatMap((project): ProgrammeRunStatus['projects'] => {
      const [ticket, outcome] = [
        this.tickets.find((each) => each.project === project),
        outcomes.get(project),
      ];
      const blank = { title: '', run: null, branch: null, pr_url: null, cost_usd: 0 };
      if (!outcome) return ticket ? [{ project, ...blank, state: 'unaffected', reason: ticket.reason }] : [];
      const landing = this.landings.get(outcome.run!);
      return [
        {
          project,
          ...outcome,
          state: landing === 'merged' || landing === 'closed' ? landing : outcome.state,
        },
      ];
    });
    Object.assign(this.status, changes, {
      projects,
      budget_usd: this.pool.totalUsd,
      cost_usd: this.pool.spentUsd,
    });
    if (JSON.stringify(this.status) !== this.published) upsertMemo({ [STATUS_MEMO]: this.status });
    this.published = JSON.stringify(this.status);
  }

  private errand<T>(
    summary: string,
    call: (errands: Errands & ForemanErrands & FollowUpActivities) => Promise<T>,
  ): Promise<T> {
    return nearHost(this.input.host, summary, call);
  }
}

/** One goal across a programme's repos. It stays until the last pull request has ended, since it holds their budget. */
export async function programmeWorkflow(input: ProgrammeRunInput): Promise<ProgrammeRunStatus> {
  const run = new ProgrammeRun(input);
  setHandler(defineSignal(SIGNALS.abandon), () => run.abandon());
  setHandler(defineSignal<[Claim]>(FUNDS_SIGNAL), (claim) => run.onClaim(claim));
  setHandler(defineSignal<[string, FollowUpStatus['state']]>(LANDED_SIGNAL), (id, state) =>
    run.onLanded(id, state),
  );
  setHandler(defineSignal<[number]>(BUDGET_SIGNAL), (totalUsd) => {
    run.pool.totalUsd = totalUsd;
    run.relieve();
  });
  await run.complete();
  return run.status;
}
