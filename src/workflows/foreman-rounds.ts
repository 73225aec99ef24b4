import { ActivityFailure, upsertMemo } from '@temporalio/workflow';
import type { Ended, ForemanErrands, Looked } from '../activities/foreman-activities.ts';
import { Cascade, type Changes, waitsForPerson } from '../domain/cascade.ts';
import {
  ACTIONS,
  cascadeIntent,
  type CascadeEntry,
  type ForemanMemory,
  type ForemanSettings,
  foremanStatus,
  itemIdOf,
} from '../domain/foreman.ts';
import { carryOver } from '../domain/foreman-memory.ts';
import { Graph } from '../domain/programme.ts';
import { templateFor } from '../domain/programme-run.ts';
import { surveyInput } from '../domain/programme-tickets.ts';
import { type Answer, STATUS_MEMO, SURVEY_WORKFLOW } from '../domain/protocol.ts';
import type { RunInput } from '../domain/run-input.ts';
import { runOf } from '../domain/run-template.ts';
import { newRunId } from '../domain/start-options.ts';
import { oneLine } from '../domain/text.ts';
import type { Upstream } from '../domain/upstream.ts';
import { nearHost } from './activities.ts';
import { type Errands, launch } from './launch.ts';
import { causeOf } from './run.ts';

/** One agent reads a change once for several projects, but would grow careless over many. */
const JUDGED_TOGETHER = 8;
const LOG_ENTRIES = 200;
/** A fault that may pass by itself reaches the inbox after this long. */
const PATIENCE_MS = 30 * 60_000;

/** What the Foreman does each time that it wakes. The rules are the cascade's. */
export class Foreman {
  private readonly graph: Graph;
  private readonly cascade: Cascade;
  private engaged: string[] = [];
  private published = '';

  constructor(
    readonly settings: ForemanSettings,
    private readonly memory: ForemanMemory,
    private readonly wake: () => void,
  ) {
    this.graph = new Graph(settings.programme);
    this.cascade = new Cascade(this.graph, memory.members, settings.settleSeconds * 1000);
  }

  renewed(settings: ForemanSettings): Foreman {
    carryOver(this.memory, this.settings, settings);
    return new Foreman(settings, this.memory, this.wake);
  }

  /** Until the next look, which comes sooner while a burst settles. */
  get restMs(): number {
    const { intervalSeconds, settleSeconds } = this.settings;
    const quietIn = Object.values(this.memory.members)
      .map(({ pending }) => (pending?.lastAt ?? 0) + settleSeconds * 1000 - Date.now())
      .filter((ms) => ms > 0);
    return Math.max(1000, Math.min(intervalSeconds * 1000, ...quietIn));
  }

  async round(answers: Answer[], now: { hurried: boolean; isStopping: () => boolean }): Promise<void> {
    const { cascade, memory, settings } = this;
    for (const answer of answers.splice(0)) await this.onAnswer(answer);
    try {
      const working = this.graph.order.flatMap((name) => cascade.of(name).work ?? []);
      const runs = new Set(
        working.filter(({ stage }) => stage === 'judging' || stage === 'running').map(({ run }) => run),
      );
      await this.lookAtProjects(now.hurried);
      if (!cascade.isIdle) {
        const { ended, engaged } = await this.errand('Look at the runs', (errands) =>
          errands.lookAtRuns(settings.id, settings.programme.name, [...runs]),
        );
        this.engaged = engaged;
        for (const ending of ended) if (!now.isStopping()) await this.onEnded(ending);
      }
    } catch (error) {
      // The next round tries again.
      if (error instanceof ActivityFailure) return;
      throw error;
    }
    const isReadable = (name: string): boolean =>
      [name, ...this.graph.ancestorsOf(name)].every(
        (each) => cascade.of(each).tip && !Object.hasOwn(memory.problems, each),
      );
    const ready = cascade.ready(now.hurried ? Infinity : Date.now(), this.engaged).filter(isReadable);
    while (ready.length > 0 && !now.isStopping()) await this.judge(ready.splice(0, JUDGED_TOGETHER));
    if (memory.mode === 'once' && cascade.isIdle && Object.keys(memory.problems).length === 0)
      memory.mode = 'stopped';
  }

