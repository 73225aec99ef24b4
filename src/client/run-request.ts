import { dirname, join } from 'node:path';
import type { Config } from '../config/config.ts';
import { InputError } from '../domain/errors.ts';
import type { Intent, RunInput } from '../domain/run-input.ts';
import { defaultAgentBranch } from '../domain/run-template.ts';
import type { Secrets } from '../domain/secrets.ts';
import { checkTicket } from '../domain/ticket-gate.ts';
import { type IssueAddress, parseIssueAddress } from '../domain/ticket-issue.ts';
import { MAX_TICKET_BYTES, parseTicket, type Ticket, titleOf } from '../domain/ticket.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { nameEdict, nameTicket } from '../steps/name-ticket.ts';
import { findTicket, NoSuchTicket, type TicketSearch } from './find-ticket.ts';
import { refuseCredentials, refuseKeysIn } from './refuse-credentials.ts';
import type { RepoName } from './resolve-repo.ts';
import { checkLocalRepo, resolveTarget, type Target, type TargetRequest } from './run-target.ts';
import { SEED_BRANCH, seedRepo } from './seed-repo.ts';

export interface RunRequest extends TargetRequest, TicketSearch {
  goal?: string;
  /** A file, a ticket's id, or an issue. */
  ticket?: string;
  /** The number of an accepted edict. */
  edict?: string | number;
  /** A task of the gameplan, which is the goal if there is no other. */
  task?: string;
  force?: boolean;
}

export interface ResolvedRun {
  input: RunInput;
  /** A ticket's is the same for each of its runs in one repo. */
  workflowId: string;
  /** The configured secrets, and the credentials of this repo's URL. */
  secrets: Secrets;
  /** To print at the start: gate warnings, and work that the run will not see. */
  notes: string[];
}

interface GatedTicket extends Ticket {
  file: string;
  /** The errors that `--force` let through. */
  forced: string[];
  warnings: string[];
}

interface WantedIssue extends IssueAddress {
  /** Why it is no ticket file. */
  missed?: string;
}

const DEFAULT_GOAL = 'Add type hints and docstrings to every function in sandbox/target.py.';
const SANDBOX_HINT =
  'This repo is a copy of the sandbox folder: a path such as sandbox/NAME means NAME at its root.';

/** Checks everything that the user gave, and writes nothing until all of it is sound. */
export async function resolveRun(config: Config, request: RunRequest, id: string): Promise<ResolvedRun> {
  const { ticket, issue } = lookUp(config, request);
  const target = await resolveTarget(config, request, id, ticket ? repoOfTicket(ticket) : repoOfIssue(issue));
  const { found, repo, secrets, allSecrets } = target;
  const edict = request.edict === undefined ? undefined : await lookUpEdict(config, target, request.edict);
  const task =
    request.task === undefined
      ? undefined
      : (await import('./run-request-memory.ts')).findTask(config, target.clones, request.task);
  const intent = issue
    ? await (await import('./find-issue.ts')).findIssue(target, issue, { ...request, missed: issue.missed })
    : ((edict ?? ticket)?.intent ??
      goalIntent(request.goal ?? task?.goal ?? (found ? '' : DEFAULT_GOAL), id));
  const repoKey = found ? remoteKey(repo.url) : repo.name;
  const named = edict ? nameEdict(repoKey, intent) : (ticket ?? issue) && nameTicket(repoKey, intent);
  const settings = target.settings(defaultAgentBranch(named?.slug ?? 'run', id));
  const input = {
    id,
    intent,
    repo,
    settings,
    ...((edict ?? task) && { options: { edict: edict?.number, task: task?.id } }),
  };
  if (!issue) refuseKeysIn(intent.goal, allSecrets, ticket?.file ?? (edict ? 'The edict' : 'The goal'));
  refuseCredentials(input, allSecrets);

  const repoNotes = found ? await checkLocalRepo(found, input) : await prepareSandbox(config, input);
  return {
    input: found ? input : withSandboxHint(input),
    workflowId: named?.workflowId ?? `run-${id}`,
    secrets,
    notes: [...(ticket ? [...ticket.forced, ...ticket.warnings] : []), ...target.notes, ...repoNotes],
  };
}

