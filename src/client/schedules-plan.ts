import { basename, extname } from 'node:path';
import type { ScheduleSpec } from '@temporalio/client';
import { BRANCH_RULE, isBranchName } from '../config/branch-name.ts';
import type { Config } from '../config/config.ts';
import { homeOf, resolvePath } from '../config/paths.ts';
import { readTextFile } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import {
  DEFAULT_MAX_TURNS,
  DEFAULT_WORKING_BRANCH,
  MAX_PROMPT_BYTES,
  type SessionPlan,
  type SessionPrompt,
  type TickInput,
} from '../domain/schedule.ts';
import type { Secrets } from '../domain/secrets.ts';
import { oneLine } from '../domain/text.ts';
import { openForge } from '../forges/open-forge.ts';
import { atBaseTip } from './base-tip.ts';
import { refuseKeysIn } from './refuse-credentials.ts';
import { resolveTarget, type Target, templateOf } from './run-target.ts';

export interface SessionRequest {
  repo?: string;
  /** `daily`, `review`, or the path of a file. */
  prompt?: string;
  /** Tells a repo's schedules apart. Left out: the prompt's. */
  name?: string;
  /** The working branch. */
  branch?: string;
  baseBranch?: string;
  maxTurns?: number;
  /** For each session. */
  budgetUsd?: number;
  cwd: string;
}

export interface Timing {
  cron?: string;
  /** Such as `90m`, `6h` or `1d`. */
  every?: string;
  /** Left out: this machine's. */
  timeZone?: string;
}

const SHIPPED_PROMPTS = ['daily', 'review'];
const UNITS_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const EVERY = /^(\d{1,5}(?:\.\d+)?)\s*(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)$/i;
const SHORTEST_MS = 5000;
const MAX_TURNS = 100_000;

function promptOf({ variables }: Config, typed: string, cwd: string, secrets: Secrets): SessionPrompt {
  if (SHIPPED_PROMPTS.includes(typed.toLowerCase())) return { name: typed.toLowerCase() };
  const file = resolvePath(typed, cwd, homeOf(variables));
  const text = readTextFile(file, MAX_PROMPT_BYTES)?.trim();
  if (text === undefined)
    throw new InputError(`${file} does not exist. --prompt takes ${SHIPPED_PROMPTS.join(', ')}, or a file.`);
  if (text === '') throw new InputError(`${file} is empty. Write in it what a session should do.`);
  refuseKeysIn(text, secrets, file);
  return { name: basename(file, extname(file)), file, text };
}

/** Checks all that the user gave. */
export async function planSessions(
  config: Config,
  request: SessionRequest,
): Promise<{ plan: SessionPlan; secrets: Secrets; notes: string[]; target: Target }> {
  const { repo, baseBranch, cwd, maxTurns = DEFAULT_MAX_TURNS } = request;
  const branch = request.branch?.trim() ?? DEFAULT_WORKING_BRANCH;
  if (!isBranchName(branch)) throw new InputError(`--branch ${BRANCH_RULE}`);
  if (!Number.isInteger(maxTurns) || maxTurns < 1 || maxTurns > MAX_TURNS)
    throw new InputError(`--max-turns takes a whole number from 1 to ${MAX_TURNS}.`);
  const [target, own] = await Promise.all([
    resolveTarget(config, { repo, baseBranch, cwd }, ''),
    resolveTarget(config, { repo, baseBranch, cwd, budgetUsd: request.budgetUsd }, ''),
  ]);
  const { template, notes } = await templateOf(target, {});
  const prompt = promptOf(config, request.prompt?.trim() ?? 'daily', cwd, target.allSecrets);
  const name = oneLine(request.name ?? prompt.name, 60);
  if (!name) throw new InputError('--name is blank.');
  const { budgetUsd } = own.settings('');
  return {
    plan: { name, branch, prompt, maxTurns, budgetUsd, template },
    secrets: target.secrets,
    notes,
    target,
  };
}

/** What is wrong should show now, and not at night. */
export async function checkRemote(config: Config, target: Target, { branch }: SessionPlan): Promise<void> {
  await (await openForge(target.repo, target.secrets)).checkAccess();
  if (await atBaseTip(config, target, (base) => Promise.resolve(base.branch === branch)))
    throw new InputError(`Sessions never push to the base, ${branch}. Name another working branch.`);
}

function zoneOf(typed: string | undefined): string {
  try {
    return new Intl.DateTimeFormat('en', { timeZone: typed?.trim() }).resolvedOptions().timeZone;
  } catch {
    throw new InputError(`${typed} is no time zone. Give one such as Europe/Amsterdam or UTC.`);
  }
}

/** Given a day of the month and a day of the week, cron fires on either, and Temporal only on both at once. */
function cronExpressions(cron: string): string[] {
  if (/^@(hourly|daily|midnight|weekly|monthly|yearly|annually)$/.test(cron)) return [cron];
  const fields = cron.split(' ');
  if (fields.length !== 5 || /[^\w*,/ -]/.test(cron))
    throw new InputError(
      '--cron takes five fields in quotes, such as "0 */6 * * *": minute, hour, day, month, weekday.',
    );
  const hasBoth = !fields[2]!.startsWith('*') && !fields[4]!.startsWith('*');
  return (hasBoth ? [fields.with(2, '*'), fields.with(4, '*')] : [fields]).map((each) => each.join(' '));
}

export function specOf(timing: Timing): { spec: ScheduleSpec; when: TickInput['when'] } {
  const [cron, every] = [timing.cron, timing.every].map((text) => text?.trim().replace(/\s+/g, ' '));
  if ((cron === undefined) === (every === undefined))
    throw new InputError('Say when, with either --cron "0 */6 * * *" or --every 6h.');
  const timezone = zoneOf(timing.timeZone);
  const when = { cron, every, timeZone: timezone };
  if (cron !== undefined) return { when, spec: { timezone, cronExpressions: cronExpressions(cron) } };
  const [, count, unit = 's'] = EVERY.exec(every!) ?? [];
  const ms = Number(count) * UNITS_MS[unit[0]!.toLowerCase() as keyof typeof UNITS_MS];
  if (!(ms >= SHORTEST_MS))
    throw new InputError('--every takes a time such as 90m, 6h or 1d, of at least 5s.');
  return { when, spec: { timezone, intervals: [{ every: Math.round(ms / 1000) * 1000 }] } };
}
