import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { commitMessage } from '../domain/commit-message.ts';
import { InputError, messageOf } from '../domain/errors.ts';
import type { Intent } from '../domain/run-input.ts';
import { criteriaIn, titleOf } from '../domain/ticket.ts';
import type { Mirror } from '../git/mirror.ts';
import { Snapshot } from '../git/snapshot.ts';
import {
  belongsInBook,
  bookOf,
  type EdictBook,
  findEdict,
  MAX_EDICT_BYTES,
  obstacleTo,
} from '../memory/edicts/book.ts';
import { type Edict, edictId, isEdictPath, parseEdict } from '../memory/edicts/edict.ts';
import { withStatus } from '../memory/edicts/outline.ts';
import { readEdicts } from '../memory/edicts/read.ts';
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
  const filed = clones
    .flatMap((clone) => readEdicts(clone).dissents)
    .filter(({ path }) => !files.tree.has(path));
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

/** Looks at the run's edict as it stands now. `known` is the intent that the workflow has. */
export async function checkEdict(site: Site, known: Intent, signal: AbortSignal): Promise<EdictNews> {
  const { host, mirror, context } = site;
  const { input, base } = context;
  const { remote } = await openRemote(host, input, signal);
  const tip = await host.mirrors.inTurn(input.repo.url, () => remote.fetch(base.branch));
  const book = await bookAt(mirror, tip, input.settings.clones);
  let edict: Edict;
  try {
    edict = findEdict(book, input.options!.edict!);
  } catch (error) {
    if (error instanceof InputError) return { hold: messageOf(error) };
    throw error;
  }
  const obstacle = obstacleTo(book, edict);
  if (obstacle) {
    const advice = `Edicts, and dissents that are committed, count as they stand on ${base.branch}. Resume when that is settled.`;
    return { hold: `${obstacle.message} ${advice}` };
  }
  const intent = intentOf(edict);
  if (isDeepStrictEqual(intent, known)) return {};
  await host.sites.save({ ...context, input: { ...input, intent } });
  return { amended: intent };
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
