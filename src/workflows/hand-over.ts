import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { getExternalWorkflowHandle, ParentClosePolicy, startChild } from '@temporalio/workflow';
import type { FollowUpInput, FollowUpStatus, Proven } from '../domain/follow-up.ts';
import type { Plan } from '../domain/plan.ts';
import { FOLLOW_UP_MEMO, FOLLOW_UP_WORKFLOW, followUpWorkflowId, SIGNALS } from '../domain/protocol.ts';
import { parsePullRequestUrl } from '../domain/pull-request.ts';
import { keywords } from '../domain/start-options.ts';
import { oneLine } from '../domain/text.ts';
import type { Run } from './run.ts';

/** Leaves the run's pull request to a workflow that outlives the run. */
export async function handOver(
  { input, status: own }: Pick<Run, 'input' | 'status'>,
  plan: Plan,
  proven: Proven,
): Promise<void> {
  const {
    id,
    settings,
    options: { approveDiff, approveRisky, stackedOn, edict, upstreams, funder } = {},
  } = input;
  const pullRequest = parsePullRequestUrl(own.pr_url ?? '')?.number;
  if (!settings.followUp || !pullRequest) return;
  const status: FollowUpStatus = {
    ...{ run: id, title: own.title, repo: own.repo, state: 'watching', problem: null, rounds: [] },
    ...{ rounds_left: settings.followUp.rounds, cost_usd: own.cost_usd, budget_usd: own.budget_usd },
  };
  const followed: FollowUpInput = {
    ...{ pullRequest, plan, status, proven, host: own.host, answered: [], activeAt: Date.now(), readAt: 0 },
    run: {
      ...input,
      settings: { ...settings, dailyBudgetUsd: own.daily_budget_usd },
      options: {
        approveDiff: approveDiff || (approveRisky && plan.risk_class !== 'low'),
        stackedOn,
        edict,
        upstreams,
        funder,
      },
    },
  };
  const workflowId = followUpWorkflowId(own.pr_url!);
  try {
    await startChild(FOLLOW_UP_WORKFLOW, {
      workflowId,
      args: [followed],
      parentClosePolicy: ParentClosePolicy.ABANDON,
      cancellationType: 'ABANDON',
      memo: { [FOLLOW_UP_MEMO]: status },
      typedSearchAttributes: keywords({ run: id, repo: own.repo, phase: status.state }),
      staticSummary: oneLine(`${own.repo}: follow up on ${own.title}`, 110),
    });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    // An earlier run on this branch has it followed already.
    await getExternalWorkflowHandle(workflowId)
      .signal(SIGNALS.proven, proven)
      .catch(() => undefined);
  }
}
