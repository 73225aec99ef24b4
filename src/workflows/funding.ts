import {
  condition,
  defineSignal,
  getExternalWorkflowHandle,
  isCancellation,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { type Claim, type Funder, FUNDS_SIGNAL, GRANT_SIGNAL } from '../domain/programme-budget.ts';
import type { Run } from './run.ts';

/** Returns whether the other workflow is still there. */
export async function tellIfOpen(workflowId: string, signal: string, ...args: unknown[]): Promise<boolean> {
  try {
    await getExternalWorkflowHandle(workflowId).signal(signal, ...args);
    return true;
  } catch (error) {
    if (isCancellation(error)) throw error;
    return false;
  }
}

/** A run's side of a budget that it shares with others. */
export class Funding {
  private replies = 0;
  private readonly shortage: string;

  constructor(
    private readonly run: Run,
    private readonly funder: Funder,
  ) {
    this.shortage = `The programme’s budget is spent, or promised to other runs. This run goes on when some comes free. Raise it with \`daedalus programmes budget ${funder.id} USD\`, or for this run alone with \`daedalus resume ${run.input.id} --budget USD\`.`;
    setHandler(defineSignal<[number]>(GRANT_SIGNAL), (budgetUsd) => {
      this.replies++;
      if (!(budgetUsd > run.status.budget_usd)) return;
      run.update({ budget_usd: budgetUsd });
      const item = run.status.inbox.find(({ reason }) => reason === this.shortage);
      if (item) run.onAnswer({ item: item.id, action: 'resume' });
    });
  }

  /** Returns when there may be more to spend. */
  async topUp(): Promise<void> {
    const { status } = this.run;
    const [before, replies] = [status.budget_usd, this.replies];
    if (await this.report(false)) await condition(() => this.replies > replies, '1 minute');
    if (status.budget_usd === before) await this.run.pause(this.shortage);
  }

  report(ended: boolean): Promise<boolean> {
    const { id: run, budget_usd: budgetUsd, cost_usd: spentUsd } = this.run.status;
    const claim: Claim = { run, workflowId: workflowInfo().workflowId, budgetUsd, spentUsd, ended };
    return tellIfOpen(this.funder.workflowId, FUNDS_SIGNAL, claim);
  }
}
