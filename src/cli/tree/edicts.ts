import { type Command, Option } from 'commander';
import { plainCommand } from '../command.ts';

type Handlers = typeof import('../commands/edicts.ts');

export function addEdictCommands(program: Command): void {
  const edict = program
    .command('edict')
    .description('approved designs in docs/edicts, and objections to them');
  const add = (usage: string, description: string, name: keyof Handlers): Command =>
    plainCommand(edict, usage, description, async () => (await import('../commands/edicts.ts'))[name]);

  add('list', 'list each edict, its status, and where a plan tracks it', 'list');
  add('show <number>', 'show an edict, and whether it may be built', 'show');
  add('dissent <number>', 'object to an edict, which pauses work on it', 'dissent')
    .requiredOption('--objection <text>', 'what is wrong')
    .requiredOption('--why <text>', 'the evidence')
    .requiredOption('--instead <text>', 'what would be better')
    .option('--agent <name>', 'who objects (default: daedalus)');
  add('dissents [number]', 'show the open dissents, of one edict or of all', 'dissents').option(
    '--all',
    'also the resolved ones',
  );
  add('resolve-dissent <dissent>', "record the decision on a dissent; needs the owner's yes", 'resolve')
    .addOption(
      new Option('--outcome <outcome>', 'what was decided')
        .choices(['amended', 'overruled', 'withdrawn'])
        .makeOptionMandatory(),
    )
    .option('--note <text>', 'the reason');
}
