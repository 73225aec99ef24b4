import { rmSync } from 'node:fs';
import { readTextFile } from '../config/text-file.ts';
import { FinalError, InputError, messageOf } from '../domain/errors.ts';
import { BoardBranch } from '../memory/board/branch.ts';
import { checkDraft, formProblems } from '../memory/board/check.ts';
import type { Remarks } from '../memory/board/citations.ts';
import { type Draft, draftIds, readDraft, saveDraft } from '../memory/board/drafts.ts';
import { DATA_NOTICE } from '../memory/board/format.ts';
import { ensurePosted, type Posted } from '../memory/board/post.ts';
import { Reader } from '../memory/board/reader.ts';
import { type Page, type PageRequest, readPage } from '../memory/board/show.ts';
import { findThread, readThreads, type Thread } from '../memory/board/threads.ts';
import { withLock } from '../memory/edit-file.ts';
import type { Project } from '../memory/project.ts';

const LISTED_THREADS = 50;
/** For reading, which can fall back on the last fetch. */
const FETCH_MS = 15_000;

export interface BoardOptions {
  workstream?: string;
  /** False to use the board as it was last fetched. */
  fetch?: boolean;
  report?: (remark: string) => void;
}

export interface ThreadSummary extends Omit<Thread, 'posts'> {
  opened_by: string;
  updated: string;
  post_count: number;
  unread: number;
  /** Why the thread is followed, if it is. */
  following: string | null;
}

export interface ThreadList {
  notice: string;
  threads: ThreadSummary[];
  /** How many are left out: for not being followed, and past the limit. */
  unfollowed: number;
  more: number;
}

export interface DraftRequest {
  body?: string;
  bodyFile?: string;
  cite?: string[];
  to?: string[];
}

export type CheckedDraft = Draft & Remarks & { ok: boolean };

interface Board {
  project: Project;
  branch: BoardBranch;
  reader: Reader;
  threads: Thread[];
}

async function load(project: Project, { workstream, fetch = true, report }: BoardOptions): Promise<Board> {
  const branch = new BoardBranch(project);
  const reader = new Reader(project, workstream);
  if (fetch) {
    await branch.fetch(FETCH_MS).catch((error: unknown) => {
      if (error instanceof InputError) throw error;
      report?.(`This is the board as it was last fetched, since ${messageOf(error)}`);
    });
  }
  return { project, branch, reader, threads: await readThreads(branch, await branch.tip()) };
}

function summaryOf(thread: Thread, reader: Reader): ThreadSummary {
  const { posts, ...heading } = thread;
  return {
    ...heading,
    opened_by: posts[0]?.author ?? '',
    updated: posts.at(-1)?.created || thread.created,
    post_count: posts.length,
    unread: reader.unread(thread).length,
    following: reader.whyFollowed(thread) ?? null,
  };
}

async function checked({ project, branch, reader, threads }: Board, draft: Draft): Promise<CheckedDraft> {
  const remarks = await checkDraft(draft, {
    project,
    workstream: reader.workstream,
    threads,
    shared: await branch.isShared(),
  });
  return { ...draft, ...remarks, ok: remarks.problems.length === 0 };
}

/** Followed threads with unread posts come first, and then the latest. */
export async function listBoardThreads(
  project: Project,
  options: BoardOptions & { all?: boolean; limit?: number } = {},
): Promise<ThreadList> {
  const { reader, threads } = await load(project, options);
  const isNews = ({ unread, following }: ThreadSummary): number => Number(unread > 0 && following !== null);
  const wanted = threads
    .map((thread) => summaryOf(thread, reader))
    .filter(({ following }) => options.all || following)
    .sort((one, other) => isNews(other) - isNews(one) || other.updated.localeCompare(one.updated));
  const listed = wanted.slice(0, options.limit ?? LISTED_THREADS);
  return {
    notice: DATA_NOTICE,
    threads: listed,
    unfollowed: threads.length - wanted.length,
    more: wanted.length - listed.length,
  };
}

