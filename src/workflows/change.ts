import type { Candidate, Prepared } from '../activities/control-activities.ts';
import type { ForemanActivities } from '../activities/foreman-activities.ts';
import type { Plan } from '../domain/plan.ts';
import {
  type ChangeType,
  changesBehaviour,
  changeTypeOf,
  higherRisk,
  type RiskClass,
  riskOf,
} from '../domain/routing.ts';
import { buildsOnChange } from '../domain/upstream.ts';
import { controlOn } from './activities.ts';
import { checkTheBase } from './baseline.ts';
import { resolveConflicts } from './conflicts.ts';
import { type Examination, examine, type Objection, putToTheGate } from './examination.ts';
import { type AgreedPlan, agreeOnPlan } from './planning.ts';
import type { Run } from './run.ts';
import { TaskGraph } from './task-graph.ts';

const FIXES_BEFORE_GIVING_UP = 2;

export interface Finished extends Examination {
  protectedFiles: string;
  needsProof: boolean;
  derivedCriteria?: string[];
  /** What a person let through. */
  accepted: string[];
}

/** A change on its way from a plan to a commit that may be pushed. */
export class Change {
  private head: string;
  /** A second plan can raise the risk and the demands on proof, and never lower them. */
  private risk: RiskClass = 'low';
  private changeType: ChangeType;
  private needsProof = false;
  private readonly workSteps: string[] = [];
  private changelogStep: string | undefined;
  private lastObjections: string[] = [];
  private askedAboutApproval = false;
  private fixesLeft = FIXES_BEFORE_GIVING_UP;
  private readonly tried = { replan: false, suspect: false, unproven: false };

  constructor(
    private readonly run: Run,
    private prepared: Prepared,
    private plan: AgreedPlan,
  ) {
    this.head = prepared.pushed ?? prepared.start;
    this.changeType = changeTypeOf(plan);
    this.weighPlan();
  }

  get start(): string {
    return this.prepared.start;
  }

  /** Undefined if nothing was changed. */
  async complete(): Promise<Finished | undefined> {
    if (!this.prepared.pushed && buildsOnChange(this.run.input)) await this.movePins();
    if (!this.prepared.pushed) await this.implement();
    return this.polish();
  }

  /** The plan without its tasks, at the risk that the change has come to have. */
  get outline(): Plan {
    const change_type = this.needsProof && !changesBehaviour(this.changeType) ? 'fix' : this.changeType;
    const { goal, derived_criteria } = this.plan;
    return { goal, derived_criteria, risk_class: this.risk, change_type, tasks: [] };
  }

  /** Answers what has come up on an open pull request. Returns the step that holds the answers. */
  async respond(): Promise<string> {
    this.run.enter('fixing');
    const { commit, step } = await this.run.agent({
      role: 'implementer',
      assignment: 'respond',
      commit: this.head,
    });
    this.head = commit;
    this.workSteps.push(step);
    return step;
  }

  /** The gate's word on a commit that someone else pushed. No agent is asked. */
  async prove(): Promise<Finished> {
    this.run.enter('reviewing');
    const verdict = await putToTheGate(this.run, await this.makeCandidate(this.head, []));
    const derivedCriteria = this.plan.derived_criteria;
    return {
      ...verdict,
      derivedCriteria,
      reviews: [],
      protectedFiles: '',
      needsProof: this.needsProof,
      accepted: [],
    };
  }

  /** Follows upstreams that have merged. No agent is asked, unless the gate then objects. */
  async repin(): Promise<Finished> {
    await this.movePins();
    const proved = await this.prove();
    if (proved.objections.length === 0) return proved;
    await this.fix(proved.objections.map(({ step }) => step));
    // With nothing to push, the proof still has to say what the merge did to it.
    return (await this.polish()) ?? proved;
  }

  private async movePins(): Promise<void> {
    const { run, head } = this;
    const step = run.nextName('pins');
    this.head = await run.insist(() =>
      controlOn<ForemanActivities>(run.status.host!, 'Move the pins').ensurePinsMoved(
        run.input.id,
        step,
        head,
      ),
    );
  }

