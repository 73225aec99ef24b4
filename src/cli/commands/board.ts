import {
  type BoardOptions,
  checkBoardDrafts,
  type CheckedDraft,
  draftBoardPost,
  type DraftRequest,
  followBoardThread,
  listBoardThreads,
  postBoardDraft,
  readBoardThread,
} from '../../client/board.ts';
import { plural } from '../../domain/text.ts';
import { refuseIfUnasked } from '../../memory/board/consent.ts';
import { quoted } from '../../memory/board/format.ts';
import type { PageRequest, ShownPost } from '../../memory/board/show.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, say, table } from '../terminal.ts';

type BoardCall<Options = object> = Call<BoardOptions & Options>;

function lines(...parts: (string | number | false | null)[]): string {
  return parts.filter(Boolean).join('\n');
}

export async function threads({ options }: BoardCall<{ all?: boolean; limit?: number }>): Promise<void> {
  const list = await listBoardThreads(currentProject(options), { ...options, report: say });
  const rows = list.threads.map(({ id, unread, post_count, following, topic, title }) => [
    id,
    `${unread}`,
    `${post_count}`,
    following ?? 'no',
    quoted(topic),
    quoted(title),
  ]);
  const none = list.unfollowed
    ? 'You follow no thread.'
    : 'The board has no threads. Start one with `daedalus board open`.';
  print(options.json, list, () =>
    lines(
      rows.length > 0
        ? `${list.notice}\n\n${table([['THREAD', 'UNREAD', 'POSTS', 'FOLLOWED', 'TOPIC', 'TITLE'], ...rows])}`
        : none,
      list.more && `… and ${list.more} more, which a higher --limit shows.`,
      list.unfollowed && `--all adds ${plural(list.unfollowed, 'thread')} that you do not follow.`,
    ),
  );
}

function formatPost(
  thread: string,
  { number, author, created, unread, to, cites, body, cut }: ShownPost,
): string {
  return lines(
    `\n#${number} by ${author}${created && `, ${created}`}${unread ? ' (new)' : ''}`,
    to.length && `  to: ${to.map(quoted).join(', ')}`,
    cites.length && `  cites: ${cites.map(quoted).join(', ')}`,
    body ? `  > ${quoted(body)}` : '  (empty, or not readable as a post)',
    cut && `  (cut: \`daedalus board read ${thread} --from ${number} --full\` shows more)`,
  );
}

export async function read({ args: [id], options }: BoardCall<PageRequest>): Promise<void> {
  const thread = await readBoardThread(currentProject(options), id!, { ...options, report: say });
  print(options.json, thread, () =>
    lines(
      `${thread.notice}\n`,
      `${thread.id}: ${quoted(thread.title)}, on ${quoted(thread.topic)}`,
      thread.earlier && `… ${plural(thread.earlier, 'earlier post')}, which --from 1 shows.`,
      ...thread.posts.map((post) => formatPost(thread.id, post)),
      thread.next !== null && `\n… \`daedalus board read ${thread.id} --from ${thread.next}\` goes on.`,
    ),
  );
}

function formatDraft(draft: CheckedDraft): string {
  const rows = [
    ['Draft', draft.id],
    draft.thread ? ['Reply in', draft.thread] : ['New thread', `${draft.title} (${draft.topic})`],
    ['From', draft.author],
    ['To', draft.to.join(', ')],
    ['Cites', draft.cites.join(', ')],
    ['Body', draft.body],
    ...draft.warnings.map((warning) => ['Warning', warning]),
    ...draft.problems.map((problem) => ['Problem', problem]),
    [
      'Next',
      draft.ok
        ? `It passes the check. Nothing is posted yet. With the owner's yes: daedalus board post ${draft.id}`
        : `Mend or delete ${draft.file}`,
    ],
  ];
  return table(rows.filter(([, value]) => value));
}

async function write(
  place: Parameters<typeof draftBoardPost>[1],
  { options }: BoardCall<DraftRequest>,
): Promise<void> {
  const written = await draftBoardPost(currentProject(options), place, { ...options, report: say });
  print(options.json, written, () => formatDraft(written));
}

export function open(call: BoardCall<DraftRequest & { topic?: string }>): Promise<void> {
  return write({ title: call.args[0]!, topic: call.options.topic }, call);
}

export function draft(call: BoardCall<DraftRequest>): Promise<void> {
  return write({ thread: call.args[0]! }, call);
}

export async function check({ args: [id], options }: BoardCall): Promise<number> {
  const drafts = await checkBoardDrafts(currentProject(options), id, options);
  print(
    options.json,
    id === undefined ? drafts : drafts[0],
    () => drafts.map(formatDraft).join('\n\n') || 'There are no drafts.',
  );
  return drafts.every(({ ok }) => ok) ? 0 : 1;
}

export async function post({ args: [id], options }: BoardCall): Promise<void> {
  const project = currentProject(options);
  refuseIfUnasked(project, 'board post', process.argv.slice(2));
  const posted = await postBoardDraft(project, id!, options);
  for (const warning of posted.warnings) say(warning);
  const where = posted.shared ? '' : ' This repository has no remote, so the board is a local branch.';
  print(options.json, posted, () => `Posted ${posted.post} in ${posted.thread}.${where}`);
}

async function setFollowing({ args: [id], options }: BoardCall, wanted: boolean): Promise<void> {
  const thread = await followBoardThread(currentProject(options), id!, wanted, { ...options, report: say });
  print(options.json, thread, () => `You ${wanted ? 'follow' : 'no longer follow'} ${thread.id}.`);
}

export function follow(call: BoardCall): Promise<void> {
  return setFollowing(call, true);
}

export function unfollow(call: BoardCall): Promise<void> {
  return setFollowing(call, false);
}
