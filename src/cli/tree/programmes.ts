import type { Command } from 'commander';
import { command, positive } from '../command.ts';

export function addProgrammeCommands(program: Command): void {
  type Files = typeof import('../commands/programmes.ts');
  type Work = typeof import('../commands/programme-runs.ts');
  type Foreman = typeof import('../commands/foreman.ts');
  const files = (name: keyof Files) => async () => (await import('../commands/programmes.ts'))[name];
  const work = (name: keyof Work) => async () => (await import('../commands/programme-runs.ts'))[name];
  const crew = (name: keyof Foreman) => async () => (await import('../commands/foreman.ts'))[name];

  const programmes = command(
    program,
    'programmes',
    'group projects that depend on each other, and change them together',
    files('list'),
  );
  command(programmes, 'list', 'list the programmes', files('list'));
  command(
    programmes,
    'create <name> [project...]',
    'make a programme, of projects in repos.yaml',
    files('create'),
  ).option('--description <text>', 'what it is for');
  command(programmes, 'show <name>', 'draw its graph, with each project’s state', crew('show'));
  command(
    programmes,
    'add-project <name> <project...>',
    'add projects of repos.yaml to it',
    files('addProject'),
  );
  command(
    programmes,
    'remove-project <name> <project...>',
    'take projects out of it, with their dependencies',
    files('removeProject'),
  );
  command(
    programmes,
    'add-dep <name> <upstream> <downstream>',
    'say that the downstream depends on the upstream',
    files('addDep'),
  ).option(
    '--strategy <strategy>',
    'when the upstream changes: auto starts a run, notify asks (the default), manual only logs',
  );
  command(programmes, 'remove-dep <name> <upstream> <downstream>', 'remove a dependency', files('removeDep'));
  command(programmes, 'remove <name>', 'delete it and end its Foreman; its projects stay', files('remove'));
  command(
    programmes,
    'cascade <name>',
    'carry what has changed in its upstreams downstream, now',
    crew('cascade'),
  ).option('--dry-run', 'show what a change to each upstream leads to, and start nothing');
  command(
    programmes,
    'run <name> <goal>',
    'split one goal across its repos, and build each part on its upstreams’ unmerged changes',
    work('run'),
  )
    .option(
      '--budget <usd>',
      'for all the runs together (default: the sum of the projects’ budgets)',
      positive,
    )
    .option('--concurrency <count>', 'how many of its runs are open at once (default: 12)', positive)
    .option('--detach', 'print its id, and return');
  command(programmes, 'status [id]', 'show a programme’s run, or all that are open', work('status'));
  command(
    programmes,
    'budget <id> <usd>',
    'raise the budget of a programme’s run to this total',
    work('budget'),
  );
  command(
    programmes,
    'abandon <id>',
    'stop a programme’s run, and the runs that it has started',
    work('abandon'),
  );

  const foreman = command(
    program,
    'foreman',
    'follow a programme, and carry each upstream’s changes downstream',
    crew('status'),
  );
  command(
    foreman,
    'start [programme]',
    'start its Foreman in the background, or give it new settings and keys',
    crew('start'),
  )
    .option('--interval <seconds>', 'how often it looks (default: 60)', positive)
    .option('--settle <seconds>', 'how long upstreams must be quiet before it acts (default: 120)', positive)
    .option('--budget <usd>', 'for each run that it starts (default: the repo’s own)', positive);
  command(foreman, 'stop [programme]', 'have it start nothing more; open runs go on', crew('stop'));
  command(foreman, 'status [programme]', 'show its state, its plan and its cascade log', crew('status'));
}
