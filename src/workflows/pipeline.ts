import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  defineQuery,
  defineSignal,
  isCancellation,
  setHandler,
  sleep,
} from '@temporalio/workflow';
import type { Prepared } from '../activities/control-activities.ts';
import type { Proven } from '../domain/follow-up.ts';
import { type Answer, HOLDER_QUERY, type Move, SIGNALS, STATUS_QUERY } from '../domain/protocol.ts';
import type { RunInput } from '../domain/run-input.ts';
import type { RunStatus } from '../domain/status.ts';
import { clip } from '../domain/text.ts';
import { checkTheBase } from './baseline.ts';
import { Change } from './change.ts';
import { deliver, type Ending } from './delivery.ts';
import { heedEdict } from './edict.ts';
import { handOver } from './hand-over.ts';
import { findHost, type Journey, luggageOf, pauseUnlessAttended } from './placement.ts';
import { adopt, type AgreedPlan, agreeOnPlan } from './planning.ts';
import { playRound } from './round.ts';
import { causeOf, Run } from './run.ts';

const WAIT_FOR_A_LOST_HOST = '15 seconds';

/** Turns a ticket into a pull request. */
export function pipelineWorkflow(input: RunInput): Promise<RunStatus & { proven?: Proven }> {
  return conduct(input, ticketToPullRequest);
}

type Work = (run: Run, journey: Journey) => Promise<Ending>;

/** What every kind of run has around its work: signals, moves between hosts, and its end. */
export async function conduct(
  input: RunInput,
  work: Work,
  run = new Run(input),
): Promise<RunStatus & { proven?: Proven }> {
  const scope = new CancellationScope();
  setHandler(defineSignal<[string]>(SIGNALS.steer), (text) => run.onSteer(text));
  setHandler(defineSignal<[Answer]>(SIGNALS.answer), (answer) => run.onAnswer(answer));
  setHandler(defineSignal(SIGNALS.abandon), () => scope.cancel());
  setHandler(defineQuery<RunStatus>(STATUS_QUERY), () => run.status);
  setHandler(defineQuery<string | null>(HOLDER_QUERY), () =>
    scope.consideredCancelled ? null : run.status.host,
  );

  let ending: Ending;
  try {
    ending = await scope.run(() => onOneHostOrAnother(run, work));
  } catch (error) {
    // Anything else is a fault in this code. Temporal keeps the run until a mended worker takes it.
    if (!isCancellation(error) && !(error instanceof ActivityFailure)) throw error;
    const { message, type } = causeOf(error);
    ending = scope.consideredCancelled
      ? { phase: 'abandoned', summary: 'The run was abandoned.' }
      : { phase: 'failed', summary: message };
    run.update({ error: ending.phase === 'failed' ? message : null, bad_input: type === 'InputError' });
  }
  await CancellationScope.nonCancellable(() => finish(run, ending));
  if (ending.phase === 'failed') throw ApplicationFailure.nonRetryable(ending.summary);
  return { ...run.status, proven: ending.proven };
}

/** `resume --elsewhere` cuts the work on one host short, and it begins again on another. */
async function onOneHostOrAnother(run: Run, work: Work): Promise<Ending> {
  const journey: Journey = { moves: 0 };
  const { intent, repo, settings } = run.input;
  run.tell({
    type: 'workflow_started',
    ...{ goal: intent.goal, repo: repo.name, branch: settings.agentBranch, budget_usd: settings.budgetUsd },
    base: settings.baseBranch ?? 'the default branch',
  });
  for (;;) {
    const stay = new CancellationScope();
    let left: Promise<void> | undefined;
    const whole = CancellationScope.current();
    setHandler(defineSignal<[Move]>(SIGNALS.move), ({ from, spend }) => {
      if (from !== run.status.host || whole.consideredCancelled) return;
      Object.assign(journey, { lastHost: from, moves: journey.moves + 1 });
      stay.cancel();
      left = CancellationScope.nonCancellable(() => run.leaveHost(spend));
    });
    try {
      return await stay.run(() => work(run, journey));
    } catch (error) {
      if (!left) throw error;
      await left;
    }
  }
}

async function ticketToPullRequest(run: Run, journey: Journey): Promise<Ending> {
  await findHost(run, journey);
  const prepared = await prepare(run, journey);
  const { round } = run.input.options ?? {};
  if (round) return playRound(run, prepared, round);
  await heedEdict(run);
  // A second plan may have raised the risk of what was pushed.
  const { tasks: _, ...weight } = run.pushed.find(({ commit }) => commit === prepared.pushed)?.outline ?? {};
  const planning = async (): Promise<AgreedPlan> =>
    journey.plan
      ? adopt(run, { ...journey.plan, ...weight }, journey.plan.approved)
      : (journey.plan = await agreeOnPlan(run, prepared.start));
  const [plan, baseline] = await Promise.all([planning(), checkTheBase(run, prepared)]);
  run.tell({
    ...{ type: 'task_completed', task_id: 'plan', files_changed: [], success: true, phase: 'planning' },
    baseline_tests_passed: baseline?.passed ?? null,
    baseline_tests_failed: baseline?.failed ?? null,
  });

  const change = new Change(run, prepared, plan);
  const ending = await deliver(run, change, await change.complete());
  if (ending.proven) await handOver(run, change.outline, ending.proven);
  return ending;
}

async function prepare(run: Run, journey: Journey): Promise<Prepared> {
  const luggage = luggageOf(run, journey);
  const check = (): Promise<Prepared> =>
    run.control('Check the repo, the keys and the toolchain').prepareRun(run.input, luggage);
  const prepared = await pauseUnlessAttended(run, check);
  run.update({ base_branch: prepared.baseBranch, current_sha: prepared.pushed ?? prepared.start });
  return prepared;
}

async function finish(run: Run, { phase, summary }: Ending): Promise<void> {
  const { status } = run;
  const ended = {
    ...status,
    phase,
    inbox: [],
    blocked_reason: null,
    current_task: null,
    ended_at: new Date().toISOString(),
  };
  run.update({ inbox: [] });
  // A run can be given up because its host is gone. That host's janitor cleans up if it comes back.
  let isGivenUp = phase === 'abandoned';
  for (const signal of [SIGNALS.abandon, SIGNALS.move])
    setHandler(defineSignal(signal), () => void (isGivenUp = true));
  const patience = condition(() => isGivenUp).then(() => sleep(WAIT_FOR_A_LOST_HOST));
  if (status.host) {
    const cleared = run.control('End the sandboxes, and write the record').ensureFinished(ended);
    await Promise.race([cleared.catch(() => undefined), patience]);
  }
  run.enter(phase);
  if (phase === 'failed' || phase === 'abandoned')
    run.tell({ type: 'workflow_failed', error: clip(summary, 300) });
  else {
    const tasks_completed = status.tasks.filter(({ state }) => state === 'done').length;
    run.tell({
      type: 'workflow_completed',
      summary,
      final_commit: status.current_sha!,
      tasks_completed,
      pr_url: status.pr_url,
      cost_usd: status.cost_usd,
    });
  }
  await Promise.race([run.courier.drained(), patience]);
  if (run.funding) await run.funding.report(true);
  run.update({ ended_at: ended.ended_at });
  await run.published();
}
