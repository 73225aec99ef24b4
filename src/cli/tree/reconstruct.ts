import type { Command } from 'commander';
import { command, plainCommand, positive } from '../command.ts';

const WORKSTREAM = ['-w, --workstream <id>', 'whose plan (default: the current workstream)'] as const;

const steps = (): Promise<typeof import('../commands/reconstruct.ts')> =>
  import('../commands/reconstruct.ts');

function withWindow(given: Command): Command {
  return given
    .option('--since <day|commit>', 'from this day, or after this commit (default: the plan’s last commit)')
    .option('--until <day|commit>', 'up to and with this day or commit')
    .option('--author <pattern>', 'only this author’s commits (default: the workstream’s owner)')
    .option(...WORKSTREAM);
}

export function addReconstructCommands(program: Command): void {
  const reconstruct = program
    .command('reconstruct')
    .description('rebuild from git what the plan never recorded');
  withWindow(
    plainCommand(
      reconstruct,
      'gather',
      'collect and score the commits that the plan has missed',
      async () => (await steps()).gather,
    ),
  );
  plainCommand(
    reconstruct,
    'check <proposal>',
    'test a proposal’s hashes, files and labels; exit 1 if it fails',
    async () => (await steps()).check,
  ).option(...WORKSTREAM);
  withWindow(
    command(
      reconstruct,
      'run',
      'gather, propose, check and criticise, and leave the result as pending entries',
      () => import('../commands/reconstruct-run.ts'),
    ),
  )
    .option('--budget <usd>', 'pause when this much is spent', positive)
    .option('--detach', 'print the run’s id, and return');
}