/** One page of a thread. The posts on it count as read. */
export async function readBoardThread(
  project: Project,
  id: string,
  options: BoardOptions & PageRequest = {},
): Promise<{ notice: string } & ThreadSummary & Page> {
  const { branch, reader, threads } = await load(project, options);
  const thread = findThread(threads, id);
  const page = await readPage(branch, thread, reader.unread(thread), options);
  const seen = page.posts.filter(({ unread }) => unread).map((post) => post.id);
  if (seen.length > 0) await reader.mark([thread.id], ({ read }) => read.push(...seen));
  return { notice: DATA_NOTICE, ...summaryOf(thread, reader), ...page };
}

/** Writes a local draft, of a reply or of a new thread, and checks it. Nothing leaves this machine. */
export async function draftBoardPost(
  project: Project,
  place: { thread: string } | { title: string; topic?: string },
  request: DraftRequest & BoardOptions,
): Promise<CheckedDraft> {
  if ((request.body === undefined) === (request.bodyFile === undefined)) {
    throw new InputError('Give the text with either --body or --body-file.');
  }
  const body = request.body ?? readTextFile(request.bodyFile!);
  if (body === undefined) throw new InputError(`There is no file ${request.bodyFile}. Check its name.`);
  const board = await load(project, { ...request, fetch: 'thread' in place && request.fetch });
  const items = (lists: string[] = []): string[] => [
    ...new Set(lists.flatMap((list) => list.match(/[^\s,]+/g) ?? [])),
  ];
  const content = {
    ...('thread' in place
      ? { thread: findThread(board.threads, place.thread).id, title: '', topic: '' }
      : { thread: '', title: place.title.trim(), topic: place.topic ?? 'general' }),
    author: board.reader.workstream,
    created: new Date().toISOString(),
    body: body.trim(),
    cites: items(request.cite),
    to: items(request.to),
  };
  const problems = formProblems(content);
  if (problems.length > 0) throw new InputError(problems.join(' '));
  return checked(board, await saveDraft(project, content));
}

/** The named draft, or all of them. It uses no network. */
export async function checkBoardDrafts(
  project: Project,
  id?: string,
  options: BoardOptions = {},
): Promise<CheckedDraft[]> {
  const drafts = (id === undefined ? draftIds(project) : [id]).map((each) => readDraft(project, each));
  const board = await load(project, { ...options, fetch: false });
  return Promise.all(drafts.map((draft) => checked(board, draft)));
}

/** Checks a draft again, and publishes it. The caller must have the owner's yes. */
export async function postBoardDraft(
  project: Project,
  id: string,
  options: BoardOptions = {},
): Promise<Posted & { author: string; warnings: string[]; shared: boolean }> {
  const branch = new BoardBranch(project);
  const { file } = readDraft(project, id);
  return withLock(file, async () => {
    const draft = readDraft(project, id);
    const kept = (error: unknown): never => {
      if (error instanceof InputError) throw error;
      throw new FinalError(
        `${messageOf(error)}\nThe draft is kept. Try again with \`daedalus board post ${draft.id}\`.`,
      );
    };
    await branch.fetch().catch(kept);
    const board = await load(project, { ...options, fetch: false });
    const { problems, warnings } = await checked(board, draft);
    if (problems.length > 0)
      throw new FinalError(
        `Nothing was posted. Mend ${file}:\n${problems.map((problem) => `- ${problem}`).join('\n')}`,
      );
    const author = board.reader.workstream;
    const posted = await ensurePosted(board.branch, draft, author).catch(kept);
    await board.reader.mark([posted.thread], (marks) => {
      marks.read.push(posted.post);
      marks.follow = true;
    });
    rmSync(file);
    return { ...posted, author, warnings, shared: await branch.isShared() };
  });
}

export async function followBoardThread(
  project: Project,
  id: string,
  follow: boolean,
  options: BoardOptions = {},
): Promise<ThreadSummary> {
  const { reader, threads } = await load(project, options);
  const thread = findThread(threads, id);
  await reader.mark([thread.id], (marks) => (marks.follow = follow));
  return summaryOf(thread, reader);
}
