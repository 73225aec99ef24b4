import { existsSync } from 'node:fs';
import { KeyError } from '../domain/errors.ts';
import { accessFor, whyNoAccess } from '../domain/model-access.ts';
import type { ModelAccess } from '../domain/secrets.ts';
import type { StepRequest } from '../domain/step.ts';
import { LONGEST_HOLD_MS, ModelGateway } from '../gateway/model-gateway.ts';
import { progressFileOf } from './agent-progress.ts';
import type { AgentDefinition } from './definition.ts';
import type { Site } from './site.ts';
import { modelFailure } from './step-failure.ts';

/** Throws if there is no key for the step, or if its provider is to be left alone for long. */
export function accessForStep(site: Site, request: StepRequest, definition: AgentDefinition): ModelAccess {
  const { host, run } = site;
  const { model } = host.secrets(run);
  const access = accessFor(model, definition.runner);
  if (!access) throw new KeyError(whyNoAccess(model, definition.runner));
  const wait = host.backOff(access).pending();
  // An agent that has begun may be alive, and at work on something that needs no model.
  if (wait && wait.retryAfterMs > LONGEST_HOLD_MS && !existsSync(progressFileOf(site, request.step)))
    throw modelFailure(request, wait);
  return access;
}

/** The step's one way to the model, metered against its budgets. */
export function gatewayForStep(site: Site, request: StepRequest, access: ModelAccess): ModelGateway {
  const { host, context, run } = site;
  const { step, role, taskId, budgetUsd, dailyBudgetUsd } = request;
  const payer = { run, repo: context.input.repo.name, step, role, budgetUsd, dailyBudgetUsd };
  const meter = host.ledger.meter(payer, () => site.emit({ type: 'cost', cost_usd: host.ledger.spent(run) }));
  return new ModelGateway({
    access,
    meter,
    backOff: host.backOff(access),
    labels: { run, role, task: taskId },
    dispatcher: host.dispatcher,
  });
}
