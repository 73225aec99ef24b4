// The adapter. It runs in the sandbox, between the supervisor and Copilot CLI.
import { readFileSync } from 'node:fs';
import split from 'split2';
import { INSIDE, MODEL_PORT } from '../../sandbox/layout.ts';
import type { OwnMessage } from '../own-protocol.ts';
import { type Launch, NO_KEY, RESULT_TOOL, type RunnerEvent } from '../runner.ts';
import { COPILOT } from './program.ts';
import type { CopilotSdk, SessionEvent } from './sdk.ts';
import { Turns } from './turns.ts';

/** Copilot's tools, by the names in agent files. */
const TOOLS: Record<string, string[]> = {
  Read: ['view'],
  Grep: ['grep', 'rg'],
  Glob: ['glob'],
  Bash: ['bash', 'read_bash', 'stop_bash', 'list_bash'],
  Edit: ['edit', 'apply_patch'],
  Write: ['create'],
};

/** A repo's own files could run hooks and servers. Its instructions reach the agent in the brief. */
const NOTHING_FROM_THE_REPO = {
  enableConfigDiscovery: false,
  enableFileHooks: false,
  enableSkills: false,
  enableOnDemandInstructionDiscovery: false,
  skipCustomInstructions: true,
  requestExtensions: false,
};

/** The SDK does not say when the program has died. */
const PULSE_MS = 2000;

function emit(event: RunnerEvent): void {
  process.stdout.write(`${JSON.stringify(event)}\n`);
}

function sessionConfig(launch: Launch, turns: Turns, sdk: CopilotSdk): object {
  const resultTool = {
    name: RESULT_TOOL,
    description: 'Gives your final result. Call it once, when your work is done.',
    parameters: launch.schema,
    isTerminal: true,
    defer: 'never',
    handler: (result: unknown) => {
      turns.takeResult(result);
      return 'Received.';
    },
  };
  const afterTool = (): Promise<void> => turns.afterTool();
  return {
    ...NOTHING_FROM_THE_REPO,
    model: launch.model,
    reasoningEffort: launch.effort,
    provider: {
      type: 'anthropic',
      baseUrl: `http://127.0.0.1:${MODEL_PORT}`,
      apiKey: NO_KEY,
    },
    systemMessage: { mode: 'replace', content: readFileSync(launch.systemPromptFile, 'utf8') },
    workingDirectory: INSIDE.workspace,
    streaming: true,
    tools: launch.schema ? [resultTool] : [],
    availableTools: [
      ...launch.tools.flatMap((name) => TOOLS[name] ?? []).map((name) => `builtin:${name}`),
      'custom:*',
      'mcp:*',
    ],
    mcpServers: launch.mcpServers,
    // The sandbox is the boundary, so the agent need not ask.
    onPermissionRequest: sdk.approveAll,
    hooks: { onPostToolUse: afterTool, onPostToolUseFailure: afterTool },
    onEvent: (event: SessionEvent) => turns.observe(event),
  };
}

async function main(launch: Launch, env: NodeJS.ProcessEnv): Promise<void> {
  const sdk = (await import(COPILOT.sdk)) as CopilotSdk;
  const client = new sdk.CopilotClient({
    connection: sdk.RuntimeConnection.forStdio({ path: COPILOT.headless }),
    workingDirectory: INSIDE.session,
    baseDirectory: INSIDE.session,
    useLoggedInUser: false,
    env,
  });
  // A clean stop saves the end of the conversation.
  process.on('SIGTERM', () => void client.stop().finally(() => process.exit(143)));
  await client.start();
  setInterval(() => void client.ping(), PULSE_MS);

  const turns = new Turns(launch.maxTurns, emit);
  const config = sessionConfig(launch, turns, sdk);
  try {
    turns.begin(
      await (launch.resume
        ? client.resumeSession(launch.sessionId, config)
        : client.createSession({ ...config, sessionId: launch.sessionId })),
    );
  } catch (error) {
    if (!launch.resume) throw error;
    emit({ type: 'turn_end', end: { kind: 'no_session', message: (error as Error).message } });
    await client.stop();
    process.exit(1);
  }
  process.stdin.pipe(split(JSON.parse)).on('data', (message: OwnMessage) => turns.receive(message));
}

const [job = '', NODE_OPTIONS, NODE_EXTRA_CA_CERTS] = process.argv.slice(2);
// An error ends the process, and the worker reports what it printed.
void main(JSON.parse(job) as Launch, { ...process.env, NODE_OPTIONS, NODE_EXTRA_CA_CERTS });
