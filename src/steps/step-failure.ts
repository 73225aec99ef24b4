import { z } from 'zod';
import {
  BillingError,
  BudgetError,
  DailyBudgetError,
  FinalError,
  KeyError,
  RetryLaterError,
  TurnLimitError,
} from '../domain/errors.ts';
import { SESSION_ROLE } from '../domain/roles.ts';
import { msUntilTomorrow } from '../domain/spend.ts';
import type { StepRequest } from '../domain/step.ts';
import { oneLine, usd } from '../domain/text.ts';
import { LONGEST_HOLD_MS, type ModelFault, willPass } from '../gateway/model-gateway.ts';
import type { Ending } from './conversation.ts';
import { REPEATS } from './loop-watch.ts';

/** The Messages API wraps its one useful sentence in JSON. */
const apiErrorSchema = z.object({ error: z.object({ message: z.string() }) });
/** At the longest back-off, this outlasts an outage of a whole night. */
const PATIENCE = 150;
/** About a quarter of an hour. */
const SHORT_PATIENCE = 12;
/** Used-up credit comes as a 400, like a bad request. */
const ABOUT_BILLING = /credit balance|billing|usage limit|spend(ing)? limit|quota|budget.*exceeded/i;

function sentenceOf(body: string): string {
  try {
    return apiErrorSchema.parse(JSON.parse(body)).error.message;
  } catch {
    return body;
  }
}

export function dailyBudgetError(trouble: string, run: string): DailyBudgetError {
  return new DailyBudgetError(
    `${trouble} The run goes on by itself at midnight. To go on now, raise DAEDALUS_DAILY_BUDGET_USD and \`daedalus resume ${run}\`.`,
    msUntilTomorrow(new Date()),
  );
}

export function modelFailure(request: StepRequest, fault: ModelFault): Error {
  if (fault.kind === 'budget') {
    if (fault.of === 'day')
      return dailyBudgetError(`The day’s budget of ${usd(request.dailyBudgetUsd)} is spent.`, request.run);
    return new BudgetError(
      `The run has spent its budget of ${usd(request.budgetUsd)}. Go on with \`daedalus resume ${request.run} --budget USD\`.`,
    );
  }
  const message = `The model provider answered ${fault.status}: ${oneLine(sentenceOf(fault.message), 400)}`;
  const delayMs = fault.retryAfterMs ?? 0;
  const patience = request.impatient ? (delayMs > LONGEST_HOLD_MS ? 1 : SHORT_PATIENCE) : PATIENCE;
  if (willPass(fault)) return new RetryLaterError(message, delayMs, patience);
  if (fault.status === 402 || (fault.status === 400 && ABOUT_BILLING.test(fault.message)))
    return new BillingError(`${message}\nAdd credit or raise the limit with the provider, then resume.`);
  const keyAtFault = fault.status === 401 || fault.status === 403;
  return keyAtFault
    ? new KeyError(`${message}\nCheck ${fault.variables ?? 'the provider’s credentials'}, then resume.`)
    : new FinalError(`${message}\nMend that, then resume.`);
}

/** Turns a conversation that gave no result into an error that says whether trying again can help. */
export function failureOf(
  request: StepRequest,
  ending: Exclude<Ending, { kind: 'result' }>,
  fault: ModelFault | undefined,
): Error {
  switch (ending.kind) {
    case 'model_error':
      return fault
        ? modelFailure(request, fault)
        : new Error(`The model request failed: ${oneLine(ending.message, 400)}`);
    case 'loop':
      return new FinalError(
        `The ${request.role} was stopped: ${REPEATS.limit} tool calls in a row repeated earlier ones, to no effect. See \`daedalus logs ${request.run}\`, and resume with guidance.`,
      );
    case 'invalid':
      return new FinalError(
        `The ${request.role} gave no valid result: ${oneLine(ending.message, 400)} Resume to ask it again.`,
      );
    case 'turn_limit':
      return new TurnLimitError(
        `The ${request.role === SESSION_ROLE ? 'agent' : request.role} used all its turns without finishing. Resume to give it as many again.`,
      );
    default:
      return new Error(oneLine(ending.message, 600));
  }
}