  /** Saves the status, and tells people of each new inbox item. */
  async publish(): Promise<void> {
    const { settings, memory, graph, cascade, engaged } = this;
    const status = foremanStatus(settings, memory, { graph, cascade, engaged });
    if (JSON.stringify(status) === this.published) return;
    this.published = JSON.stringify(status);
    upsertMemo({ [STATUS_MEMO]: status });
    const told = memory.told ?? [];
    memory.told = status.inbox.map(({ id, since }) => `${id} ${since}`);
    for (const [at, { id: item, repo, title, reason, actions }] of status.inbox.entries()) {
      const key = memory.told[at]!;
      const event = {
        item,
        actions,
        phase: 'awaiting_hitl' as const,
        blocked_reason: `${repo}: ${title}\n${reason}`,
      };
      if (!told.includes(key))
        await this.errand('Tell people', (errands) =>
          errands.ensureTold(settings.id, key, { type: 'hitl_required', ...event }),
        ).catch(() => undefined);
    }
  }

  private async lookAtProjects(hurried: boolean): Promise<void> {
    const { cascade, memory, settings, graph } = this;
    const targets = graph.order.map((name) => {
      const { repo, settings: own } = templateFor(settings, name);
      const { tip, work } = cascade.of(name);
      return {
        repo,
        base: own.baseBranch,
        known: tip,
        offer: work?.stage === 'open' ? work.offer : undefined,
      };
    });
    const looks = await this.errand('Look at the projects', (errands) =>
      errands.lookAtProjects(settings.id, targets),
    );
    for (const [at, name] of graph.order.entries()) {
      const { sight, landing, problem } = looks[at]!;
      this.noteProblem(name, problem);
      if (sight) {
        const { parent, ...kept } = sight;
        if (hurried) cascade.of(name).tip ??= parent;
        memory.sights[name] = kept;
        cascade.see(name, sight.tip, Date.now());
      }
      if (landing === 'merged' || landing === 'closed') {
        const { pull, branch } = cascade.of(name).work!.offer!;
        this.log(name, landing, pull ?? branch);
        cascade.finish(name, landing === 'merged');
      }
    }
  }

  private noteProblem(name: string, problem: Looked['problem']): void {
    const { problems } = this.memory;
    if (!problem) return void delete problems[name];
    const { since = Date.now(), reason = problem.reason } = Object.hasOwn(problems, name)
      ? problems[name]!
      : {};
    const lasting = problem.lasting || Date.now() - since > PATIENCE_MS;
    problems[name] = { since, lasting, reason: problem.lasting ? problem.reason : reason };
  }

  private async onEnded({ id, phase, tickets, branch, pr_url, current_sha, error }: Ended): Promise<void> {
    const { cascade } = this;
    for (const name of this.graph.order.filter((each) => cascade.of(each).work?.run === id)) {
      const work = cascade.of(name).work!;
      if (phase === 'failed' || phase === 'abandoned') this.fail(name, error ?? `It was ${phase}.`);
      else if (work.stage === 'judging') {
        work.ticket = tickets!.find(({ project }) => project === name);
        // It has none if it was renamed meanwhile.
        await (work.ticket ? this.onVerdict(name) : this.judge([name]));
      } else if (phase === 'no_change') {
        this.log(name, 'unaffected', 'Its run found nothing to change.');
        cascade.finish(name);
      } else {
        Object.assign(work, { stage: 'open', offer: { branch, pull: pr_url, commit: current_sha } });
        this.log(name, 'delivered', pr_url ?? branch);
      }
    }
  }

  private async onVerdict(name: string): Promise<void> {
    const work = this.cascade.of(name).work!;
    const { affected, title, reason } = work.ticket!;
    const strategy = this.cascade.strategyFor(name, work);
    if (affected && strategy === 'auto') return this.build(name);
    this.log(name, affected ? ACTIONS[strategy] : 'unaffected', affected ? `${title}. ${reason}` : reason);
    if (affected && strategy === 'notify') Object.assign(work, { stage: 'asking', since: Date.now() });
    else this.cascade.finish(name);
  }

