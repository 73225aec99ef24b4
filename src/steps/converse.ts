import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { turnsLeft, watchWorkspace } from '../autonomous/limits.ts';
import type { ProviderKind } from '../domain/model-access.ts';
import { resultRule, type StepRequest } from '../domain/step.ts';
import { oneLine } from '../domain/text.ts';
import type { UnattendedMcp } from '../mcp/unattended.ts';
import { RUNNERS } from '../runners/runners.ts';
import type { Channel } from '../sandbox/channel.ts';
import { INSIDE } from '../sandbox/layout.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { AwakeTimer } from '../util/awake-timer.ts';
import type { Progress } from './agent-progress.ts';
import { Conversation, type Ending } from './conversation.ts';
import type { AgentDefinition } from './definition.ts';
import type { Site } from './site.ts';
import { render } from './templates.ts';

/** What stays the same for every launch within one attempt. */
interface Stage {
  site: Site;
  request: StepRequest;
  definition: AgentDefinition;
  provider: ProviderKind;
  mcp: UnattendedMcp;
  sandbox: Sandbox;
  channel: Channel;
  timer: AwakeTimer;
}

export function latestSteering({ host, run }: Site, request: StepRequest): string[] {
  return host.steering.latest(run, request.steering);
}

/** Starts the agent program, or finds it running, and talks with it to its end. */
export async function converse(stage: Stage, progress: Progress): Promise<Ending> {
  const { site, request, definition, provider, mcp, sandbox, channel, timer } = stage;
  const { launch, resume, sessionId, steeringInOpening } = progress;
  const rule = resultRule(request.assignment, site.context.input.intent, site.context.input.options?.survey);
  const schema = rule.schema && z.toJSONSchema(rule.schema, { target: 'draft-7' });
  const runner = RUNNERS[definition.runner];
  const { model, effort, tools } = definition;
  const isStint = request.assignment === 'stint';
  const maxTurns = isStint ? Math.max(1, turnsLeft(site)) : definition.maxTurns;
  const { argv, env } = runner.command({
    ...{ model, effort, tools, maxTurns },
    mcpServers: definition.mcpServerNames.length > 0 ? mcp.inside : undefined,
    provider,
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
  const steering = latestSteering(site, request).slice(0, steeringInOpening);
  conversation.open(
    render('messages/opening', {
      brief,
      resume,
      restarted: launch > 1 && !resume,
      steering,
      hasSteering: steering.length > 0,
    }),
  );
  conversation.steer(latestSteering(site, request));
  using _listening = site.host.steering.listen(site.run, (messages) => conversation.steer(messages));
  using _watching = isStint ? watchWorkspace(sandbox, channel, () => timer.restart()) : undefined;
  return await conversation.finish();
}
