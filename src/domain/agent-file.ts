import { z } from 'zod';
import { InputError, messageOf } from './errors.ts';
import { splitFrontMatter } from './front-matter.ts';
import { EFFORTS, RUNNER_NAMES } from './run-input.ts';

const words = z.union([
  z.array(z.string()),
  z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean)),
]);
const runner = z.string().trim().toLowerCase().pipe(z.enum(RUNNER_NAMES));
const rules = z.array(z.string()).optional();
/** Claude Code's own form, which has further keys. */
const permissions = z.looseObject({ allow: rules, ask: rules, deny: rules });
/** Values are taken as they stand, so no file can name a variable of the host. */
const env = z.record(
  z.string().regex(/^\w+$/),
  z.union([z.string(), z.number(), z.boolean()]).transform(String),
);

const frontMatterSchema = z.strictObject({
  name: z.string().optional(),
  description: z.string().optional(),
  runner: runner.optional(),
  model: z.string().optional(),
  effort: z.enum(EFFORTS).optional(),
  tools: words.optional(),
  permissions: permissions.optional(),
  standards: words.optional(),
  mcp_servers: words.optional(),
  max_turns: z.int().positive().optional(),
  write: z.boolean().optional(),
  env: env.optional(),
});

const pairSchema = z.object({
  description: z.string().nullish(),
  baseRunner: z.union([z.literal(''), runner]).nullish(),
  settings: z.looseObject({ permissions: permissions.optional() }).nullish(),
  env: env.nullish(),
});

/** What one file sets. A later layer changes only these fields. */
export type AgentLayer = z.infer<typeof frontMatterSchema> & {
  prompt?: string;
  /** Claude Code's settings other than `permissions`, from a persona's JSON file. */
  settings?: Record<string, unknown>;
};

function naming<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new InputError(
      `${file}: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
    );
  }
}

/** Front matter, then a prompt. Either may be left out. */
export function parseAgentFile(file: string, text: string): AgentLayer {
  return naming(file, () => {
    const { fields, body } = splitFrontMatter(text);
    return { ...frontMatterSchema.parse(fields), ...(body && { prompt: body }) };
  });
}

/** The JSON half of a persona that is kept as a pair of files. */
export function parsePersonaJson(file: string, data: unknown): AgentLayer {
  const { description, baseRunner, settings, env } = naming(file, () => pairSchema.parse(data));
  const { permissions, ...others } = settings ?? {};
  return {
    ...(description && { description }),
    ...(baseRunner && { runner: baseRunner }),
    ...(permissions && { permissions }),
    ...(Object.keys(others).length > 0 && { settings: others }),
    ...(env && { env }),
  };
}
