import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { commitMessage } from '../domain/commit-message.ts';
import type { Intent, RunInput } from '../domain/run-input.ts';
import { criteriaIn, titleOf } from '../domain/ticket.ts';
import type { Mirror } from '../git/mirror.ts';
import { Snapshot } from '../git/snapshot.ts';
import {
  belongsInBook,
  bookOf,
  type EdictBook,
  findEdict,
  MAX_EDICT_BYTES,
  reasonToHold,
} from '../memory/edicts/book.ts';
import type { Dissent } from '../memory/edicts/dissent.ts';
import { type Edict, edictId, isEdictPath, parseEdict } from '../memory/edicts/edict.ts';
import { withStatus } from '../memory/edicts/outline.ts';
import { readEdicts } from '../memory/edicts/read.ts';
import type { Host } from './host.ts';
import { openRemote } from './open-remote.ts';
import type { Site } from './site.ts';

export interface EdictNews {
  /** Why the work may not go on. */
  hold?: string;
  /** The edict as it now reads, where that is not what the run knows. */
  amended?: Intent;
}

const READS_AT_ONCE = 8;

function problemWith(path: string, text: string): string | undefined {
  if (Buffer.byteLength(text) > MAX_EDICT_BYTES)
    return `${path} is larger than the limit of ${MAX_EDICT_BYTES / 1024} KB. Shorten it.`;
  return /[\0\ufffd]/.test(text) ? `${path} is not UTF-8 text. Save it as UTF-8, and commit.` : undefined;
}

/** The edicts of a commit. A dissent counts as soon as it is filed in a clone, but the commit's own copy decides. */
export async function bookAt(mirror: Mirror, commit: string, clones: string[] = []): Promise<EdictBook> {
  const files = await Snapshot.of(mirror, commit);
  const book = bookOf(
    await pLimit(READS_AT_ONCE).map(files.paths.filter(belongsInBook), async (path) => {
      const text = (await files.read(path)) ?? '';
      const problem = problemWith(path, text);
      return { path, text: problem ? '' : text, problem };
    }),
  );
  // A clone that is behind gives a new dissent the name of one that it has not seen.
  const isCommitted = ({ path, objection }: Dissent): boolean =>
    book.dissents.some((other) => other.path === path && other.objection === objection);
  const filed = clones.flatMap((clone) => readEdicts(clone).dissents).filter((each) => !isCommitted(each));
  return { ...book, dissents: [...book.dissents, ...filed] };
}

export function intentOf(edict: Edict): Intent {
  const { number, title, acceptance_criteria } = edict;
  const listed = criteriaIn(`## Acceptance criteria\n\n${acceptance_criteria}`);
  return {
    title: titleOf(`Edict ${edictId(number)}: ${title}`),
    goal: withStatus(edict.text, 'accepted').trim(),
    criteria: listed.length > 0 ? listed : [acceptance_criteria],
    ref: `edict-${edictId(number)}`,
  };
}

/** A run's edict, and the intent that the work was last judged by. */
export interface EdictWork extends Pick<RunInput, 'id' | 'repo' | 'intent'> {
  edict: number;
  branch: string;
  clones?: string[];
}

/** Looks at the edict as it stands on the base branch now. */
async function newsOf(host: Host, work: EdictWork, signal: AbortSignal): Promise<EdictNews> {
  const { repo, branch } = work;
  const mirror = host.mirrors.of(repo.url);
  const { remote } = await openRemote(host, work, signal);
  const tip = await host.mirrors.inTurn(repo.url, async () => {
    await mirror.ensureCreated();
    return remote.fetch(branch);
  });
  const book = await bookAt(mirror, tip, work.clones);
  const obstacle = reasonToHold(book, work.edict);
  if (obstacle) {
    const advice = `Edicts, and dissents that are committed, count as they stand on ${branch}. Resume when that is settled.`;
    return { hold: `${obstacle} ${advice}` };
  }
  const intent = intentOf(findEdict(book, work.edict));
  return isDeepStrictEqual(intent, work.intent) ? {} : { amended: intent };
}

/** `known` is the intent that the workflow has. The run's agents get an amended one from here on. */
export async function checkEdict(
  { host, context }: Site,
  known: Intent,
  signal: AbortSignal,
): Promise<EdictNews> {
  const { input, base } = context;
  const { id, repo, options, settings } = input;
  const work = {
    id,
    repo,
    intent: known,
    edict: options!.edict!,
    branch: base.branch,
    clones: settings.clones,
  };
  const news = await newsOf(host, work, signal);
  if (news.amended) await host.sites.save({ ...context, input: { ...input, intent: news.amended } });
  return news;
}

/** Why an edict's open pull request may be neither worked on nor merged. */
export async function holdOnPullRequest(
  host: Host,
  work: EdictWork,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { hold, amended } = await newsOf(host, work, signal);
  if (!amended) return hold;
  return `Edict ${edictId(work.edict)} has been amended since this change was judged. Merge the pull request yourself, or close it and run \`daedalus run --edict ${work.edict}\`.`;
}

/** The run's edict at the base, with the one change that the run makes to it. */
export async function doneEdict(site: Site): Promise<{ path: string; text: string } | undefined> {
  const number = site.context.input.options?.edict;
  if (number === undefined) return undefined;
  const files = await site.baseFiles();
  const named = files.paths.find((path) => isEdictPath(path) && parseEdict('', path).number === number);
  const path = named && (await files.resolve(named));
  return path ? { path, text: withStatus((await files.read(path))!, 'done') } : undefined;
}

/** Puts the edict's new status on top of `work`, in place of whatever an agent made of the file. */
export async function withEdictDone(
  { mirror, context, run }: Site,
  step: string,
  work: string,
  { path, text }: { path: string; text: string },
): Promise<string> {
  const tree = await mirror.editTree(work, [[path, text]]);
  if (tree === (await mirror.treeId(work))) return work;
  const message = commitMessage('changelog', 'Mark the edict as done', context.input.intent.ref);
  return mirror.commit(`${run}/${step}-edict`, tree, [work], message);
}
