import { z } from 'zod';
import { planSchema } from './plan.ts';

export const MAX_HAND_OFFS = 3;

/** A session is a row of stints: conversations that each take up one task. What must survive a crash is in the files. */
export const stintSchema = z.object({
  summary: z
    .string()
    .min(1)
    .describe('What you did and saw, in two or three sentences. It goes into the worklog.'),
  more_to_do: z
    .boolean()
    .describe(
      'Whether this session should go on: work that it was asked for is left, and needs no person’s answer.',
    ),
  change_type: planSchema.shape.change_type
    .optional()
    .describe(
      'Of the task that you moved to Done: feature, fix, refactor, docs, test, chore, api or security.',
    ),
  risk_class: planSchema.shape.risk_class
    .optional()
    .describe('Of that task. More risk brings more reviewers.'),
  hand_off: z
    .array(
      z.object({
        task: z.string().min(1).max(300).describe('The task’s first line, as it stands in the task list.'),
        request: z
          .string()
          .min(1)
          .max(20_000)
          .describe('All that a team that has seen nothing else must know.'),
        criteria: z
          .array(z.string().min(1).max(500))
          .min(1)
          .max(20)
          .describe('What must be true in the end.'),
      }),
    )
    .max(MAX_HAND_OFFS)
    .optional()
    .describe('Tasks for the pipeline, each of which becomes a pull request of its own.'),
});

export type Stint = z.infer<typeof stintSchema>;
