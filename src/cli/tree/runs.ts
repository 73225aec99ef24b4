import { type Command, Option } from 'commander';
import { INBOX_KINDS } from '../../domain/inbox.ts';
import type { Action } from '../../domain/status.ts';
import { command, positive } from '../command.ts';
import type { Invocation } from '../context.ts';

export function addRunCommands(program: Command): void {
  const answering = (action: Action) => async () => {
    const { default: answerRun } = await import('../commands/answer.ts');
    return (invocation: Invocation<never>): Promise<void> => answerRun(invocation, action);
  };
  command(
    program,
    'demo',
    'run the pipeline on an example, with a scripted model and no key',
    () => import('../commands/demo.ts'),
  );
  command(
    program,
    'run [goal]',
    'turn a goal or a ticket into a pull request',
    () => import('../commands/run.ts'),
  )
    .option('--ticket <id|file|url>', 'a ticket, an issue or a work item, in place of a goal')
    .option('--edict <number>', 'an accepted edict, as it stands on the base branch, in place of a goal')
    .option('--task <id>', 'the gameplan’s task that this builds; alone, it is the goal')
    .addOption(
      new Option('--tickets <folder|query>', 'a whole backlog, such as label:ready').conflicts([
        'ticket',
        'edict',
        'task',
        'ticketsDir',
        'agentBranch',
        'continue',
        'plan',
      ]),
    )
    .option('--dry-run', 'with --tickets: check them and show their order, and start nothing')
    .option('--tickets-dir <folder>', 'where tickets are looked up')
    .option('--force', 'run a ticket that fails the quality gate')
    .option('--repo <repo>', 'an alias, a URL, owner/repo or a path (default: the current folder)')
    .option('--base-branch <branch>', 'where the work starts (default: the remote’s default branch)')
    .option('--agent-branch <branch>', 'the branch to push')
    .option('--continue <branch>', 'build on this existing branch')
    .option('--budget <usd>', 'pause when this much is spent', positive)
    .option('--plan <file>', 'run this plan, in JSON or YAML')
    .option('--approve-plan', 'pause to show the plan')
    .option('--approve-diff', 'pause to show the change, before it is pushed')
    .option('--detach', 'print the run’s id, and return');
  command(
    program,
    'review <pr>',
    'review a pull request, by its number or URL',
    () => import('../commands/review.ts'),
  )
    .option('--repo <repo>', 'an alias, a URL, owner/repo or a path (default: the current folder)')
    .option('--post', 'leave the findings on the pull request, as one review')
    .option('--budget <usd>', 'pause when this much is spent', positive)
    .option('--detach', 'print the review’s id, and return');
  command(
    program,
    'watch',
    'start a run for each issue that is given a label',
    () => import('../commands/watch.ts'),
  )
    .option('--repo <repo>', 'as for run')
    .option('--label <label>', 'the label (default: daedalus)')
    .option('--interval <seconds>', 'how often to look (default: 60)', positive)
    .option('--base-branch <branch>', 'where the work starts')
    .option('--budget <usd>', 'for each run', positive)
    .option('--approve-plan', 'pause each run to show the plan')
    .option('--approve-diff', 'pause each run to show the change')
    .option('--list', 'list the watches')
    .addOption(new Option('--stop <id>', 'stop one').conflicts('list'));
  command(
    program,
    'batch [id]',
    'show one batch of tickets, or list the open ones',
    () => import('../commands/batch.ts'),
  );
  command(program, 'status [id]', 'show one run, or all open ones', () => import('../commands/status.ts'));
  command(program, 'runs', 'list runs, newest first', () => import('../commands/runs.ts')).option(
    '--limit <count>',
    'how many',
    positive,
    50,
  );
  command(
    program,
    'logs [id]',
    'show what a run did (default: the latest)',
    () => import('../commands/logs.ts'),
  )
    .option('-f, --follow', 'go on until it ends')
    .option('--file <name>', 'print one of its transcripts or test logs');
  command(
    program,
    'cost [id]',
    'show spending by day, repo, role and run',
    () => import('../commands/cost.ts'),
  )
    .option('--days <count>', 'how far back', (text) => Math.min(positive(text), 36_500), 30)
    .addOption(new Option('--by <key>', 'show one table, whole').choices(['day', 'repo', 'role', 'run']));
  command(program, 'inbox', 'list what waits for you', () => import('../commands/inbox.ts')).addOption(
    new Option('--kind <kind>', 'only items of this kind').choices(INBOX_KINDS),
  );
  command(
    program,
    'steer <id> <text>',
    'tell a run’s agents something',
    () => import('../commands/steer.ts'),
  );
  command(program, 'resume <id> [text]', 'let a paused run try again', answering('resume'))
    .alias('answer')
    .option('--budget <usd>', 'its new total budget', positive)
    .addOption(new Option('--elsewhere', 'start it again on another worker').conflicts('budget'));
  command(program, 'approve <id> [text]', 'accept an item of the inbox', answering('approve'));
  command(
    program,
    'reject <id> [text]',
    'send it back, and say what should change',
    answering('reject'),
  ).option('--plan <file>', 'use this plan in its place');
  command(
    program,
    'abandon [id]',
    'stop a run or a batch, and push nothing',
    () => import('../commands/abandon.ts'),
  ).option('--all', 'every open run and batch');
}