async function lookUpEdict(
  config: Config,
  target: Target,
  typed: string | number,
): Promise<{ number: number; intent: Intent }> {
  const { chooseEdict, fetchEdicts } = await import('./run-request-edict.ts');
  return chooseEdict(await fetchEdicts(config, target), typed);
}

function lookUp(config: Config, request: RunRequest): { ticket?: GatedTicket; issue?: WantedIssue } {
  const wanted = request.ticket?.trim();
  if (request.edict !== undefined && (wanted !== undefined || request.goal?.trim()))
    throw new InputError('An edict is the whole request, so give no goal or ticket with it.');
  if (wanted === undefined) return {};
  if (request.goal?.trim()) throw new InputError('Give a goal or a ticket, not both.');
  if (wanted === '') throw new InputError("The ticket is blank. Give a ticket's id or file, or an issue.");
  const issue = parseIssueAddress(wanted);
  if (issue && (issue.homeUrl || (wanted.startsWith('#') && !request.ticketsDir))) return { issue };
  if (/^https?:\/\//i.test(wanted))
    throw new InputError(
      '--ticket is a URL, but not that of an issue or a work item. Copy it from its page.',
    );
  try {
    const { file, text } = findTicket(config, wanted, request);
    return { ticket: gated(parseTicket(text, file), file, request.force) };
  } catch (error) {
    if (!(error instanceof NoSuchTicket) || !issue || request.ticketsDir) throw error;
    return { issue: { ...issue, missed: error.message } };
  }
}

export function gated(ticket: Ticket, file: string, force?: boolean): GatedTicket {
  const { errors, warnings } = checkTicket(ticket);
  if (errors.length > 0 && !force) {
    const lines = errors.map((error) => `  - ${error}`);
    const advice = 'Mend the ticket, or run it as it is with --force (FORCE=1 with make).';
    throw new InputError([`${file} fails the quality gate:`, ...lines, advice].join('\n'));
  }
  return {
    ...ticket,
    file,
    forced: errors.map((error) => `Forced past the quality gate: ${error}`),
    warnings,
  };
}

function goalIntent(typed: string, id: string): Intent {
  if (Buffer.byteLength(typed) > MAX_TICKET_BYTES) {
    throw new InputError(`The goal is larger than the limit of ${MAX_TICKET_BYTES / 1024} KB. Shorten it.`);
  }
  const goal = typed.replace(/\r\n?/g, '\n').trim();
  if (goal === '') throw new InputError('Say what to do: give a goal in quotes, or a ticket with --ticket.');
  return { title: titleOf(goal), goal, criteria: [], ref: `run-${id}` };
}

export function repoOfTicket({ repo, file }: GatedTicket): RepoName | undefined {
  return repo ? { text: repo, source: `${file}: repo`, from: dirname(file), inTicket: true } : undefined;
}

/** A work item belongs to a project, which can have many repos. */
function repoOfIssue(issue?: IssueAddress): RepoName | undefined {
  return issue?.homeUrl && !issue.isWorkItem
    ? { text: issue.homeUrl, source: '--ticket', from: '/', inTicket: true }
    : undefined;
}

async function prepareSandbox({ checkoutDir }: Config, { repo, settings }: RunInput): Promise<string[]> {
  if (settings.baseBranch !== SEED_BRANCH) {
    throw new InputError(
      `No repo was named, and the sandbox repo has only ${SEED_BRANCH}. Pass --repo, or drop --base-branch.`,
    );
  }
  const source = join(checkoutDir, 'sandbox');
  await seedRepo(source, repo.url);
  return [`No repo was named, so the run works on a copy of ${source}. Pass --repo to use your own.`];
}

function withSandboxHint(input: RunInput): RunInput {
  const { intent } = input;
  return intent.goal.includes('sandbox/')
    ? { ...input, intent: { ...intent, goal: `${intent.goal}\n\n${SANDBOX_HINT}` } }
    : input;
}
