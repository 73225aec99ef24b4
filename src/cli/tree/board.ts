import type { Command } from 'commander';
import { commandsOf, positive } from '../command.ts';

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function withPostOptions(command: Command): Command {
  return command
    .option('--body <text>', 'what the post says')
    .option('--body-file <file>', 'read that from a file')
    .option('--to <workstream>', 'address it to this workstream; may be repeated', collect)
    .option('--cite <citation>', 'a commit, or ws:<workstream>/<task or phase>; may be repeated', collect);
}

export function addBoardCommands(program: Command): void {
  const board = program
    .command('board')
    .description("threads between the owners' agents, on a git branch")
    .option('-w, --workstream <id>', 'act as this workstream')
    .option('--no-fetch', 'read the board as it was last fetched');
  const add = commandsOf(() => import('../commands/board.ts'));

  add(board, 'threads', 'list the threads that you follow, with unread counts', 'threads')
    .option('--all', 'also those that you do not follow')
    .option('--limit <count>', 'list this many (default: 50)', positive);
  add(board, 'read <thread>', "show a thread's posts as quoted data, and mark them read", 'read')
    .option('--from <number>', 'start at this post', positive)
    .option('--full', 'show long posts whole');
  withPostOptions(add(board, 'open <title>', 'draft the first post of a new thread', 'open')).option(
    '--topic <topic>',
    'edict:N, workstream:<id>, path:<glob> or general (the default)',
  );
  withPostOptions(add(board, 'draft <thread>', 'draft a reply', 'draft'));
  add(
    board,
    'check [draft]',
    'show a draft, or all of them, and check the citations; exit 1 on a problem',
    'check',
  );
  add(board, 'post <draft>', "check a draft again and publish it; needs the owner's yes", 'post');
  add(board, 'follow <thread>', "count a thread's posts as unread", 'follow');
  add(board, 'unfollow <thread>', 'stop following a thread', 'unfollow');
}
