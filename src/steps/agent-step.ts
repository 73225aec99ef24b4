import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { turnsLeft, watchWorkspace } from '../autonomous/limits.ts';
import { FinalError, KeyError, OutOfMemoryError, RetryLaterError } from '../domain/errors.ts';
import { accessFor, describeAccess, type ProviderKind, whyNoAccess } from '../domain/model-access.ts';
import { resultRule, type StepRequest } from '../domain/step.ts';
import { oneLine } from '../domain/text.ts';
import { LONGEST_HOLD_MS, ModelGateway } from '../gateway/model-gateway.ts';
import { McpRelay } from '../mcp/relay.ts';
import { type UnattendedMcp, unattendedMcp } from '../mcp/unattended.ts';
import { RUNNERS } from '../runners/runners.ts';
import { type Channel, ChannelLostError, type Forwards } from '../sandbox/channel.ts';
import { INSIDE, MCP_PORT, MODEL_PORT } from '../sandbox/layout.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { AwakeTimer } from '../util/awake-timer.ts';
import { readJson, writeJson } from '../util/json-file.ts';
import { Brief } from './brief.ts';
import { collectWork } from './collect-work.ts';
import { Conversation, type Ending } from './conversation.ts';
import { type AgentDefinition, AgentFiles } from './definition.ts';
import type { Dependencies } from './dependency-cache.ts';
import type { Attempt } from './host.ts';
import type { AgentRecord } from './records.ts';
import type { Site } from './site.ts';
import { catchUp, sandboxOf, setUpAfresh, type Slot } from './slots.ts';
import { failureOf, modelFailure } from './step-failure.ts';
import { render } from './templates.ts';

/** Saved before each launch of the agent program, so that any later attempt can find it or replace it. */
export interface Progress {
  slot: Slot;
  startedAt: string;
  sessionId: string;
  launch: number;
  resume: boolean;
  steeringInOpening: number;
}

const IDLE_LIMIT_MS = 30 * 60_000;
/** A pull request's reviewers start together, and the last of them needs the processor first. */
const SIX_AGENTS_START_MS = 1000;
const STOP_GRACE_MS = 1500;
const OUT_OF_MEMORY_PATIENCE = 2;

export function progressFileOf(site: Site, step: string): string {
  return site.path(`progress/${step}.json`);
}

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
    const { step, role, taskId, budgetUsd, dailyBudgetUsd } = request;
    const definition = await new AgentFiles(host.config.configDir, await site.baseFiles()).definition(
      role,
      context.input.settings,
    );
    const { model } = host.secrets(run);
    const access = accessFor(model, definition.runner);
    if (!access) throw new KeyError(whyNoAccess(model, definition.runner));
    const backOff = host.backOff(access);
    const wait = backOff.pending();
    // An agent that has begun may be alive, and at work on something that needs no model.
    if (wait && wait.retryAfterMs > LONGEST_HOLD_MS && !existsSync(progressFileOf(site, step)))
      throw modelFailure(request, wait);
    host.admission.hold(run, budgetUsd);
    const [dependencies] = await Promise.all([
      definition.writable ? host.dependencies.ensure(site, attempt.signal) : undefined,
      RUNNERS[definition.runner].fetched?.install({
        ...{ config: host.config, volumes: host.volumes, backend: site.backend },
        report: (text) => site.emit({ type: 'note', text }),
      }),
    ]);
    const payer = { run, repo: context.input.repo.name, step, role, budgetUsd, dailyBudgetUsd };
    const meter = host.ledger.meter(payer, () =>
      site.emit({ type: 'cost', cost_usd: host.ledger.spent(run) }),
    );
    const gateway = new ModelGateway({
      access,
      meter,
      backOff,
      labels: { run, role, task: taskId },
      dispatcher: host.dispatcher,
    });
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
    let ending = await this.converse(sandbox, channel, progress, timer);
    if (ending.kind === 'no_session') {
      progress = await this.relaunch({ ...progress, sessionId: randomUUID() }, false);
      ending = await this.converse(sandbox, channel, progress, timer);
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

  private steering(): string[] {
    return this.site.host.steering.latest(this.site.run, this.request.steering);
  }

  private async relaunch(last: Progress, resume: boolean): Promise<Progress> {
    const progress = { ...last, launch: last.launch + 1, resume, steeringInOpening: this.steering().length };
    await writeJson(this.progressFile, progress);
    return progress;
  }

  private async converse(
    sandbox: Sandbox,
    channel: Channel,
    progress: Progress,
    timer: AwakeTimer,
  ): Promise<Ending> {
    const { site, request, definition } = this;
    const { launch, resume, sessionId, steeringInOpening } = progress;
    const rule = resultRule(
      request.assignment,
      site.context.input.intent,
      site.context.input.options?.survey,
    );
    const schema = rule.schema && z.toJSONSchema(rule.schema, { target: 'draft-7' });
    const runner = RUNNERS[definition.runner];
    const { model, effort, tools } = definition;
    const isStint = request.assignment === 'stint';
    const maxTurns = isStint ? Math.max(1, turnsLeft(site)) : definition.maxTurns;
    const { argv, env } = runner.command({
      ...{ model, effort, tools, maxTurns },
      mcpServers: definition.mcpServerNames.length > 0 ? this.mcp.inside : undefined,
      provider: this.provider,
      schema,
      sessionId,
      resume,
      systemPromptFile: `${INSIDE.brief}/role.md`,
    });
    const process = `agent-${launch}`;
    const started = channel.ensureProcess(
      process,
      sandbox.shell('exec "$@"', argv, { ...definition.env, ...env }),
    );
    const [brief] = await Promise.all([
      readFile(site.path(`${progress.slot.name}/brief/brief.md`), 'utf8'),
      started,
    ]);

    const conversation = new Conversation({
      ...{ channel, process, rule, steeringInOpening, runner },
      transcriptFile: site.logFile(`${request.step}.${launch}.jsonl`),
      onOutput: () => !isStint && timer.restart(),
      onActivity: (text, line) => {
        site.emit(
          { type: 'step_activity', step: request.step, text: oneLine(text, 300) },
          `${request.step}-${launch}-${line}`,
        );
      },
    });
    const steering = this.steering().slice(0, steeringInOpening);
    conversation.open(
      render('messages/opening', {
        brief,
        resume,
        restarted: launch > 1 && !resume,
        steering,
        hasSteering: steering.length > 0,
      }),
    );
    conversation.steer(this.steering());
    using _listening = site.host.steering.listen(site.run, (messages) => conversation.steer(messages));
    using _watching = isStint ? watchWorkspace(sandbox, channel, () => timer.restart()) : undefined;
    return await conversation.finish();
  }
}