  /** Takes in what others have pushed, to the base or to the run's own branch. */
  async mergeRemote(): Promise<{ branch: string; conflicted: boolean }> {
    const { run } = this;
    const step = run.nextName('remote');
    const { prepared, branch, ...marked } = await run.insist(() =>
      run.control('Merge what others have pushed').ensureRemoteMerged(run.input.id, step, this.head),
    );
    [this.prepared, this.head] = [prepared, marked.commit];
    await checkTheBase(run, prepared);
    const conflicted = marked.conflicts.length > 0;
    const job = { plan: this.plan.step, earlier: this.workSteps, merged: branch };
    if (conflicted)
      this.head = await resolveConflicts(run, marked, `The change conflicts with ${branch}`, job);
    return { branch, conflicted };
  }

  /** If the merge takes no agent, the reviews stand, and only the gate runs again. */
  async catchUp(finished: Finished): Promise<Finished | undefined> {
    const { run } = this;
    run.enter('reviewing');
    const { branch, conflicted } = await this.mergeRemote();
    if (conflicted) return this.polish();
    if (!(await this.hasChanges())) return undefined;
    const candidate = await this.makeCandidate(this.head, [finished.gate]);
    const { gate, objections } = await putToTheGate(run, candidate);
    const isNew = ({ about }: Objection): boolean =>
      !about || !finished.objections.some((old) => old.about === about);
    const against = objections.filter(isNew).map(({ step }) => step);
    if (against.length > 0 || this.missedSteering(finished)) await this.fix(against, branch);
    else if (candidate.protectedFiles === finished.protectedFiles) {
      // Whoever pushed may have approved, too.
      const mustAsk = !this.askedAboutApproval && (await this.isApproved());
      if (!mustAsk || (await this.release(candidate, finished))) return { ...finished, gate };
    }
    return this.polish();
  }

  /** Tests, reviews and mends the work until it may be pushed. Undefined if nothing was changed. */
  async polish(): Promise<Finished | undefined> {
    for (let forQa: string[] = []; ;) {
      const candidate = await this.assemble(forQa);
      if (!candidate) return undefined;
      const { plan, workSteps: earlier, lastObjections: objections } = this;
      const exam = await examine(this.run, candidate, this.risk, {
        plan: plan.step,
        planApproved: plan.approved,
        earlier,
        objections,
      });
      forQa = [];
      if (exam.objections.length === 0 && exam.unproven && this.needsProof && !this.tried.unproven) {
        this.tried.unproven = true;
        forQa = [exam.gate];
      } else if ((await this.overcome(exam.objections)) && (await this.release(candidate, exam))) {
        return {
          ...exam,
          protectedFiles: candidate.protectedFiles,
          needsProof: this.needsProof,
          derivedCriteria: this.plan.derived_criteria,
          accepted: [
            ...exam.objections.map(({ text }) => text),
            ...(candidate.protectedFiles
              ? [`The change to protected files: ${candidate.protectedFiles}`]
              : []),
          ],
        };
      }
    }
  }

  private weighPlan(): void {
    const { plan } = this;
    this.risk = higherRisk(this.risk, riskOf(plan));
    if (changeTypeOf(plan) === 'breaking') this.changeType = 'breaking';
    this.needsProof ||= changesBehaviour(changeTypeOf(plan));
  }

  private async implement(): Promise<void> {
    const graph = new TaskGraph(this.run, this.plan, this.head);
    await graph.execute();
    this.head = graph.head;
    this.workSteps.push(...graph.finished.map(({ step }) => step));
  }

  /** QA and the changelog, side by side, and then the complete commit. */
  private async assemble(objections: string[]): Promise<Candidate | undefined> {
    const { run, prepared, head: commit } = this;
    if (!(await this.hasChanges())) return undefined;
    run.enter('testing');
    const job = { commit, plan: this.plan.step, earlier: [...this.workSteps] };
    const [qa, changelog] = await Promise.all([
      run.agent({ ...job, role: 'qa', assignment: 'test', objections }),
      prepared.hasChangelog ? run.agent({ ...job, role: 'changelog', assignment: 'changelog' }) : undefined,
    ]);
    this.workSteps.push(qa.step);
    this.changelogStep = changelog?.step;
    return this.makeCandidate(qa.commit, changelog ? [qa.step, changelog.step] : [qa.step]);
  }

