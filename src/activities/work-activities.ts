import type { Inspection, Scoring } from '../domain/findings.ts';
import type { Answers } from '../domain/follow-up.ts';
import { type Plan } from '../domain/plan.ts';
import type { Tickets } from '../domain/programme-tickets.ts';
import { describeProof } from '../domain/proof-section.ts';
import { countsOf, describeRun, isMostlyRed, isProven } from '../domain/proof.ts';
import { claimsOf, type Critique, type Draft } from '../domain/reconstruction.ts';
import { objectionsOf, type PullRequestText, type Review, verdictOf } from '../domain/review.ts';
import type { StepOutcome, StepRequest } from '../domain/step.ts';
import type { Stint } from '../domain/stint.ts';
import { oneLine, plural, someOf } from '../domain/text.ts';
import { AgentStep } from '../steps/agent-step.ts';
import { runBaseline } from '../steps/baseline.ts';
import { runGate } from '../steps/gate.ts';
import type { Attempt, Host } from '../steps/host.ts';
import type { AgentRecord } from '../steps/records.ts';
import { renewEnvironment } from '../steps/renew-environment.ts';
import { blocksIn } from '../steps/run-record.ts';
import type { Site } from '../steps/site.ts';
import { digest } from '../util/digest.ts';
import { attempting } from './attempt.ts';

export interface BaselineOutcome {
  passed: number | null;
  failed: number | null;
  /** Set where the base is too red to build on without asking. */
  trouble?: string;
}

export interface GateOutcome {
  step: string;
  red: boolean;
  /** Empty unless the gate was weakened, and the same for the same weakening. */
  weakened: string;
  /** There were tests to run, and none of them notices the change. */
  unproven: boolean;
  summary: string;
}

/** What takes a sandbox, and so waits for one of the worker's slots. */
export interface WorkActivities {
  ensureDependencies(run: string): Promise<void>;
  runBaseline(run: string, step: string): Promise<BaselineOutcome>;
  runAgent(request: StepRequest): Promise<StepOutcome>;
  runGate(run: string, step: string, candidate: string): Promise<GateOutcome>;
}

const FILES_IN_HISTORY = 50;

function describeResult({
  assignment,
  result,
  filesChanged,
}: AgentRecord): Pick<StepOutcome, 'summary' | 'plan' | 'verdict' | 'unsure'> {
  switch (assignment) {
    case 'plan': {
      const plan = result as Plan;
      return { plan, summary: `${plural(plan.tasks.length, 'task')}, ${plan.risk_class} risk: ${plan.goal}` };
    }
    case 'review':
    case 'review-plan': {
      const verdict = verdictOf(result as Review);
      const points = verdict === 'pass' ? [] : objectionsOf(result as Review);
      return { verdict, summary: [`${verdict}: ${(result as Review).summary}`, ...points].join(' · ') };
    }
    case 'inspect':
      return { summary: plural((result as Inspection).findings.length, 'finding') };
    case 'score':
      return { summary: `scored ${plural((result as Scoring).scores.length, 'finding')}` };
    case 'reconstruct':
      return { summary: plural(claimsOf(result as Draft).length, 'proposal') };
    case 'stint':
      return { summary: (result as Stint).summary };
    case 'critique':
      return { summary: (result as Critique).summary };
    case 'cascade':
    case 'split':
      return { summary: `decided on ${plural((result as Tickets).projects.length, 'project')}` };
    case 'describe':
      return { summary: (result as PullRequestText).title };
    case 'respond':
      return { summary: (result as Answers).summary };
    case 'merge':
      return { summary: String(result), unsure: /^\W*UNSURE\b/m.test(String(result)) };
    case 'changelog':
      return { summary: String(result) };
    default:
      return {
        summary:
          filesChanged.length > 0 ? `changed ${someOf(filesChanged, 4)}` : `no change: ${String(result)}`,
      };
  }
}

export function workActivities(host: Host): WorkActivities {
  function onSite<T>(run: string, work: (site: Site, attempt: Attempt) => Promise<T>): Promise<T> {
    return attempting(host, run, async (attempt) => {
      host.disk.check();
      using _busy = host.admission.work(run);
      const site = await host.sites.open(run);
      const isSound = host.sites.isFresh(run) && !attempt.followsError;
      return work(isSound ? site : await renewEnvironment(site), attempt);
    });
  }

  /** Shows a step in the run's progress for as long as it works. */
  function shown<T>(
    run: string,
    step: string,
    label: string,
    work: (site: Site, attempt: Attempt) => Promise<[T, boolean, string]>,
  ): Promise<T> {
    return onSite(run, async (site, attempt) => {
      site.emit({ type: 'step_started', step, label }, `${step}-started`);
      const [outcome, ok, text] = await work(site, attempt);
      site.emit({ type: 'step_finished', step, ok, text: oneLine(text, 300) }, `${step}-finished`);
      return outcome;
    });
  }

  return {
    ensureDependencies: (run) =>
      onSite(run, async (site, { signal }) => {
        const cached = host.dependencies.find(site) !== undefined;
        await host.dependencies.ensure(site, signal);
        // The planner could not ask for these while there was nothing to put in them.
        if (!cached) host.slots.warmAfter(site, 'plan', site.context.start);
      }),

    runBaseline: (run, step) =>
      shown(run, step, 'baseline tests', async (site, { signal }) => {
        const { run: tests, logFile } = await runBaseline(site, signal);
        const counts = countsOf(tests);
        const trouble = isMostlyRed(tests)
          ? `\`${site.context.project.test}\` on the base commit: ${describeRun(tests)}. The log is ${logFile}.`
          : undefined;
        return [
          { passed: counts?.passed ?? null, failed: counts?.failed ?? null, trouble },
          !trouble,
          describeRun(tests),
        ];
      }),

    runAgent(request) {
      const { run, step, role, taskId, assignment } = request;
      const label = taskId ? `${role} ${taskId}` : assignment === 'fix' ? `${role} (fix)` : role;
      return shown(run, step, label, async (site, attempt) => {
        const record = site.record(step, 'agent') ?? (await AgentStep.run(site, request, attempt));
        host.blocks.add(site.context.input.repo.url, run, await blocksIn(site, record));
        const { summary, ...result } = describeResult(record);
        const outcome: StepOutcome = {
          ...{ step, commit: record.commit, steeringSeen: record.steeringSeen, ...result },
          summary: oneLine(summary, 1000),
          filesChanged: record.filesChanged.slice(0, FILES_IN_HISTORY),
          spend: host.ledger.spendOf(run),
        };
        return [outcome, result.verdict !== 'block' && !result.unsure, summary];
      });
    },

    runGate: (run, step, candidate) =>
      shown(run, step, 'test gate', async (site, { signal }) => {
        const record =
          site.record(step, 'gate') ??
          (await runGate(site, step, site.record(candidate, 'candidate')!, signal));
        host.blocks.add(site.context.input.repo.url, run, await blocksIn(site, record));
        const { proof } = record;
        const [red, weakened, summary] = [
          proof.result === 'red',
          proof.weakening.length > 0 ? digest(proof.weakening) : '',
          oneLine(describeProof(proof), 1000),
        ];
        return [
          { step, red, weakened, unproven: Boolean(proof.command) && !isProven(proof), summary },
          !red && !weakened,
          summary,
        ];
      }),
  };
}
