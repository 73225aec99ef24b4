import { type Command, Option } from 'commander';
import { command } from '../command.ts';

export function addServiceCommands(program: Command): void {
  command(
    program,
    'up',
    'start Temporal and a worker in the background',
    () => import('../commands/up.ts'),
  ).option('--install', 'also at each login and after a crash, through systemd or launchd');
  command(program, 'down', 'stop them; open runs wait', () => import('../commands/down.ts')).option(
    '--uninstall',
    'also undo `up --install`',
  );
  command(
    program,
    'worker',
    'run a worker in the foreground',
    () => import('../commands/worker.ts'),
  ).addOption(new Option('--background').hideHelp());
  command(
    program,
    'check',
    'test the set-up, and say how to mend it',
    () => import('../commands/check.ts'),
  ).option('--repo <repo>', 'also test access to this repo');
  command(
    program,
    'build [target]',
    'build one target anew; without one, the agent image and the targets that your projects use',
    () => import('../commands/build.ts'),
  )
    .option(
      '--target <target>',
      'the same as the argument: base, utils, dev, godot, copilot-base, copilot-dev, or your own',
    )
    .option('--all', 'every target, shipped or your own')
    .option('--if-changed', 'leave an image alone that is up to date')
    .option('--qa', 'the pipeline’s image with Python, pytest and Flask');
  command(
    program,
    'gc',
    'free the disk space that open runs do not need',
    () => import('../commands/gc.ts'),
  ).option('--all', 'also the work of abandoned and failed runs');
}
