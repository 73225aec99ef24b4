import { z } from 'zod';
import { reviewSchema } from './review.ts';

const names = z.array(z.string());

const proofSchema = z.object({
  commit: z.string(),
  command: z.string().optional(),
  result: z.enum(['green', 'red', 'none']),
  baseline: z.string(),
  candidate: z.string(),
  newFailures: names,
  knownFailures: names,
  flaky: names,
  withoutChange: z.object({
    outcome: z.enum(['assertion', 'build', 'passes', 'inseparable', 'no_tests', 'unfinished']),
    tests: names,
  }),
  removed: names,
  skipped: names,
  changed: names,
  edits: z.object({ changedFiles: names, removedFiles: names, harness: names }),
  weakening: names,
});

export const runResultsSchema = z.object({
  goal: z.string().nullable(),
  proofs: z
    .array(z.object({ step: z.string(), proof: proofSchema }))
    .describe('One for each test gate, oldest first.'),
  reviews: z
    .array(z.object({ step: z.string(), role: z.string(), commit: z.string(), review: reviewSchema }))
    .describe('Oldest first. Models wrote these.'),
});
export type RunResults = z.infer<typeof runResultsSchema>;

export const runDiffSchema = z.object({
  from: z.string(),
  to: z.string(),
  text: z.string().describe('As git prints it.'),
  files_left_out: z.number().describe('How many files were too large to include.'),
});
export type RunDiff = z.infer<typeof runDiffSchema>;

const offset = z.coerce.number().int().min(0).optional();
/** With neither, it is the file's last page. */
export const placeSchema = z.object({
  from: offset.describe('The `end` of a page, for the next one.'),
  before: offset.describe('The `start` of a page, for the one before it.'),
});
export type Place = z.infer<typeof placeSchema>;

export const transcriptPageSchema = z.object({
  entries: z.array(
    z.object({
      id: z.string(),
      kind: z.enum(['said', 'call', 'output', 'end', 'gap']),
      text: z.string(),
      detail: z.string().optional(),
    }),
  ),
  start: z.number(),
  end: z.number(),
  size: z.number().describe('Of the whole file, in bytes.'),
});
export type TranscriptPage = z.infer<typeof transcriptPageSchema>;
export type TranscriptEntry = TranscriptPage['entries'][number];

export const spanSchema = z.object({
  step: z.string(),
  label: z.string(),
  state: z.enum(['running', 'passed', 'failed', 'stopped']),
  started_at: z.string(),
  ended_at: z.string().nullable(),
  text: z.string().describe('What it is doing, or what came of it.'),
});
export type Span = z.infer<typeof spanSchema>;
