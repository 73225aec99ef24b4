import type { BoardBranch } from './branch.ts';
import { flatten, LIMITS, parseBoardFile, postFileSchema } from './format.ts';
import type { PostEntry, Thread } from './threads.ts';

const PAGE_POSTS = 20;
/** An agent's shell cuts longer output, and what was cut would count as read. */
const PAGE_CHARACTERS = 24_000;

export interface ShownPost {
  id: string;
  number: number;
  author: string;
  created: string;
  to: string[];
  cites: string[];
  /** On one line, and bounded. */
  body: string;
  cut: boolean;
  unread: boolean;
}

export interface PageRequest {
  /** A post's number. By default the page starts where the reader left off. */
  from?: number;
  /** Bodies up to the limit of a post, and not only their start. */
  full?: boolean;
}

export interface Page {
  posts: ShownPost[];
  /** How many posts come before the page. */
  earlier: number;
  /** The number of the post after it. */
  next: number | null;
}

export async function readPage(
  branch: BoardBranch,
  { posts }: Thread,
  unread: PostEntry[],
  { from, full }: PageRequest,
): Promise<Page> {
  const firstUnread = unread[0] ? posts.indexOf(unread[0]) : posts.length;
  const start =
    from === undefined
      ? Math.max(0, Math.min(firstUnread, posts.length - PAGE_POSTS))
      : posts.filter(({ number }) => number < from).length;
  const entries = posts.slice(start, start + PAGE_POSTS);
  const texts = await branch.read(entries.map(({ blob }) => blob));
  const page = entries.map((entry): ShownPost => {
    const { id, number, author, created, to, blob } = entry;
    const { body: written, cites } = parseBoardFile(postFileSchema, texts.get(blob) ?? '');
    const body = flatten(written, full ? LIMITS.body : LIMITS.shownBody);
    const cut = body !== flatten(written, Infinity);
    return { id, number, author, created, to, cites, body, cut, unread: unread.includes(entry) };
  });

  // What was read before gives way first, and then the end of the page.
  let earlier = start;
  while (page.length > 1 && JSON.stringify(page).length > PAGE_CHARACTERS) {
    if (from !== undefined || page[0]!.unread) page.pop();
    else {
      page.shift();
      earlier++;
    }
  }
  return { posts: page, earlier, next: posts[earlier + page.length]?.number ?? null };
}