  private hasChanges(): Promise<boolean> {
    const { run, head } = this;
    return run.insist(() => run.control('Look for changes').hasChanges(run.input.id, head));
  }

  private async makeCandidate(work: string, after: string[]): Promise<Candidate> {
    const { run, changeType, changelogStep: changelog } = this;
    const request = {
      run: run.input.id,
      step: run.nextName('candidate'),
      work,
      changelog,
      changeType,
      after,
    };
    const candidate = await run.insist(() =>
      run.control('Make the candidate commit').ensureCandidate(request),
    );
    this.head = candidate.work;
    run.update({ current_sha: candidate.commit });
    return candidate;
  }

  /** Fix, then plan again, then ask. True if the candidate may go on as it is. */
  private async overcome(objections: Objection[]): Promise<boolean> {
    if (objections.length === 0) return true;
    const has = (...kinds: Objection['kind'][]): boolean =>
      objections.some(({ kind }) => kinds.includes(kind));
    const steps = objections.map(({ step }) => step);
    const agentsMayMend = has('red', 'blocked') || (has('suspect') && !this.tried.suspect);
    this.tried.suspect ||= has('suspect');

    if (agentsMayMend && this.fixesLeft > 0) {
      await this.fix(steps);
    } else if (agentsMayMend && !this.tried.replan) {
      this.tried.replan = true;
      this.lastObjections = steps;
      this.plan = await agreeOnPlan(this.run, this.head, { plan: this.plan, objections: steps });
      this.weighPlan();
      await this.implement();
    } else {
      const reason = ['The change is blocked.', ...objections.map(({ text }) => text)].join('\n');
      const { action } = await this.run.ask(
        reason,
        has('red') ? ['resume'] : ['resume', 'approve', 'reject'],
      );
      if (action === 'approve') return true;
      this.fixesLeft = FIXES_BEFORE_GIVING_UP;
      await this.fix(steps);
    }
    return false;
  }

  /** The last things that can hold a sound candidate back. True if it may be pushed. */
  private async release({ commit, protectedFiles }: Candidate, exam: Examination): Promise<boolean> {
    const { run } = this;
    const { round } = run.input.options ?? {};
    const approved = (this.askedAboutApproval = await this.isApproved());
    const holds = [
      approved && 'Its pull request is approved already, and a push changes what was approved.',
      protectedFiles &&
        `It changes protected files, and a push would run the repo’s CI with them: ${protectedFiles}.`,
      this.changeType === 'breaking' && !round && 'It is a breaking change.',
      run.input.options?.approveRisky && this.risk !== 'low' && `Its risk is ${this.risk}.`,
      run.input.options?.approveDiff && 'You asked to see it first.',
    ].filter(Boolean);
    let released = !this.missedSteering(exam);
    if (released && holds.length > 0) {
      const diff = await run.insist(() => run.control('Save the diff').ensureDiffSaved(run.input.id, commit));
      const reason = ['The change waits for your approval.', ...holds, diff].join('\n');
      const { action } = await run.ask(reason, ['approve', 'reject'], { about_diff: true });
      released = action === 'approve' && !this.missedSteering(exam);
    }
    if (!released) await this.fix([]);
    return released;
  }

  private async isApproved(): Promise<boolean> {
    const { run } = this;
    return (
      Boolean(run.input.options?.round) &&
      run.insist(() => run.control('Look for an approval').isApproved(run.input.id))
    );
  }

  /** Steering that no reviewer read may ask for something that the candidate lacks. */
  private missedSteering({ reviews }: Examination): boolean {
    return reviews.every((review) => this.run.hasSteeringFor(review));
  }

  private async fix(objections: string[], merged?: string): Promise<void> {
    const { run } = this;
    run.enter('fixing');
    if (objections.length > 0) this.fixesLeft--;
    this.lastObjections = objections;
    const job = {
      commit: this.head,
      plan: this.plan.step,
      earlier: this.workSteps.slice(-3),
      objections,
      merged,
    };
    const fixed = await run.agent({ role: 'implementer', assignment: 'fix', ...job });
    this.head = fixed.commit;
    this.workSteps.push(fixed.step);
  }
}
