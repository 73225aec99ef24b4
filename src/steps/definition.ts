import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { InputError, messageOf } from '../domain/errors.ts';
import { mayWrite, type Role } from '../domain/roles.ts';
import {
  type Effort,
  EFFORTS,
  RUNNER_NAMES,
  type RunnerName,
  type RunSettings,
} from '../domain/run-input.ts';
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
  /** The role's prompt, and its standards. */
  systemPrompt: string;
}

export const REPO_AGENTS = '.daedalus/agents';

const words = z.union([
  z.array(z.string()),
  z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean)),
]);

const frontMatterSchema = z.strictObject({
  name: z.string().optional(),
  description: z.string().optional(),
  runner: z.enum(RUNNER_NAMES).optional(),
  model: z.string().optional(),
  effort: z.enum(EFFORTS).optional(),
  tools: words.optional(),
  standards: words.optional(),
  max_turns: z.int().positive().optional(),
  write: z.boolean().optional(),
  /** Values are taken as they stand, so no file can name a variable of the host. */
  env: z.record(z.string().regex(/^\w+$/), z.coerce.string()).optional(),
});

type Layer = z.infer<typeof frontMatterSchema> & { prompt?: string };

function parseLayer(file: string, text: string): Layer {
  const clean = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const [, frontMatter = '', body = clean] =
    /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)([^]*)/.exec(clean) ?? [];
  try {
    const fields = frontMatterSchema.parse(parse(frontMatter) ?? {});
    return body.trim() ? { ...fields, prompt: body.trim() } : fields;
  } catch (error) {
    throw new InputError(
      `${file}: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
    );
  }
}

/** Agent files in their layers: built in, then the user's, then the repo's at the base commit. */
export class AgentFiles {
  private readonly userDir: string;

  constructor(
    configDir: string,
    private readonly repo: RepoFiles,
  ) {
    this.userDir = join(configDir, 'agents');
  }

  async definition(role: Role, settings: RunSettings): Promise<AgentDefinition> {
    const [builtIn, ...custom] = (await this.layers(`${role}.md`)).map(({ file, text }) =>
      parseLayer(file, text),
    );
    const own = Object.assign({}, ...custom) as Layer;
    const merged = { ...builtIn, ...own };
    const override = settings.agents[role];
    return {
      runner: override?.runner ?? own.runner ?? settings.runner ?? 'claude',
      model: override?.model ?? own.model ?? settings.model ?? merged.model!,
      effort: override?.effort ?? merged.effort!,
      tools: merged.tools!,
      maxTurns: merged.max_turns!,
      writable: mayWrite(role) && merged.write !== false,
      env: merged.env ?? {},
      systemPrompt: [merged.prompt, ...(await this.standards(merged.standards ?? []))].join('\n\n'),
    };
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

  private async layers(name: string): Promise<{ file: string; text: string }[]> {
    const file = `${REPO_AGENTS}/${name}`;
    const text = await this.repo.read(file);
    // A name from the repo must not lead out of the host's folders.
    const onHost = /^(standards\/)?[^/]+$/.test(name)
      ? [packagePath(`agents/${name}`), join(this.userDir, name)]
      : [];
    return [
      ...onHost
        .filter((path) => existsSync(path))
        .map((path) => ({ file: path, text: readFileSync(path, 'utf8') })),
      ...(text === undefined ? [] : [{ file, text }]),
    ];
  }
}
