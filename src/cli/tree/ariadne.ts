import { type Command, Option } from 'commander';
import { command, positive } from '../command.ts';

const edicts = (): Promise<typeof import('../commands/ariadne.ts')> => import('../commands/ariadne.ts');
const inbox = (): Promise<typeof import('../commands/ariadne-inbox.ts')> =>
  import('../commands/ariadne-inbox.ts');

function inRepo(given: Command): Command {
  return given
    .option('--repo <repo>', 'an alias, a URL, owner/repo or a path (default: the current folder)')
    .option('--base-branch <branch>', 'where the work starts (default: the remote’s default branch)');
}

function startingRuns(given: Command): Command {
  const modes = 'which changes wait for you: all, those of medium or high risk, or only what any run holds';
  return inRepo(given)
    .option('--budget <usd>', 'for each run', positive)
    .option('--auto-commit', 'push a low-risk change that passes without asking, as --mode hybrid does')
    .addOption(
      new Option('--mode <mode>', `${modes} (default: supervised)`).choices(['supervised', 'hybrid', 'full']),
    );
}

function addInboxCommands(parent: Command, kind: 'plans' | 'review', noun: string): void {
  command(parent, 'list', `list each ${noun} that waits for you`, async () => (await inbox()).list(kind));
  command(parent, 'show <id>', `show a ${noun} that waits`, async () => (await inbox()).show(kind));
  command(parent, 'reject <id> [text]', `send a ${noun} back, and say what should change`, async () =>
    (await inbox()).decide(kind, 'reject'),
  ).option('--by <name>', 'who decides, for the run’s log');
}

export function addAriadneCommands(program: Command): void {
  const ariadne = program
    .command('ariadne')
    .description('build edicts and approved plans in parallel, as runs');
  command(
    ariadne,
    'init',
    'test that runs can start for this repo',
    () => import('../commands/check.ts'),
  ).option('--repo <repo>', 'an alias, a URL, owner/repo or a path', '.');
  inRepo(
    command(
      ariadne,
      'status',
      'show the accepted edicts, the open runs, and what waits for you',
      async () => (await edicts()).status,
    ),
  );
  startingRuns(
    command(
      ariadne,
      'process',
      'start a run for each accepted edict that is ready',
      async () => (await edicts()).processOnce,
    ),
  );
  startingRuns(
    command(ariadne, 'daemon', 'process again and again, until Ctrl-C', async () => (await edicts()).daemon),
  ).option('--interval <seconds>', 'how often to look', positive, 60);

  const review = ariadne.command('review').description('changes that wait for you');
  addInboxCommands(review, 'review', 'change');
  command(review, 'approve <id> [text]', 'let a change be pushed', async () =>
    (await inbox()).decide('review', 'approve'),
  ).option('--by <name>', 'who decides, for the run’s log');

  const plans = ariadne
    .command('plans')
    .description('plans, which are built only once a person approves them');
  startingRuns(
    command(
      plans,
      'new [goal]',
      'have a goal planned, or submit a plan file; it then waits for approval',
      async () => (await inbox()).newPlan,
    ),
  ).option('--plan <file>', 'a plan in JSON or YAML');
  addInboxCommands(plans, 'plans', 'plan');
  startingRuns(
    command(
      plans,
      'approve <id|file> [text]',
      'approve a plan that waits, or run a plan file as approved',
      async () => (await inbox()).approvePlan,
    ),
  ).option('--by <name>', 'who decides, for the run’s log');
}
