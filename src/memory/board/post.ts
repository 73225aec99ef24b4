import { setTimeout as sleep } from 'node:timers/promises';
import { FinalError, InputError, messageOf } from '../../domain/errors.ts';
import { digest } from '../../util/digest.ts';
import { today } from '../fields.ts';
import type { BoardBranch } from './branch.ts';
import { type Draft, slugOf } from './drafts.ts';
import { BOARD_FILE, parseTopic, topicText } from './format.ts';
import { findThread, readThreads, type Thread } from './threads.ts';

/** A race is lost only to a post that arrived, so this many owners can post at the same moment. */
const MAX_RACES = 50;
/** Failures after which the board had not moved. The first may be a rival that still held the branch's lock. */
const MAX_REFUSALS = 3;

export interface Posted {
  thread: string;
  post: string;
}

/** It goes into the post, so that a push whose answer was lost is not made twice. */
function markOf({ id: _id, file: _file, ...content }: Draft): string {
  return digest(content);
}

function findPost(threads: Thread[], mark: string): Posted | undefined {
  for (const { id, posts } of threads) {
    const post = posts.find(({ draft }) => draft === mark);
    if (post) return { thread: id, post: post.id };
  }
}

function freeThreadId(threads: Thread[], title: string): string {
  const taken = new Set(threads.map(({ id }) => id));
  const wanted = `${today()}-${slugOf(title)}`;
  let id = wanted;
  for (let count = 2; taken.has(id); count++) id = `${wanted}-${count}`;
  return id;
}

function filesFor(
  draft: Draft,
  author: string,
  threads: Thread[],
): Posted & { files: Record<string, object> } {
  const existing = draft.thread ? findThread(threads, draft.thread) : undefined;
  const thread = existing?.id ?? freeThreadId(threads, draft.title);
  const post = `${String((existing?.posts.at(-1)?.number ?? 0) + 1).padStart(4, '0')}-${author}`;
  if (!BOARD_FILE.test(`threads/${thread}/${post}.json`)) {
    throw new InputError(`${thread} has run out of post numbers. Open a new thread.`);
  }
  const created = new Date().toISOString().replace(/\.\d+/, '');
  const { title, body, cites, to } = draft;
  const files: Record<string, object> = {
    [`threads/${thread}/${post}.json`]: {
      id: post,
      thread,
      author,
      created,
      body,
      cites,
      to,
      draft: markOf(draft),
    },
  };
  if (!existing) {
    const topic = topicText(parseTopic(draft.topic)!);
    files[`threads/${thread}/thread.json`] = { id: thread, title, topic, opened_by: author, created };
  }
  return { thread, post, files };
}

/** Puts a checked draft on a board that was just fetched. After a lost race it is numbered again. */
export async function ensurePosted(branch: BoardBranch, draft: Draft, author: string): Promise<Posted> {
  let tip = await branch.tip();
  await branch.refuseIfInUse(tip);
  let failure: unknown;
  for (let attempts = 0, refusals = 0; ; attempts++) {
    const threads = await readThreads(branch, tip);
    const arrived = findPost(threads, markOf(draft));
    if (arrived) return arrived;
    if (attempts > MAX_RACES || refusals >= MAX_REFUSALS) throw new FinalError(messageOf(failure));

    const { files, ...posted } = filesFor(draft, author, threads);
    const commit = await branch.commit(tip, files, author, `Post ${posted.post} in ${posted.thread}`);
    try {
      await branch.publish(tip, commit);
      return posted;
    } catch (error) {
      failure = error;
    }
    await sleep((0.5 + Math.random()) * 100 * Math.min(attempts + 1, 10));
    await branch.fetch();
    const before = tip;
    tip = await branch.tip();
    refusals = tip === before ? refusals + 1 : 0;
  }
}
