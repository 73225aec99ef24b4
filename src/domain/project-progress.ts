import { z } from 'zod';
import { InputError } from './errors.ts';

export const PROGRESS_FILE = '.daedalus/progress.json';

function unlessNull<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return schema.nullish().transform((value) => value ?? undefined);
}

/** Other keys are kept, so that a write loses nothing. */
const progressSchema = z
  .looseObject({
    progressPct: unlessNull(z.number().transform((percent) => Math.min(100, Math.max(0, percent)))),
    vision: unlessNull(z.string()),
    projectVersion: unlessNull(z.string()),
    message: unlessNull(z.string()),
  })
  .partial();

/** What a project's agent says of it. Nothing has checked it. */
export interface ProjectProgress {
  progressPct?: number;
  vision?: string;
  projectVersion?: string;
  message?: string;
}

export function parseProgress(text: string): ProjectProgress {
  try {
    return progressSchema.parse(JSON.parse(text.trim() || '{}'));
  } catch (error) {
    const problem = error instanceof z.ZodError ? z.prettifyError(error) : 'It is not JSON.';
    throw new InputError(`${PROGRESS_FILE} cannot be read. Mend it, or delete it. ${problem}`);
  }
}
