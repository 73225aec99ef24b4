import { getExternalWorkflowHandle } from '@temporalio/workflow';
import type { Opening, SavedStint, Verdict } from '../activities/session-activities.ts';
import { SESSION_ROLE } from '../domain/roles.ts';
import type { RunInput } from '../domain/run-input.ts';
import { defaultAgentBranch } from '../domain/run-template.ts';
import { DESK_SIGNALS, type SessionOptions, type SessionReport } from '../domain/schedule.ts';
import { newRunId } from '../domain/start-options.ts';
import type { RunStatus } from '../domain/status.ts';
import { MAX_HAND_OFFS } from '../domain/stint.ts';
import { oneLine, plural } from '../domain/text.ts';
import { testTheBase } from './baseline.ts';
import { Change } from './change.ts';
import { deliver, type Ending } from './delivery.ts';
import { handOver } from './hand-over.ts';
import { launch } from './launch.ts';
import { conduct } from './pipeline.ts';
import { findHost, luggageOf } from './placement.ts';
import { adopt } from './planning.ts';
import { SessionRun, type Stop, withoutAdvice } from './session-run.ts';

/** One autonomous session: task after task from the state files, each saved, gated and delivered before the next. */
export function sessionWorkflow(input: RunInput): Promise<RunStatus> {
  const run = new SessionRun(input);
  const work: Parameters<typeof conduct>[1] = async (_, journey) => {
    const unfunded = await run.untilStopped(() => findHost(run, journey));
    if (unfunded) {
      run.update({ outcome: `No session ran. ${unfunded.text.split('. ')[0]}.`, current_sha: '' });
      return { phase: 'no_change', summary: run.status.outcome! };
    }
    const { base, delivery, ...opening } = await run
      .host('Bring the working branch up to date')
      .ensureSessionOpened(input, luggageOf(run, journey));
    run.update({ base_branch: base, current_sha: opening.head });
    return new Shift(run, opening, delivery).complete();
  };
  return conduct(input, work, run);
}

class Shift {
  private readonly options: SessionOptions;
  private head: string;
  private stop: Stop | undefined;
  private progressed = false;
  private handOffs = 0;
  private hasBaseline = false;
  private awaitsMerge = false;

  constructor(
    private readonly run: SessionRun,
    private readonly opening: Opening,
    private readonly delivery: string,
  ) {
    this.options = run.input.options!.session!;
    this.head = opening.head;
    // The proof says what the base is worth, and mending it may be the very task.
    run.acceptsRedBase = true;
  }

  async complete(): Promise<Ending> {
    const { options } = this;
    for (let goesOn = true; goesOn;) {
      const stint = await this.stint();
      if (!options.desk) break;
      await this.handOff(stint.handed);
      const isDone = stint.claims.length > 0 && (await this.prove(stint));
      this.progressed = stint.progressed || isDone;
      goesOn = !this.stop && this.progressed && stint.result!.more_to_do;
      if (goesOn && stint.turnsLeft <= 0) {
        this.stop = { text: `It has used its ${plural(options.maxTurns, 'turn')}.`, isFault: false };
        goesOn = false;
      }
    }
    return this.end();
  }

  /** One conversation. However it ends, what it leaves is saved. */
  private async stint(): Promise<SavedStint> {
    const { run, head } = this;
    const { id } = run.input;
    const step = run.nextName('stint');
    const job = { step, role: SESSION_ROLE, assignment: 'stint', commit: head } as const;
    let commit: string | undefined;
    run.enter('executing');
    this.stop = await run.untilStopped(async () => {
      await run.host('Read the state files').ensureBriefed(id, head, step, this.opening);
      ({ commit } = await run.agent({ ...job, material: step }));
    });
    if (this.stop)
      run.courier.post({ type: 'step_finished', step, ok: false, text: oneLine(this.stop.text, 300) });
    const { commit: work, refusal } = commit
      ? { commit }
      : await run.host('Fetch the unfinished work').ensureRescued(id, job);
    // As a fault, so that the workspace is kept.
    if (refusal)
      this.stop = {
        text: `Only the state files were saved, and none of this task’s new work. ${withoutAdvice(refusal)}`,
        isFault: true,
      };
    const runs = Array.from({ length: MAX_HAND_OFFS - this.handOffs }, newRunId);
    const saved = await run.save('Save the state and the work', (host) =>
      host.ensureStintSaved(id, head, step, work, runs),
    );
    this.head = saved.head;
    return saved;
  }

