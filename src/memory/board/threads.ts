import { InputError } from '../../domain/errors.ts';
import { someOf } from '../../domain/text.ts';
import { readJson, writeJson } from '../../util/json-file.ts';
import type { BoardBranch } from './branch.ts';
import { BOARD_FILE, parseBoardFile, postFileSchema, threadFileSchema } from './format.ts';

/** A post without its body. Its thread, number and author are those of its path, whatever the file says. */
export interface PostEntry {
  /** `0003-billing` */
  id: string;
  number: number;
  author: string;
  created: string;
  to: string[];
  /** The mark of the draft that it was made from. */
  draft: string;
  blob: string;
}

export interface Thread {
  id: string;
  title: string;
  topic: string;
  created: string;
  posts: PostEntry[];
}

interface Index {
  tip: string;
  threads: Thread[];
}

function readIndex(file: string): Index | undefined {
  try {
    return readJson<Index>(file);
  } catch {
    return undefined;
  }
}

/** Every thread at `tip`. An index is kept, so that only new posts are read. */
export async function readThreads(branch: BoardBranch, tip: string | undefined): Promise<Thread[]> {
  if (!tip) return [];
  const file = await branch.cacheFile('board-index.json');
  const index = readIndex(file);
  if (index?.tip === tip) return index.threads;

  const known = new Map(index?.threads.flatMap(({ posts }) => posts.map((post) => [post.blob, post])));
  const files = [...(await branch.files(tip))].flatMap(([path, blob]) => {
    const [, thread, id, number, author = ''] = BOARD_FILE.exec(path) ?? [];
    return thread ? [{ thread, id, number: Number(number), author, blob }] : [];
  });
  const texts = await branch.read(
    files.filter(({ id, blob }) => !id || !known.has(blob)).map(({ blob }) => blob),
  );
  const byId = new Map<string, Thread>();
  for (const { thread: threadId, id, number, author, blob } of files) {
    const thread = byId.get(threadId) ?? { id: threadId, title: '', topic: '', created: '', posts: [] };
    byId.set(threadId, thread);
    const text = texts.get(blob) ?? '';
    if (id) {
      const { created, to, draft } = known.get(blob) ?? parseBoardFile(postFileSchema, text);
      thread.posts.push({ id, number, author, created, to, draft, blob });
    } else Object.assign(thread, parseBoardFile(threadFileSchema, text));
  }
  const threads = [...byId.values()];
  for (const { posts } of threads) posts.sort((one, other) => one.number - other.number);
  // A repository that cannot be written to is only slower to read.
  await writeJson(file, { tip, threads }).catch(() => undefined);
  return threads;
}

/** By its id, or by any part of it that only one thread has. */
export function findThread(threads: Thread[], given: string): Thread {
  const wanted = given.trim().toLowerCase();
  const partly = threads.filter(({ id }) => wanted && id.toLowerCase().includes(wanted));
  const found = partly.length === 1 ? partly[0] : partly.find(({ id }) => id.toLowerCase() === wanted);
  if (found) return found;
  const ids = partly.map(({ id }) => id);
  throw new InputError(
    ids.length > 0
      ? `"${given}" fits ${someOf(ids, 5)}. Give more of the thread's id.`
      : `There is no thread "${given}". \`daedalus board threads --all\` lists them.`,
  );
}
