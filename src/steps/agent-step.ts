import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FinalError, OutOfMemoryError, RetryLaterError } from '../domain/errors.ts';
import { describeAccess, type ProviderKind } from '../domain/model-access.ts';
import type { StepRequest } from '../domain/step.ts';
import { LONGEST_HOLD_MS, type ModelGateway } from '../gateway/model-gateway.ts';
import { McpRelay } from '../mcp/relay.ts';
import { type UnattendedMcp, unattendedMcp } from '../mcp/unattended.ts';
import { RUNNERS } from '../runners/runners.ts';
import { type Channel, ChannelLostError, type Forwards } from '../sandbox/channel.ts';
import { MCP_PORT, MODEL_PORT } from '../sandbox/layout.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { AwakeTimer } from '../util/awake-timer.ts';
import { readJson, writeJson } from '../util/json-file.ts';
import { type Progress, progressFileOf } from './agent-progress.ts';
import { Brief } from './brief.ts';
import { collectWork } from './collect-work.ts';
import { converse, latestSteering } from './converse.ts';
import { type AgentDefinition, AgentFiles } from './definition.ts';
import type { Dependencies } from './dependency-cache.ts';
import type { Attempt } from './host.ts';
import type { AgentRecord } from './records.ts';
import type { Site } from './site.ts';
import { catchUp, sandboxOf, setUpAfresh } from './slots.ts';
import { failureOf } from './step-failure.ts';
import { accessForStep, gatewayForStep } from './step-gateway.ts';

const IDLE_LIMIT_MS = 30 * 60_000;
/** A pull request's reviewers start together, and the last of them needs the processor first. */
const SIX_AGENTS_START_MS = 1000;
const STOP_GRACE_MS = 1500;
const OUT_OF_MEMORY_PATIENCE = 2;

/** Runs an agent definition, with a runner, in a sandbox, on a workspace. */
export class AgentStep {
  private readonly progressFile: string;
  private readonly mcp: UnattendedMcp;
  private channel: Channel | undefined;
  private warmed = false;

  private constructor(
    private readonly site: Site,
    private readonly request: StepRequest,
    private readonly attempt: Attempt,
    private readonly definition: AgentDefinition,
    private readonly dependencies: Dependencies | undefined,
    private readonly gateway: ModelGateway,
    private readonly provider: ProviderKind,
  ) {
    this.progressFile = progressFileOf(site, request.step);
    this.mcp = unattendedMcp(site.host.config, site.context.input.repo.name, definition);
  }

  static async run(site: Site, asked: StepRequest, attempt: Attempt): Promise<AgentRecord> {
    const { host, context, run } = site;
    const request = { ...asked, dailyBudgetUsd: host.dailyBudget(asked.dailyBudgetUsd) };
    const definition = await new AgentFiles(host.config.configDir, await site.baseFiles()).definition(
      request.role,
      context.input.settings,
    );
    const access = accessForStep(site, request, definition);
    host.admission.hold(run, request.budgetUsd);
    const [dependencies] = await Promise.all([
      definition.writable ? host.dependencies.ensure(site, attempt.signal) : undefined,
      RUNNERS[definition.runner].fetched?.install({
        ...{ config: host.config, volumes: host.volumes, backend: site.backend },
        report: (text) => site.emit({ type: 'note', text }),
      }),
    ]);
    const gateway = gatewayForStep(site, request, access);
    const { kind } = describeAccess(access);
    return new AgentStep(site, request, attempt, definition, dependencies, gateway, kind).supervise();
  }

  /** Decides what becomes of the sandbox, however the work ends. */
  private async supervise(): Promise<AgentRecord> {
    const { site, attempt } = this;
    const progress = readJson<Progress>(this.progressFile) ?? (await this.begin());
    const sandbox = sandboxOf(site, progress.slot, this.dependencies);
    let idle = false;
    const letGo = (): void => this.channel?.[Symbol.dispose]();
    using timer = new AwakeTimer(IDLE_LIMIT_MS, () => {
      idle = true;
      letGo();
    });
    attempt.signal.addEventListener('abort', letGo);
    try {
      const record = await this.work(sandbox, progress, timer);
      await site.saveRecord(record);
      // The work is in the mirror now, and the next step need not wait for the clean-up.
      site.host.slots.retire(site, progress.slot, this.request.assignment);
      return record;
    } catch (error) {
      if (attempt.signal.aborted && !attempt.isCancelled()) throw error;
      const outOfMemory = !attempt.signal.aborted && (await sandbox.ranOutOfMemory());
      if (idle || outOfMemory || attempt.signal.aborted || !(error instanceof ChannelLostError))
        await sandbox.remove();
      if (error instanceof RetryLaterError && error.delayMs > LONGEST_HOLD_MS)
        await site.host.slots.discard(site);
      if (idle && this.request.assignment === 'stint')
        throw new FinalError(`No file changed for ${IDLE_LIMIT_MS / 60_000} minutes, so it was stopped.`);
      if (idle)
        throw new Error(`The agent was silent for ${IDLE_LIMIT_MS / 60_000} minutes.`, { cause: error });
      // The mark stays on a sandbox after any of its processes was killed, even one that the agent outlived.
      if (!outOfMemory || error instanceof FinalError || error instanceof RetryLaterError) throw error;
      throw new OutOfMemoryError(
        `The ${this.request.role} ran out of its ${site.context.input.settings.limits.memoryMb} MB of memory. If it needs more, raise \`limits\` in the repo’s entry, and start a new run.`,
        0,
        OUT_OF_MEMORY_PATIENCE,
      );
    } finally {
      attempt.signal.removeEventListener('abort', letGo);
      letGo();
    }
  }

