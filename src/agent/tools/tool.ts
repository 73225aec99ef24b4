import type { BetaTool } from '@anthropic-ai/sdk/resources/beta';
import { z } from 'zod';

export interface Outcome {
  /** For the model. */
  content: string;
  /** A few words for a person. */
  summary: string;
  failed?: boolean;
}

export interface PreviewLine {
  kind: 'added' | 'removed' | 'context' | 'remark';
  text: string;
}

/** A call that has been checked, and has changed nothing yet. */
export interface Action {
  /** What it is about to do, such as `read src/server.js`. For a command, the exact command. */
  subject: string;
  /** Only an action that changes something has one, and it needs approval. */
  preview?: PreviewLine[];
  run(signal: AbortSignal, onOutput: (text: string) => void): Promise<Outcome>;
}

/** A tool throws to refuse. The loop passes the message to the model, so it says how to recover. */
export interface Tool {
  definition: BetaTool;
  prepare(input: unknown): Promise<Action>;
}

export function defineTool<Input extends z.ZodObject>(
  name: string,
  description: string,
  schema: Input,
  prepare: (input: z.output<Input>) => Action | Promise<Action>,
): Tool {
  const { $schema, ...inputSchema } = z.toJSONSchema(schema, { io: 'input' });
  return {
    definition: { name, description, input_schema: { ...inputSchema, type: 'object' } },
    async prepare(input): Promise<Action> {
      const parsed = schema.safeParse(input);
      if (!parsed.success) throw new Error(`The input is not valid.\n${z.prettifyError(parsed.error)}`);
      return prepare(parsed.data);
    },
  };
}
