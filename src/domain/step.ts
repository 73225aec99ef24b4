import { z } from 'zod';
import { inspectionSchema, scoringSchema } from './findings.ts';
import { answersSchema } from './follow-up.ts';
import { findMissingCriteria, findPlanFault, type Plan, planSchema } from './plan.ts';
import { findTicketFault, type Survey, type Tickets, ticketsSchema } from './programme-tickets.ts';
import { critiqueSchema, draftSchema } from './reconstruction.ts';
import { pullRequestTextSchema, reviewSchema, type Verdict } from './review.ts';
import type { Role } from './roles.ts';
import type { Intent } from './run-input.ts';
import type { Spend } from './spend.ts';
import { stintSchema } from './stint.ts';

/** What an agent is asked to do. Each has a template of this name in `agents/assignments/`. */
export type Assignment =
  | 'plan'
  | 'review-plan'
  | 'implement'
  | 'merge'
  | 'fix'
  | 'respond'
  | 'test'
  | 'changelog'
  | 'review'
  | 'describe'
  | 'inspect'
  | 'score'
  | 'cascade'
  | 'split'
  | 'stint'
  | 'reconstruct'
  | 'critique';

/** Earlier results are named by their step ids, and are read on the run's host. */
export interface StepRequest {
  run: string;
  /** Unique in the run. A step that is asked for again goes on where it was. */
  step: string;
  role: Role;
  assignment: Assignment;
  /** Where its workspace starts. */
  commit: string;
  plan?: string;
  /** A person wrote or approved the plan, which makes it part of what was asked for. */
  planApproved?: boolean;
  taskId?: string;
  /** Steps whose accounts of their work this one builds on. */
  earlier?: string[];
  /** Reviews and gates that stopped the last attempt. */
  objections?: string[];
  conflicts?: string[];
  /** Others' commits to this branch have just been merged in, and the trouble comes from that. */
  merged?: string;
  /** Names further values for its template, which `saveMaterial` put on the host. */
  material?: string;
  /** Its run would rather end than wait long for the model. */
  impatient?: boolean;
  steering: string[];
  budgetUsd: number;
  dailyBudgetUsd: number;
}

/** The little that the workflow needs to know of a finished step. */
export interface StepOutcome {
  step: string;
  commit: string;
  filesChanged: string[];
  summary: string;
  plan?: Plan;
  verdict?: Verdict;
  /** The merger left the conflict to a person. */
  unsure?: boolean;
  /** How many of the run's steering messages it read. */
  steeringSeen: number;
  spend: Spend;
}

export interface ResultRule {
  /** Left out: the agent's last message is the result. */
  schema?: z.ZodType;
  findFault?(result: never): string | undefined;
}

const reviewRule: ResultRule = { schema: reviewSchema };

const RESULT_RULES: Record<Assignment, ResultRule> = {
  plan: { schema: planSchema, findFault: findPlanFault },
  'review-plan': reviewRule,
  review: reviewRule,
  describe: { schema: pullRequestTextSchema },
  inspect: { schema: inspectionSchema },
  score: { schema: scoringSchema },
  cascade: { schema: ticketsSchema },
  split: { schema: ticketsSchema },
  reconstruct: { schema: draftSchema },
  critique: { schema: critiqueSchema },
  stint: { schema: stintSchema },
  implement: {},
  merge: {},
  fix: {},
  respond: { schema: answersSchema },
  test: {},
  changelog: { findFault: (text: string) => (text.trim() ? undefined : 'The reply is empty.') },
};

export function resultRule(assignment: Assignment, { issue, criteria }: Intent, survey?: Survey): ResultRule {
  if (survey)
    return { ...RESULT_RULES[assignment], findFault: (tickets: Tickets) => findTicketFault(survey, tickets) };
  return assignment === 'plan' && issue && criteria.length === 0
    ? { schema: planSchema, findFault: (plan: Plan) => findPlanFault(plan) ?? findMissingCriteria(plan) }
    : RESULT_RULES[assignment];
}

/** The result in its checked form, or what is wrong with it. */
export function checkResult(
  rule: ResultRule,
  text: string,
  structured: unknown,
): { result: unknown } | { fault: string } {
  if (rule.schema && structured === undefined) return { fault: 'No structured result was given.' };
  const parsed = rule.schema ? rule.schema.safeParse(structured) : z.string().safeParse(text);
  if (!parsed.success) return { fault: z.prettifyError(parsed.error) };
  const fault = rule.findFault?.(parsed.data as never);
  return fault ? { fault } : { result: parsed.data };
}