  private async onAnswer({ item, action, text, budgetUsd }: Answer): Promise<void> {
    const { cascade, settings } = this;
    const name = this.graph.order.find((each) => itemIdOf(settings, each, cascade.of(each).work) === item);
    const work = name === undefined ? undefined : cascade.of(name).work;
    if (!name || !work || !waitsForPerson(work)) return;
    if (action === 'reject') {
      this.log(name, 'rejected', text ?? 'A person turned it down.');
      return cascade.finish(name);
    }
    if (!work.ticket) return this.judge([name]);
    if (text) work.ticket.description += `\n\nThe person who approved this adds: ${text}`;
    await this.build(name, budgetUsd);
  }

  private upstream(name: string, changes: Changes | undefined, direct: boolean): Upstream {
    const { base, tip } = this.memory.sights[name]!;
    const { from: before = tip, to: commit = tip } = changes?.ranges[name] ?? {};
    return { name, repo: templateFor(this.settings, name).repo, base, before, commit, direct };
  }

  /** An agent sees each repo at one commit, so only those who have the same changes to take in share one. */
  private async judge(names: string[]): Promise<void> {
    const { cascade, settings } = this;
    const gist = (name: string): string => {
      const changes = cascade.outstanding(name);
      return JSON.stringify(cascade.causes(name, changes).map((cause) => [cause, changes.ranges[cause]]));
    };
    const together = names.filter((name) => gist(name) === gist(names[0]!));
    const changes = cascade.outstanding(names[0]!);
    const causes = cascade.causes(names[0]!, changes);
    const id = newRunId();
    for (const name of together) cascade.beginJudging(name, id, Date.now());
    if (causes.length === 0) together.forEach((name) => cascade.finish(name));
    else {
      const { name: programme, deps } = settings.programme;
      const survey = {
        ...{ programme, projects: together.map((name) => ({ name, causes })) },
        deps: deps.filter(({ downstream }) => together.includes(downstream)),
      };
      const upstreams = [
        ...causes.map((name) => this.upstream(name, changes, true)),
        ...together.map((name) => this.upstream(name, undefined, true)),
      ];
      const goal = `What does the change to ${causes.join(' and ')} mean for ${together.join(', ')}?`;
      await this.start(
        together,
        surveyInput(id, templateFor(settings, causes[0]!), goal, { survey, upstreams }),
        SURVEY_WORKFLOW,
      );
    }
    if (together.length < names.length) await this.judge(names.filter((name) => !together.includes(name)));
  }

  private async build(name: string, budgetUsd?: number): Promise<void> {
    const { cascade, settings, graph } = this;
    const work = cascade.of(name).work!;
    const intent = cascadeIntent(settings.programme.name, cascade.causes(name, work), work);
    const run = runOf(templateFor(settings, name), { intent, slug: 'cascade', workflowId: '' }, newRunId());
    const upstreams = graph
      .ancestorsOf(name)
      .filter((each) => cascade.of(each).tip)
      .map((each) => this.upstream(each, work, graph.upstreamsOf(name).includes(each)));
    run.options = { ...run.options, upstreams };
    run.settings.budgetUsd = budgetUsd ?? run.settings.budgetUsd;
    Object.assign(work, { stage: 'running', run: run.id });
    this.log(name, 'propagate', `${intent.title}. ${work.ticket!.reason}`);
    await this.start([name], run);
  }

  private async start(names: string[], run: RunInput, type?: string): Promise<void> {
    try {
      const child = await launch(this.settings, `run-${run.id}`, run, type);
      // A later history has no handle on it, and hears of its end at the next look.
      void child?.result().then(this.wake, this.wake);
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      for (const name of names) this.fail(name, causeOf(error).message);
    }
  }

  private fail(name: string, error: string): void {
    Object.assign(this.cascade.of(name).work!, {
      stage: 'failed',
      since: Date.now(),
      error: oneLine(error, 300),
    });
    this.log(name, 'failed', error);
  }

  private log(downstream: string, action: CascadeEntry['action'], message: string): void {
    const work = this.cascade.of(downstream).work!;
    const upstream = this.cascade.causes(downstream, work).join(', ');
    const entry = {
      at: new Date().toISOString(),
      upstream,
      downstream,
      action,
      message: oneLine(message, 400),
      run: work.run,
    };
    this.memory.log = [...this.memory.log, entry].slice(-LOG_ENTRIES);
  }

  private errand<T>(summary: string, call: (errands: Errands & ForemanErrands) => Promise<T>): Promise<T> {
    return nearHost(this.settings.host, summary, call);
  }
}
