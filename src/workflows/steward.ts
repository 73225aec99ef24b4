import {
  condition,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  startChild,
  upsertMemo,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import type { ErrandActivities } from '../activities/errand-activities.ts';
import type { Followed, FollowUpActivities } from '../activities/follow-up-activities.ts';
import {
  type FollowUpInput,
  type FollowUpStatus,
  gistOf,
  type HeadMemory,
  mayMerge,
  needsFullLook,
  type Sighting,
  titleOf,
  triage,
  waitAfter,
  type Work,
} from '../domain/follow-up.ts';
import { type Answer, FOLLOW_UP_MEMO, PIPELINE_WORKFLOW, SIGNALS } from '../domain/protocol.ts';
import type { RunInput } from '../domain/run-input.ts';
import { roundUsd } from '../domain/spend.ts';
import { keywords, newRunId, startOptionsOf } from '../domain/start-options.ts';
import { someOf, usd } from '../domain/text.ts';
import { nearHost } from './activities.ts';
import { edictHold } from './edict.ts';
import type { pipelineWorkflow } from './pipeline.ts';
import { followUpstreams } from './upstream-watch.ts';

const NO_WORK: Work = { remarks: [], checks: [], conflicts: false };
const REPIN: Work = { ...NO_WORK, repins: true };
/** A review's parts can show one after another, and a forge can trail a push by a moment. */
const SECOND_LOOK_MS = 2000;
const STALE_HEAD_MS = 60_000;
/** A history is not renewed while a round waits for a person. At this pace it lasts for over a year. */
const LONG_HISTORY = { events: 5000, waitMs: 4 * 3_600_000 };

/** Decides, look by look, what a pull request needs. Work that takes a sandbox is a run of its own: a round. */
export class Steward {
  private readonly followed: Followed;
  private round: string | undefined;
  private woken = false;
  private wantsSecondLook = false;
  private pushedOver: { commit: string; at: number } | undefined;
  private published: string;

  constructor(private readonly state: FollowUpInput) {
    this.followed = { id: state.run.id, repo: state.run.repo, pullRequest: state.pullRequest };
    this.published = JSON.stringify(state.status);
  }

  get hasEnded(): boolean {
    return !['watching', 'working'].includes(this.state.status.state);
  }

  get isAtRest(): boolean {
    return this.state.status.state === 'watching' && !this.woken && !this.wantsSecondLook && !this.pushedOver;
  }

  end(state: 'merged' | 'closed' | 'stopped'): void {
    this.update({ state, problem: null });
  }

  /** `resume` has it look at once. Where it had run out of rounds, it gets as many again. */
  onResume({ budgetUsd }: Partial<Answer>): void {
    const { status, run } = this.state;
    this.forgetFailure();
    this.update({
      problem: null,
      budget_usd: budgetUsd ?? status.budget_usd,
      rounds_left: status.rounds_left || run.settings.followUp!.rounds,
    });
    this.wake();
  }

  async rest(): Promise<void> {
    const usual =
      workflowInfo().historyLength > LONG_HISTORY.events
        ? LONG_HISTORY.waitMs
        : waitAfter(Date.now() - this.state.activeAt);
    const wait = this.wantsSecondLook ? SECOND_LOOK_MS : usual;
    await condition(() => this.woken || this.hasEnded, wait);
    this.woken = this.wantsSecondLook = false;
  }

  /** Returns what only a person can mend, if there is such a thing. */
  async tend(): Promise<string | undefined> {
    const { state, round } = this;
    const [seen, isSteady] = await this.look();
    const { headCommit: commit } = seen;
    if (seen.state !== 'open') this.end(seen.state);
    const trails = commit === this.pushedOver?.commit && Date.now() - this.pushedOver.at < STALE_HEAD_MS;
    if (this.hasEnded || trails) return undefined;
    this.pushedOver = undefined;
    if (state.head?.commit !== commit)
      state.head = { commit, since: Date.now(), reruns: {}, checks: [], conflicts: false };
    if (round) return void (await this.disownOldProof(state.head, round));
    const obstacle = await followUpstreams(state);
    if (state.mustRepin) return void (await this.startRound(REPIN, seen));
    if (state.run.settings.followUp!.onlyPins) return obstacle ?? this.failure();
    if (commit !== state.proven.commit || commit === state.unproven)
      return void (await this.startRound(NO_WORK, seen));

    const work = {
      checks: await this.checksToMend(seen, state.head),
      remarks: seen.requests.filter((id) => !state.answered.includes(id)),
      conflicts: seen.conflicts === true && !state.head.conflicts,
    };
    const isIdle = work.checks.length + work.remarks.length === 0 && !work.conflicts;
    const wouldAct = !isIdle || mayMerge(state.run.settings.followUp!.merge, seen, state.proven);
    const hold = wouldAct && (await edictHold(state, seen.base));
    if (hold) return hold;
    if (isIdle) await this.finishIfReady(seen);
    else if (this.shortage()) return this.shortage();
    else if (isSteady) await this.startRound(work, seen);
    else this.wantsSecondLook = true;
    return obstacle ?? this.failure();
  }

  private failure(): string | undefined {
    const { failed, run } = this.state;
    return (
      failed &&
      `Its round ${failed.round} failed: see \`daedalus status ${failed.round}\`. \`daedalus resume ${run.id}\` tries again.`
    );
  }

  /** Tells people once for each cause. It goes on looking meanwhile. */
  async report(reason: string | undefined): Promise<void> {
    const { status, run } = this.state;
    if (this.hasEnded || status.problem?.reason === reason) return;
    if (!reason) return this.update({ problem: null });
    const since = new Date().toISOString();
    this.update({ problem: { reason, since } });
    const event = {
      type: 'hitl_required' as const,
      blocked_reason: reason,
      phase: 'done' as const,
      item: run.id,
      actions: ['resume'],
    };
    await this.errand('Tell people', (errands) =>
      errands.ensureTold(run.id, `follow-up-${since}`, event),
    ).catch(() => undefined);
  }

  async stopTheRound(): Promise<void> {
    if (this.round)
      await getExternalWorkflowHandle(`run-${this.round}`)
        .signal(SIGNALS.abandon)
        .catch(() => undefined);
  }

  /** Also returns whether the last look showed the same. */
  private async look(): Promise<[Sighting, boolean]> {
    const { state, followed } = this;
    const { options = {}, settings } = state.run;
    const { stackedOn } = options;
    if (
      stackedOn &&
      (await this.errand('Look at the pull request below', (errands) =>
        errands.ensureUnstacked(followed, stackedOn),
      ))
    )
      options.stackedOn = undefined;
    const full = needsFullLook(state, Date.now());
    const look = { bots: settings.followUp!.bots, last: full ? undefined : state.last };
    const seen = await this.errand('Look at the pull request', (errands) =>
      errands.lookAtPullRequest(followed, look),
    );
    const isSteady = state.last !== undefined && gistOf(seen) === gistOf(state.last);
    Object.assign(
      state,
      { last: seen },
      full && { readAt: Date.now() },
      !isSteady && { activeAt: Date.now() },
    );
    return [seen, isSteady];
  }

  /** A round can wait for days. Its own push is followed by its proof at once, so only another's lasts this long. */
  private async disownOldProof({ commit, since }: HeadMemory, round: string): Promise<void> {
    const { state, followed } = this;
    if ([state.proven.commit, state.unproven].includes(commit) || Date.now() - since < STALE_HEAD_MS) return;
    state.unproven = commit;
    await this.errand('Say that the head is not proven', (errands) =>
      errands.ensureMarkedUnproven(followed, commit, round),
    );
  }

  private async checksToMend(seen: Sighting, head: HeadMemory): Promise<string[]> {
    const { report, rerun } = triage(seen, head, Date.now());
    if (report.length > 0) {
      const names = report.map(({ name }) => name).sort();
      const text = `${someOf(names, 10)} failed, as on ${seen.base}. That is not from this change, so Daedalus leaves it alone.`;
      // A pull request can be locked, and that must not hold up the rest.
      await this.errand('Report a failure of the base', (errands) =>
        errands.ensureCommented(this.followed, text, text),
      ).catch(() => undefined);
      head.checks.push(...names);
    }
    if (rerun.length > 0) {
      const ids = rerun.map(({ id }) => id);
      const started = await this.errand('Run failed checks again', (errands) =>
        errands.ensureRerun(this.followed, ids),
      );
      for (const { id, name } of rerun) head.reruns[name] = { id, at: started.includes(id) ? Date.now() : 0 };
    }
    return triage(seen, head, Date.now()).mend.map(({ name }) => name);
  }

  private async finishIfReady(seen: Sighting): Promise<void> {
    const { proven, run } = this.state;
    const { merge, mergeMethod } = run.settings.followUp!;
    if (run.options?.upstreams?.some(({ unmerged }) => unmerged) || this.state.failed?.work.repins) return;
    // It would go into the branch below, and not into the real base.
    if (run.options?.stackedOn || !mayMerge(merge, seen, proven)) return;
    if (Date.now() - this.state.activeAt < SECOND_LOOK_MS) return void (this.wantsSecondLook = true);
    if (
      await this.errand('Merge', (errands) => errands.ensureMerged(this.followed, proven.commit, mergeMethod))
    )
      this.end('merged');
  }

  private shortage(): string | undefined {
    const { run, rounds_left, cost_usd, budget_usd } = this.state.status;
    if (cost_usd >= budget_usd && !this.state.run.options?.funder)
      return `Its pull request needs more work, and the budget of ${usd(budget_usd)} is spent. Go on with \`daedalus resume ${run} --budget USD\`.`;
    return rounds_left > 0
      ? undefined
      : `Its pull request needs more work, and has had all its rounds. \`daedalus resume ${run}\` gives it as many again.`;
  }

  private async startRound(work: Work, seen: Sighting): Promise<void> {
    const { state } = this;
    const { run, status, plan, proven, pullRequest } = state;
    const id = newRunId();
    const isFree = work === NO_WORK;
    const { approveDiff, upstreams, funder } = run.options ?? {};
    // What a programme's run did not spend has gone back, so its rounds ask for their own.
    const budgetUsd = isFree || funder ? 0 : Math.max(0, roundUsd(status.budget_usd - status.cost_usd));
    const input: RunInput = {
      ...{ id, repo: run.repo },
      intent: { ...run.intent, title: titleOf(work) },
      settings: { ...run.settings, baseBranch: seen.base, budgetUsd },
      options: {
        continues: true,
        ...{ approveDiff, upstreams, funder },
        round: { ...work, of: run.id, pullRequest, plan, proven, spentUsd: status.cost_usd },
      },
    };
    await this.errand('Share the keys', (errands) => errands.ensureKeysShared(run.id, id));
    if (this.hasEnded) return;
    const child = await startChild<typeof pipelineWorkflow>(PIPELINE_WORKFLOW, {
      ...startOptionsOf(input),
      workflowId: `run-${id}`,
      args: [input],
      parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
    });
    this.round = id;
    // However the round ends, the same cause starts no other.
    state.answered.push(...work.remarks);
    state.head!.checks.push(...work.checks);
    state.head!.conflicts ||= work.conflicts;
    if (isFree || work.repins)
      Object.assign(state, {
        mustRepin: undefined,
        proven: { ...proven, commit: seen.headCommit, green: false },
        unproven: undefined,
      });
    this.update({
      rounds: [...status.rounds, id],
      rounds_left: status.rounds_left - (isFree || work.repins ? 0 : 1),
      ...(!this.hasEnded && { state: 'working' }),
    });
    void child
      .result()
      .catch(() => undefined)
      .then((result) => {
        if (!result) state.failed = { round: id, work };
        this.onRoundEnd(result, budgetUsd, seen);
      });
  }

  private onRoundEnd(
    result: Awaited<ReturnType<typeof pipelineWorkflow>> | undefined,
    budgetUsd: number,
    seen: Sighting,
  ): void {
    const { state } = this;
    const { cost_usd = 0, budget_usd = budgetUsd, proven } = result ?? {};
    this.round = undefined;
    if (proven && proven.commit !== seen.headCommit)
      this.pushedOver = { commit: seen.headCommit, at: Date.now() };
    state.proven = proven ?? state.proven;
    this.update({
      cost_usd: roundUsd(state.status.cost_usd + cost_usd),
      // A person may have raised it within the round.
      budget_usd: roundUsd(state.status.budget_usd + budget_usd - budgetUsd),
      ...(!this.hasEnded && { state: 'watching' }),
    });
    this.wake();
  }

  private forgetFailure(): void {
    const { state } = this;
    const { remarks = [], checks = [], conflicts, repins } = state.failed?.work ?? {};
    state.mustRepin ||= repins;
    if (conflicts === false && remarks.length + checks.length === 0) state.unproven = state.proven.commit;
    state.answered = state.answered.filter((id) => !remarks.includes(id));
    if (state.head) state.head.checks = state.head.checks.filter((name) => !checks.includes(name));
    if (state.head && conflicts) state.head.conflicts = false;
    state.failed = undefined;
  }

  private wake(): void {
    this.woken = true;
    this.state.activeAt = Date.now();
  }

  private update(changes: Partial<FollowUpStatus>): void {
    const status = Object.assign(this.state.status, changes);
    if (JSON.stringify(status) === this.published) return;
    this.published = JSON.stringify(status);
    upsertMemo({ [FOLLOW_UP_MEMO]: status });
    upsertSearchAttributes(keywords({ phase: status.problem ? 'awaiting_hitl' : status.state }));
  }

  private errand<T>(
    summary: string,
    call: (errands: FollowUpActivities & ErrandActivities) => Promise<T>,
  ): Promise<T> {
    return nearHost(this.state.host, summary, call);
  }
}
