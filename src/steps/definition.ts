import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readTextFile } from '../config/text-file.ts';
import { type AgentLayer, parseAgentFile } from '../domain/agent-file.ts';
import { InputError } from '../domain/errors.ts';
import { mayWrite, MEMORY_ROLES, ROLES } from '../domain/roles.ts';
import { DEFAULT_RUNNER, type Effort, type RunnerName, type RunSettings } from '../domain/run-input.ts';
import { packagePath } from '../package-root.ts';
import type { RepoFiles } from '../proof/toolchain.ts';

export interface AgentDefinition {
  runner: RunnerName;
  model: string;
  effort: Effort;
  tools: string[];
  maxTurns: number;
  writable: boolean;
  env: Record<string, string>;
  /** The user's own MCP servers that it may use, by name. */
  mcpServerNames: string[];
  /** The role's prompt, and its standards. */
  systemPrompt: string;
}

export interface AgentFile {
  origin: 'built-in' | 'user' | 'repo';
  file: string;
  text: string;
}

export const REPO_AGENTS = '.daedalus/agents';
/** The folder of `agents/` that holds further definitions. */
export const MEMORY_AGENTS = 'memory';

const NO_REPO: RepoFiles = { paths: [], read: () => Promise.resolve(undefined) };
/** A name from the repo must not lead out of the host's folders. */
const ON_HOST = new RegExp(`^((standards|prompts|${MEMORY_AGENTS})/)?[^/]+$`);
/** For what no layer sets. */
const DEFAULTS = {
  model: 'claude-sonnet-5-6',
  effort: 'high',
  tools: ['Read', 'Grep', 'Glob', 'Bash', 'Edit', 'Write'],
  max_turns: 100,
} satisfies AgentLayer;

export function unattendedLayer({ origin, file, text }: AgentFile): AgentLayer {
  const layer = parseAgentFile(file, text);
  if (origin === 'repo' && layer.mcp_servers)
    throw new InputError(`${file}: a repo cannot name MCP servers. Put mcp_servers in your own agent file.`);
  if (layer.permissions)
    throw new InputError(
      `${file}: permissions apply only to \`daedalus open\`. Limit this agent with tools.`,
    );
  return layer;
}

/** Agent files in their layers: built in, then the user's, then the repo's at the base commit. */
export class AgentFiles {
  private readonly userDir: string;

  constructor(
    configDir: string,
    private readonly repo: RepoFiles = NO_REPO,
  ) {
    this.userDir = join(configDir, 'agents');
  }

  /** `name` is a role, `memory/<name>`, or any other that has a file. */
  async definition(
    name: string,
    settings: Pick<RunSettings, 'agents' | 'model' | 'runner'>,
  ): Promise<AgentDefinition> {
    const isCast = MEMORY_ROLES.some((role) => role === name);
    const files = await this.layers(`${isCast ? `${MEMORY_AGENTS}/` : ''}${name}.md`);
    if (files.length === 0)
      throw new InputError(`There is no agent ${name}. \`daedalus agents list\` shows them.`);
    const layers = files.map(unattendedLayer);
    const builtIn = files[0]!.origin === 'built-in' ? layers[0] : undefined;
    const own = Object.assign({}, ...layers.slice(builtIn ? 1 : 0)) as AgentLayer;
    const merged = { ...DEFAULTS, ...builtIn, ...own };
    const override = settings.agents[name];
    const role = ROLES.find((each) => each === name);
    const granted = role ? mayWrite(role) : files[0]!.origin !== 'repo' && layers[0]!.write === true;
    return {
      runner: override?.runner ?? own.runner ?? settings.runner ?? DEFAULT_RUNNER,
      model: override?.model ?? own.model ?? settings.model ?? merged.model,
      effort: override?.effort ?? merged.effort,
      tools: merged.tools,
      maxTurns: merged.max_turns,
      writable: granted && merged.write !== false,
      env: merged.env ?? {},
      mcpServerNames: merged.mcp_servers ?? [],
      systemPrompt: await this.prompt(merged),
    };
  }

  async prompt({ prompt, standards = [] }: AgentLayer): Promise<string> {
    return [prompt, ...(await this.standards(standards))].filter(Boolean).join('\n\n');
  }

  /** The files of this name, lowest layer first. */
  async layers(name: string): Promise<AgentFile[]> {
    const inRepo = `${REPO_AGENTS}/${name}`;
    const onHost = (origin: AgentFile['origin'], file: string): Partial<AgentFile> =>
      ON_HOST.test(name) ? { origin, file, text: readTextFile(file) } : {};
    return [
      onHost('built-in', packagePath(`agents/${name}`)),
      onHost('user', join(this.userDir, name)),
      { origin: 'repo', file: inRepo, text: await this.repo.read(inRepo) },
    ].filter((layer): layer is AgentFile => layer.text !== undefined);
  }

  /** A standard that the user or the repo adds goes to every role that reads any. */
  private async standards(named: string[]): Promise<string[]> {
    if (named.length === 0) return [];
    const builtIn = readdirSync(packagePath('agents/standards'));
    const userFolder = join(this.userDir, 'standards');
    const inRepo = `${REPO_AGENTS}/standards/`;
    const added = [
      ...(existsSync(userFolder) ? readdirSync(userFolder) : []),
      ...this.repo.paths.filter((path) => path.startsWith(inRepo)).map((path) => path.slice(inRepo.length)),
    ].filter((file) => file.endsWith('.md') && !builtIn.includes(file));
    return Promise.all(
      [...new Set([...named.map((name) => `${name}.md`), ...added])].map(async (file) => {
        const top = (await this.layers(`standards/${file}`)).at(-1);
        if (!top) throw new InputError(`An agent file names the standard ${file}, which does not exist.`);
        return top.text.trim();
      }),
    );
  }
}
