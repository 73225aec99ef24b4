import { writeFile } from 'node:fs/promises';
import type { EventBody } from '../domain/events.ts';
import type { Plan } from '../domain/plan.ts';
import type { Intent, RunInput } from '../domain/run-input.ts';
import type { Spend } from '../domain/spend.ts';
import type { RunStatus } from '../domain/status.ts';
import { someOf } from '../domain/text.ts';
import type { Forge } from '../forges/forge.ts';
import { findChangelog } from '../release/changelog.ts';
import { arrive, type Luggage } from '../steps/arrive.ts';
import { type CandidateRequest, makeCandidate } from '../steps/candidate.ts';
import { clearSite } from '../steps/clear-site.ts';
import { deliver, type Delivery, type DeliveryRequest } from '../steps/deliver.ts';
import { checkEdict, type EdictNews } from '../steps/edicts.ts';
import { FEEDBACK, gatherFeedback, isApproved, postAnswers } from '../steps/feedback.ts';
import type { Host } from '../steps/host.ts';
import { integrate, type Integration, settleConflict } from '../steps/integrate.ts';
import { mergeRemote } from '../steps/merge-remote.ts';
import { openRemote } from '../steps/open-remote.ts';
import { prepareSite } from '../steps/prepare.ts';
import { remember } from '../steps/remember.ts';
import { writeRunRecord } from '../steps/run-record.ts';
import type { Site } from '../steps/site.ts';
import { attempting, holdsRun } from './attempt.ts';

export type { Integration, Luggage };

export interface Prepared {
  baseBranch: string;
  start: string;
  hasTests: boolean;
  hasChangelog: boolean;
  /** What the run pushed from an earlier host. */
  pushed?: string;
}

export interface Candidate {
  step: string;
  commit: string;
  work: string;
  /** Empty where there are none. */
  secrets: string;
  protectedFiles: string;
}

export interface QueuedEvent {
  key: string;
  timestamp: string;
  body: EventBody;
}

/** What is short, or needs no sandbox. None of it waits behind an agent. */
export interface ControlActivities {
  prepareRun(input: RunInput, luggage?: Luggage): Promise<Prepared>;
  ensureRemoteMerged(
    run: string,
    step: string,
    work: string,
  ): Promise<Integration & { branch: string; prepared: Prepared }>;
  checkEdict(run: string, known: Intent): Promise<EdictNews>;
  ensurePlanSaved(run: string, step: string, plan: Plan): Promise<void>;
  ensureIntegrated(run: string, step: string, head: string, commit: string): Promise<Integration>;
  ensureConflictSettled(
    run: string,
    step: string,
    marked: Integration,
    resolved: string,
    guided: boolean,
  ): Promise<Integration>;
  hasChanges(run: string, commit: string): Promise<boolean>;
  ensureCandidate(request: CandidateRequest): Promise<Candidate>;
  /** Returns the file and its summary, for the person who is to approve it. */
  ensureDiffSaved(run: string, commit: string): Promise<string>;
  /** Undefined if there are new commits to merge in first. */
  ensureDelivered(request: DeliveryRequest): Promise<Delivery | undefined>;
  /** Returns the material's name, and whether anything is left to respond to. */
  gatherFeedback(run: string): Promise<{ material: string; isOpen: boolean }>;
  isApproved(run: string): Promise<boolean>;
  ensureAnswered(run: string, step: string, pushed: string | undefined): Promise<void>;
  /** Returns whether a live agent took them. */
  deliverSteering(run: string, messages: string[]): Promise<boolean>;
  /** Returns what the run has cost. */
  recordEvents(run: string, events: QueuedEvent[]): Promise<Spend>;
  ensureFinished(status: RunStatus): Promise<void>;
}

export async function preparedOf(site: Site): Promise<Prepared> {
  const { input, base, start, project } = site.context;
  const hasChangelog =
    input.settings.changelog &&
    !input.options?.round &&
    findChangelog((await site.baseFiles()).paths) !== undefined;
  return { baseBranch: base.branch, start, hasTests: Boolean(project.test), hasChangelog };
}