  private async handOff(handed: SavedStint['handed']): Promise<void> {
    const { id, repo, settings } = this.run.input;
    this.handOffs += handed.length;
    const launches = handed.map(({ run, task, request, criteria }) => {
      const goal = `${request}\n\nAcceptance criteria:\n${criteria.map((each) => `- ${each}`).join('\n')}`;
      return launch({ id, host: this.run.status.host }, `run-${run}`, {
        ...{ id: run, repo, intent: { title: oneLine(task, 100), goal, criteria, ref: `session-${id}` } },
        settings: {
          ...settings,
          budgetUsd: this.options.handOffBudgetUsd,
          agentBranch: defaultAgentBranch('run', run),
        },
      });
    });
    // The desk puts a task whose run never started back into the backlog.
    await Promise.allSettled(launches);
    await this.report({ handed: handed.map(({ task, run }) => ({ task, run })) });
  }

  /** Puts the work through the pipeline's own checks, and delivers it. Returns whether the tasks are done. */
  private async prove({ claims, result }: SavedStint): Promise<boolean> {
    const { run } = this;
    const { id, settings } = run.input;
    const step = run.nextName('claim');
    const verdict: Verdict = { claims };
    run.update({ current_sha: this.head });
    this.stop = await run.untilStopped(async () => {
      const { prepared, intent } = await run
        .host('Set the work apart')
        .ensureProposed(id, this.head, step, claims);
      await this.leaveApprovalAlone();
      if (!this.hasBaseline) await testTheBase(run, prepared);
      this.hasBaseline = true;
      const { risk_class = 'low', change_type = 'feature' } = result!;
      const plan = await adopt(run, { goal: intent.title, risk_class, change_type, tasks: [] }, false);
      const change = new Change(run, prepared, plan);
      const finished = await change.polish();
      if (!finished) {
        const { objections } = await change.prove();
        if (objections.length > 0) await run.ask(objections.map(({ text }) => text).join('\n'));
        return;
      }
      await this.leaveApprovalAlone();
      const { proven } = await deliver(run, change, finished);
      if (!proven) return run.ask('The base has moved, and holds this work already.');
      verdict.delivered = { url: run.status.pr_url };
      const input = { ...run.input, intent, settings: { ...settings, agentBranch: this.delivery } };
      await handOver({ input, status: run.status }, change.outline, proven);
    });
    const { current_sha } = run.status;
    Object.assign(verdict, {
      stopped: this.stop?.text,
      commit: current_sha === this.head ? undefined : current_sha,
    });
    const { head, done } = await run.save('Record the verdict', (host) =>
      host.ensureVerdictSaved(id, this.head, step, verdict),
    );
    this.head = head;
    const tasks = (done ? claims : []).map((description, index) => ({
      ...{
        id: `${step}.${index + 1}`,
        description: oneLine(description, 200),
        depends_on: [],
        state: 'done' as const,
      },
    }));
    run.update({ delivering: false, tasks: [...run.status.tasks, ...tasks] });
    for (const task of tasks)
      run.tell({ type: 'task_completed', task_id: task.description, files_changed: [], success: true });
    return done;
  }

  /** A push would change what a person has approved, and follow-up may merge on that approval. */
  private async leaveApprovalAlone(): Promise<void> {
    const { run } = this;
    this.awaitsMerge = await run.host('Look for an approval').isDeliveryApproved(run.input.id, this.head);
    if (this.awaitsMerge)
      await run.ask('The pull request is approved, so further work waits until it is merged.');
  }

  private async end(): Promise<Ending> {
    const { run, stop, progressed, awaitsMerge } = this;
    const { id, tasks, pr_url } = run.status;
    const text = stop ? `The session stopped. ${oneLine(stop.text, 600)}` : 'The session came to its end.';
    const report = await run.save('Close the worklog', (host) =>
      host.ensureEndSaved(id, this.head, this.opening, {
        text,
        mayRest: !stop || awaitsMerge,
        progressed: progressed && !awaitsMerge,
      }),
    );
    await this.report(report);
    const done = `${plural(tasks.length, 'task')} done${pr_url ? `, in ${pr_url}` : ''}`;
    const summary = `${text} ${done}. Its state and work are on ${this.options.branch}.`;
    run.update(stop?.isFault ? { error: summary } : { outcome: summary });
    return { phase: stop?.isFault ? 'failed' : 'done', summary };
  }

  private async report(report: SessionReport): Promise<void> {
    const { desk, name } = this.options;
    // A desk that is gone has nobody to tell.
    if (desk)
      await getExternalWorkflowHandle(desk)
        .signal(DESK_SIGNALS.report, name, report)
        .catch(() => undefined);
  }
}