  private async begin(): Promise<Progress> {
    const { site, request, definition } = this;
    const startedAt = new Date().toISOString();
    const { name, writable, behind } = await site.host.slots.claim(
      site,
      definition.writable,
      request.commit,
      this.dependencies,
    );
    const folder = site.path(`${name}/brief`);
    const brief = await new Brief(site, request, folder).compose();
    await writeFile(join(folder, 'role.md'), definition.systemPrompt);
    await writeFile(join(folder, 'brief.md'), brief);
    return {
      slot: { name, writable, behind },
      startedAt,
      sessionId: randomUUID(),
      launch: 0,
      resume: false,
      steeringInOpening: 0,
    };
  }

  private async work(sandbox: Sandbox, saved: Progress, timer: AwakeTimer): Promise<AgentRecord> {
    const { site, request, attempt } = this;
    const forwards = this.forwards();
    const attached = await sandbox.attach(attempt.fence, forwards);
    const channel = (this.channel = attached ?? (await sandbox.start(attempt.fence, forwards)));
    attempt.signal.throwIfAborted();

    if (saved.slot.behind && saved.launch === 0) await catchUp(sandbox, channel, request.commit);
    if (this.dependencies && saved.launch === 0) await setUpAfresh(site, sandbox, channel, this.dependencies);
    const alive = saved.launch > 0 && (await channel.has(`agent-${saved.launch}`));
    let progress = alive ? saved : await this.relaunch(saved, saved.launch > 0);
    const { definition, provider, mcp } = this;
    const stage = { site, request, definition, provider, mcp, sandbox, channel, timer };
    let ending = await converse(stage, progress);
    if (ending.kind === 'no_session') {
      progress = await this.relaunch({ ...progress, sessionId: randomUUID() }, false);
      ending = await converse(stage, progress);
    }
    if (ending.kind !== 'result') {
      // A clean exit saves the end of the conversation, for the attempt that resumes it.
      const process = `agent-${progress.launch}`;
      const stopped = channel.stop(process).then(() => channel.exit(process));
      await Promise.race([stopped.catch(() => undefined), sleep(STOP_GRACE_MS)]);
      throw failureOf(request, ending, this.gateway.fault);
    }

    const { step, role, assignment, taskId, plan, earlier = [], objections = [] } = request;
    return {
      kind: 'agent',
      ...{ step, role, assignment, taskId, model: this.definition.model },
      ...(progress.slot.writable
        ? await collectWork(site, request, sandbox, channel)
        : { commit: request.commit, filesChanged: [] }),
      result: ending.result,
      steeringSeen: ending.steeringSeen,
      after: [...(plan ? [plan] : []), ...earlier, ...objections],
      startedAt: progress.startedAt,
      endedAt: new Date().toISOString(),
    };
  }

  private forwards(): Forwards {
    const registries = (this.dependencies ?? this.site.host.dependencies.find(this.site))?.registries ?? [];
    const relay = new McpRelay(this.mcp.upstreams, this.site.host.dispatcher, (text) =>
      this.site.emit({ type: 'note', text }, text),
    );
    const forwards = this.site.egress({ registries, publicInternet: false });
    forwards.set(MCP_PORT, (connection) => relay.accept(connection));
    return forwards.set(MODEL_PORT, (connection) => {
      if (!this.warmed) void this.warmFollowers();
      this.warmed = true;
      this.gateway.accept(connection);
    });
  }

  /** From its first request on, an agent mostly waits for the model, which leaves the processor free. */
  private async warmFollowers(): Promise<void> {
    const { site, request } = this;
    if (request.assignment === 'inspect') await sleep(SIX_AGENTS_START_MS);
    if (!this.channel?.lost) site.host.slots.warmAfter(site, request.assignment, request.commit);
  }

  private async relaunch(last: Progress, resume: boolean): Promise<Progress> {
    const progress = {
      ...last,
      launch: last.launch + 1,
      resume,
      steeringInOpening: latestSteering(this.site, this.request).length,
    };
    await writeJson(this.progressFile, progress);
    return progress;
  }
}