export function controlActivities(host: Host): ControlActivities {
  const onSite = <T>(run: string, work: (site: Site, signal: AbortSignal) => Promise<T> | T): Promise<T> =>
    attempting(host, run, async ({ signal }) => work(await host.sites.open(run), signal));

  const onForge = <T>(run: string, work: (site: Site, forge: Forge) => Promise<T>): Promise<T> =>
    onSite(run, async (site, signal) =>
      work(site, (await openRemote(host, site.context.input, signal)).forge),
    );

  return {
    prepareRun: (input, luggage) =>
      attempting(host, input.id, async ({ signal }) => {
        const { site, pushed } = luggage
          ? await arrive(host, input, luggage, signal)
          : { site: await prepareSite(host, input, signal) };
        const { base, project, environment } = site.context;
        const tests = project.test
          ? `Tests: ${project.test}`
          : 'No test command was found, so the pull request will be a draft. Set `test` in the repo’s entry';
        site.emit(
          {
            type: 'note',
            text: `Base: ${base.branch} at ${base.commit.slice(0, 12)}. Sandbox: ${environment.name}. ${tests}`,
          },
          'prepared',
        );
        return { ...(await preparedOf(site)), pushed };
      }),

    ensureRemoteMerged: (run, step, work) =>
      onSite(run, async (site, signal) => ({
        ...(await mergeRemote(site, step, work, signal)),
        prepared: await preparedOf(await host.sites.open(run)),
      })),

    checkEdict: (run, known) => onSite(run, (site, signal) => checkEdict(site, known, signal)),

    ensurePlanSaved: (run, step, plan) =>
      onSite(run, (site) => {
        const now = new Date().toISOString();
        return site.saveRecord({
          ...{
            kind: 'agent',
            step,
            role: 'planner',
            assignment: 'plan',
            result: plan,
            commit: site.context.start,
          },
          ...{ filesChanged: [], steeringSeen: 0, after: [], startedAt: now, endedAt: now },
        });
      }),

    ensureIntegrated: (run, step, head, commit) => onSite(run, (site) => integrate(site, step, head, commit)),

    ensureConflictSettled: (run, step, marked, resolved, guided) =>
      onSite(run, (site) => settleConflict(site, step, marked, resolved, guided)),

    hasChanges: (run, commit) =>
      onSite(run, async ({ mirror, context: { input, start, lease } }) => {
        // In a round, a merge of the base is a change too.
        return (await mirror.changedFiles(input.options?.round ? lease : start, commit)).length > 0;
      }),

    ensureCandidate: (request) =>
      onSite(request.run, async (site) => {
        const { step, commit, work, secrets, protectedFiles } =
          site.record(request.step, 'candidate') ?? (await makeCandidate(site, request));
        return {
          step,
          commit,
          work,
          secrets: someOf(secrets, 20),
          protectedFiles: someOf(protectedFiles, 20),
        };
      }),

    ensureDiffSaved: (run, commit) =>
      onSite(run, async (site) => {
        const { mirror, context } = site;
        const file = site.logFile('change.diff');
        await writeFile(file, `${await mirror.diff(context.start, commit)}\n`);
        return `${await mirror.diff(context.start, commit, ['--stat=100', '--stat-count=30'])}\nThe diff is in ${file}`;
      }),

    ensureDelivered: (request) =>
      onSite(request.run, (site, signal) => deliver(site, request, signal, () => holdsRun(host))),

    gatherFeedback: (run) =>
      onForge(run, async (site, forge) => ({
        material: FEEDBACK,
        isOpen: await gatherFeedback(site, forge),
      })),

    isApproved: (run) => onForge(run, isApproved),

    ensureAnswered: (run, step, pushed) =>
      onForge(run, (site, forge) => postAnswers(site, forge, step, pushed)),

    deliverSteering: (run, messages) => attempting(host, run, () => host.steering.deliver(run, messages)),

    recordEvents: (run, events) =>
      attempting(host, run, async () => {
        for (const { key, timestamp, body } of events) host.events.record(run, body, key, timestamp);
        if (events.some(({ body }) => body.type === 'hitl_required')) {
          // A pause can last for days, and holds neither a place nor a sandbox once all agents have stopped.
          if (!host.admission.isBusy(run)) host.admission.release(run);
          if (host.sites.contextOf(run))
            await host.sites
              .open(run)
              .then((site) => host.slots.discard(site))
              .catch(() => undefined);
          host.sites.forget(run);
        }
        return host.ledger.spendOf(run);
      }),

    ensureFinished: (status) =>
      attempting(host, status.id, async () => {
        host.admission.release(status.id);
        if (!host.sites.contextOf(status.id)) return;
        const site = await host.sites.open(status.id);
        await Promise.all([writeRunRecord(site, status), clearSite(site), remember(site, status)]);
      }),
  };
}
