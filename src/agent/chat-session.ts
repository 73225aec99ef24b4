import { type } from 'node:os';
import type { Config, Variables } from '../config/config.ts';
import { render } from '../steps/templates.ts';
import { Agent, type AgentOptions, type Step } from './agent.ts';
import { connect, isRejectedRequest } from './connect.ts';
import { History } from './history.ts';
import { Model } from './model.ts';
import { Shell } from './tools/shell.ts';
import { sixTools } from './tools/toolbox.ts';
import { Workspace } from './tools/workspace.ts';

export interface ChatOptions extends Pick<AgentOptions, 'emit' | 'approve'> {
  config: Config;
  /** What commands inherit. */
  environment: Variables;
  folder: string;
  model: string;
}

const COMMAND_LIMIT_MS = 120_000;
/** A command's output goes to the model, and a project's scripts have no claim on the user's key. */
const MODEL_KEYS =
  /^(ANTHROPIC_(API_KEY|AUTH_TOKEN|IDENTITY_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK)$/;

/** A conversation with a person, on their own folder. It lives in memory only. */
export class ChatSession {
  private constructor(
    private readonly agent: Agent,
    private readonly history: History,
    private readonly shell: Shell,
  ) {}

  static async open({
    config,
    environment,
    folder,
    model: name,
    ...listeners
  }: ChatOptions): Promise<ChatSession> {
    const workspace = new Workspace(folder);
    const env = Object.fromEntries(Object.entries(environment).filter(([name]) => !MODEL_KEYS.test(name)));
    const shell = new Shell(workspace.root, env, COMMAND_LIMIT_MS);
    const system = render('native/chat', { folder: workspace.root, platform: type() });
    const model = new Model({ ...(await connect(config, name)), effort: 'high', system });
    const history = new History();
    const tools = sixTools(workspace, shell);
    const agent = new Agent({ ...listeners, model, tools, history, compactPrompt: render('native/compact') });
    return new ChatSession(agent, history, shell);
  }

  get isEmpty(): boolean {
    return this.history.length === 0;
  }

  async turn(text: string, signal: AbortSignal): Promise<Exclude<Step, { kind: 'worked' }>> {
    const { agent, history } = this;
    const start = history.length;
    history.add({ type: 'asked', text });
    try {
      for (;;) {
        const step = await agent.step(signal);
        // What was refused once would be refused with every later message.
        if (step.kind === 'refusal') history.rewind(start);
        if (step.kind !== 'worked') return step;
      }
    } catch (error) {
      if (signal.aborted) history.add({ type: 'note', text: '[The user stopped this turn.]' });
      else if (isRejectedRequest(error) && history.length === start + 1) history.rewind(start);
      throw error;
    }
  }

  /** What the conversation has come to, as a task for agents that have not seen it. */
  writeTask(signal: AbortSignal): Promise<string> {
    return this.agent.aside(render('native/handoff'), signal);
  }

  clear(): void {
    this.history.rewind(0);
  }

  /** Stops whatever its commands left running. */
  close(): void {
    this.shell.stopAll();
  }
}
