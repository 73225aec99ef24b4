import type { Command } from 'commander';
import { command, positive } from '../command.ts';

type Handlers = typeof import('../commands/schedule.ts');

const NAME = ['--name <name>', 'only this one of the repo’s schedules'] as const;

function withSessionOptions(made: Command): Command {
  return made
    .option(
      '--prompt <prompt>',
      'daily (the default), review, or a file, which is read anew for each session',
    )
    .option('--max-turns <count>', 'model requests of a session’s own agent (default: 200)', positive)
    .option('--budget <usd>', 'for each session, with its checks and reviews', positive)
    .option('--branch <branch>', 'the working branch (default: daedalus/sessions)')
    .option('--base-branch <branch>', 'where pull requests go (default: the repo’s own)');
}

export function addScheduleCommands(program: Command): void {
  const schedule = program
    .command('schedule')
    .description('let an agent work on a repo by itself, at set times');
  const add = (usage: string, description: string, name: keyof Handlers): Command =>
    command(schedule, usage, description, async () => (await import('../commands/schedule.ts'))[name]);

  withSessionOptions(
    add('add [repo]', 'schedule sessions, or change the schedule of that name', 'add')
      .option('--cron <expression>', 'when, such as "0 */6 * * *"')
      .option('--every <time>', 'or how often, such as 90m, 6h or 1d')
      .option(
        '--time-zone, --timezone <zone>',
        'for --cron, such as Europe/Amsterdam (default: this machine’s)',
      )
      .option('--name <name>', 'tells a repo’s schedules apart (default: the prompt’s name)'),
  );
  add('list [repo]', 'show schedules, with their next tick and their latest ones', 'list');
  add('pause [repo]', 'start no more sessions until `resume`', 'pause').option(...NAME);
  add('resume [repo]', 'start sessions again, with this shell’s keys', 'resume').option(...NAME);
  add('trigger [repo]', 'tick now; with nothing to do and nothing new, no session starts', 'trigger').option(
    ...NAME,
  );
  withSessionOptions(add('run [repo]', 'run one session now, with any prompt', 'run')).option(
    '--detach',
    'print the session’s id, and return',
  );
  add('remove [repo]', 'delete schedules; the working branch stays', 'remove').option(...NAME);
}
