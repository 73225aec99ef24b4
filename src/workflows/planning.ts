import { type Plan, QUESTIONS_LEAD } from '../domain/plan.ts';
import { PLAN_REVIEWERS, riskOf } from '../domain/routing.ts';
import type { StepOutcome } from '../domain/step.ts';
import { clip } from '../domain/text.ts';
import type { Run } from './run.ts';

export interface AgreedPlan extends Plan {
  step: string;
  /** A person wrote or approved exactly this plan. */
  approved: boolean;
}

function describePlan({ goal, risk_class, change_type, tasks, derived_criteria = [] }: Plan): string {
  const lines = tasks.map(({ id, description, depends_on, files }) => {
    const details = [depends_on.length > 0 && `after ${depends_on.join(', ')}`, files.join(', ')]
      .filter(Boolean)
      .join('; ');
    return `- ${id}${details && ` (${details})`}: ${description}`;
  });
  const criteria = derived_criteria.map((criterion) => `Derived criterion: ${criterion}`);
  return clip([`${goal} (${change_type}, ${risk_class} risk)`, ...criteria, ...lines].join('\n'), 20_000);
}

/** Puts a plan that was made elsewhere on the run's host. */
export async function adopt(run: Run, plan: Plan, approved = true): Promise<AgreedPlan> {
  const step = run.nextName('planner');
  await run.insist(() => run.control('Save the plan').ensurePlanSaved(run.input.id, step, plan));
  return { ...plan, step, approved };
}

/** The answers to the planner's questions reach it, and every later agent, as steering. */
async function draft(
  run: Run,
  commit: string,
  earlier: string | undefined,
  objections: string[],
): Promise<AgreedPlan> {
  const job = { role: 'planner', assignment: 'plan', commit, plan: earlier, objections } as const;
  const { step, plan } = await run.agent(job);
  if (!plan?.questions?.length) return { ...plan!, step, approved: false };
  const questions = plan.questions.map((question, index) => `${index + 1}. ${question}`);
  await run.ask([QUESTIONS_LEAD, ...questions].join('\n'), ['resume']);
  return draft(run, commit, step, objections);
}

/** A change that failed its criteria must not get easier ones with its next plan. */
async function withCriteriaOf(run: Run, first: Plan, next: AgreedPlan): Promise<AgreedPlan> {
  const { derived_criteria } = first;
  const { step: _, approved, ...plan } = next;
  return !derived_criteria?.length || String(derived_criteria) === String(plan.derived_criteria)
    ? next
    : adopt(run, { ...plan, derived_criteria }, approved);
}

/** The design gate: what the plan's reviewers hold against it. */
async function objectionsTo(run: Run, plan: AgreedPlan, commit: string): Promise<StepOutcome[]> {
  const roles = plan.tasks.length > 0 ? PLAN_REVIEWERS[riskOf(plan)] : [];
  const reviews = await Promise.all(
    roles.map((role) => run.agent({ role, assignment: 'review-plan', commit, plan: plan.step })),
  );
  return reviews.filter(({ verdict }) => verdict === 'block' || verdict === 'escalate');
}

/** A plan that its reviewers, and where needed a person, have agreed to. A plan that is changed is agreed anew. */
export async function agreeOnPlan(
  run: Run,
  commit: string,
  failed?: { plan: AgreedPlan; objections: string[] },
): Promise<AgreedPlan> {
  const { plan: written, approvePlan, approvedBy } = run.input.options ?? {};
  run.enter('planning');
  if (approvedBy && !failed) run.courier.post({ type: 'note', text: `${approvedBy} approved the plan.` });
  const redraft = async (earlier: AgreedPlan | undefined, objections: string[]): Promise<AgreedPlan> => {
    const next = await draft(run, commit, earlier?.step, objections);
    return failed ? withCriteriaOf(run, failed.plan, next) : next;
  };
  let plan =
    written && !failed ? await adopt(run, written) : await redraft(failed?.plan, failed?.objections ?? []);
  let voided = false;
  for (let revised = false; ; revised = true) {
    const blocks = await objectionsTo(run, plan, commit);
    const steps = blocks.map(({ step }) => step);
    // Nobody may swap the plan that a person wrote for another without asking.
    const needsApproval = approvePlan || voided || (written && !plan.approved);
    if (blocks.length === 0 && !needsApproval) return plan;
    if (blocks.some(({ verdict }) => verdict === 'block') && !revised && !plan.approved) {
      plan = await redraft(plan, steps);
      continue;
    }
    const question =
      blocks.length > 0
        ? `The plan did not pass its review. ${blocks.map(({ summary }) => summary).join('\n')}`
        : 'The plan waits for your approval.';
    const answer = await run.ask(
      `${question}\n${describePlan(plan)}`,
      blocks.length > 0 ? ['resume', 'approve', 'reject'] : ['approve', 'reject'],
      { about_plan: true },
    );
    // The file was edited after it was shown, so the approval was of another plan.
    voided = answer.action === 'approve';
    if (answer.plan) plan = await adopt(run, answer.plan);
    else if (answer.action === 'approve') return { ...plan, approved: true };
    else plan = await redraft(plan, steps);
  }
}
