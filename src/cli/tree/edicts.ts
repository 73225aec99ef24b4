import { type Command, Option } from 'commander';
import { commandsOf } from '../command.ts';

export function addEdictCommands(program: Command): void {
  const edict = program
    .command('edict')
    .description('approved designs in docs/edicts, and objections to them');
  const add = commandsOf(() => import('../commands/edicts.ts'));

  add(edict, 'list', 'list each edict, its status, and where a plan tracks it', 'list');
  add(edict, 'show <number>', 'show an edict, and whether it may be built', 'show');
  add(edict, 'dissent <number>', 'object to an edict, which pauses work on it', 'dissent')
    .requiredOption('--objection <text>', 'what is wrong')
    .requiredOption('--why <text>', 'the evidence')
    .requiredOption('--instead <text>', 'what would be better')
    .option('--agent <name>', 'who objects (default: daedalus)');
  add(edict, 'dissents [number]', 'show the open dissents, of one edict or of all', 'dissents').option(
    '--all',
    'also the resolved ones',
  );
  add(
    edict,
    'resolve-dissent <dissent>',
    "record the decision on a dissent; needs the owner's yes",
    'resolve',
  )
    .addOption(
      new Option('--outcome <outcome>', 'what was decided')
        .choices(['amended', 'overruled', 'withdrawn'])
        .makeOptionMandatory(),
    )
    .option('--note <text>', 'the reason');
}
