import { posix } from 'node:path';
import { z } from 'zod';
import { MERGE_METHODS } from '../domain/pull-request.ts';
import { ROLES } from '../domain/roles.ts';
import { EFFORTS, FORGE_KINDS, MERGE_RULES, RUNNER_NAMES, SANDBOX_KINDS } from '../domain/run-input.ts';
import { BRANCH_RULE, isBranchName } from './branch-name.ts';
import { likelyName } from './spelling.ts';
import { AMOUNT } from './variables.ts';

function fields<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ [K in keyof Shape]: z.ZodOptional<Shape[K]> }> {
  const names = Object.keys(shape);
  const error: z.core.$ZodErrorMap = (issue) => {
    if (issue.code !== 'unrecognized_keys') return `must hold indented fields, from ${names.join(', ')}.`;
    const typed = issue.keys[0] ?? '';
    const likely = likelyName(typed, names) ?? names.find((name) => name.split('_').includes(typed));
    return `is not a known field. ${likely ? `Did you mean ${likely}?` : `Use ${names.join(', ')}.`}`;
  };
  return z.strictObject(shape, { error }).partial();
}

function oneOf<const T extends string>(choices: readonly T[], aliases: Record<string, T> = {}): z.ZodType<T> {
  const known = new Map(Object.entries(aliases));
  return text
    .toLowerCase()
    .transform((value) => known.get(value) ?? value)
    .pipe(z.enum(choices, `must be one of ${choices.join(', ')}.`));
}

/** One item may stand alone. Several on one line could be one item or many, so they are refused. */
function listOf(item: z.ZodType<string>): z.ZodType<string[]> {
  const error = 'must be a list. Put each item on a line of its own, after "- ".';
  const isOneItem = (value: unknown): boolean =>
    typeof value === 'string' && !/[\s,;]/.test(value.trim().replace(/\{[^{}]*\}/g, ''));
  return z.preprocess((value) => (isOneItem(value) ? [value] : value), z.array(item, error));
}

function positive(pattern: RegExp, error: string): z.ZodType<number> {
  return z
    .string(error)
    .trim()
    .regex(pattern, error)
    .transform((value) => Number(value.replace('$', '')))
    .pipe(z.number(error).positive(error));
}

const text = z.string('must be text. Put it in quotes if it holds ": " or starts with [, { or #.').trim();
const filled = text.min(1, 'is empty. Give it a value, or remove it.');
const oneLine = filled.regex(/^.*$/, 'must be one line.');
const branch = text.refine(isBranchName, `${BRANCH_RULE}.`);
const count = positive(/^\d{1,9}$/, 'must be a whole number above 0, with no unit.');
const amount = positive(AMOUNT, 'must be a number above 0, such as 2 or 7.50.');
const destination = text
  .toLowerCase()
  .regex(
    /^((\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d{1,5})?$/,
    'must list host, host:port or *.domain, with no scheme or path.',
  );

const pathInClone = oneLine
  .transform((path) => posix.normalize(path).replace(/(?<=.)\/$/, ''))
  .refine(
    (path) => !/^(\/|~\/|\.$|\.\.(\/|$))|(^|\/)\.git(\/|$)/i.test(path),
    'must list files or folders inside the clone, relative to its top, and none in .git.',
  );

const agents = z
  .record(
    z.string(),
    fields({ runner: oneOf(RUNNER_NAMES), model: oneLine, effort: oneOf(EFFORTS) }).default({}),
    'must hold a role on each line.',
  )
  .superRefine((roles, context) => {
    for (const role of Object.keys(roles).filter((name) => !ROLES.some((known) => known === name))) {
      const likely = likelyName(role, ROLES);
      const advice = likely ? `Did you mean ${likely}?` : `Use ${ROLES.join(', ')}.`;
      context.addIssue({ code: 'custom', path: [role], message: `is not a role. ${advice}` });
    }
  });

const settingsShape = {
  base_branch: branch,
  agent_branch: branch,
  changelog: z.stringbool('must be true or false.'),
  submodules: z.stringbool('must be true or false.'),
  bump_version: z.stringbool('must be true or false.'),
  follow_up: z.stringbool('must be true or false.'),
  follow_up_rounds: count,
  review_bots: listOf(oneLine),
  merge: oneOf(MERGE_RULES, { false: 'never', no: 'never' }),
  merge_method: oneOf(MERGE_METHODS),
  git_exclude: listOf(oneLine),
  forge: oneOf(FORGE_KINDS, { ado: 'azure', forgejo: 'gitea' }),
  setup: text,
  test: filled,
  image: oneLine.refine(
    (image) => !image.startsWith('../'),
    'must be an image, an absolute path, or ./… inside the repo.',
  ),
  egress: listOf(destination),
  budget_usd: amount,
  runner: oneOf(RUNNER_NAMES),
  agents,
  sandbox: oneOf(SANDBOX_KINDS),
  target: oneLine,
  persona: oneLine,
  display: z.stringbool('must be true or false.'),
  dind: z.stringbool('must be true or false.'),
  debug: z.stringbool('must be true or false.'),
  no_tmux: z.stringbool('must be true or false.'),
  concurrency: count,
  protected_paths: listOf(oneLine),
  limits: fields({
    memory_mb: count.refine((megabytes) => megabytes >= 64, 'is in megabytes, and must be 64 or more.'),
    cpus: amount,
    processes: count,
  }),
};

export const repoSettingsSchema = fields(settingsShape);
export const defaultsSchema = repoSettingsSchema.refine(({ merge = 'never' }) => merge === 'never', {
  path: ['merge'],
  error: 'belongs in the entry of each repo that Daedalus may merge into.',
});
export const repoEntrySchema = fields({
  url: oneLine,
  path: oneLine,
  copy: listOf(pathInClone),
  ...settingsShape,
});

export type RepoSettings = z.infer<typeof repoSettingsSchema>;
