import type { Command } from 'commander';

/** The headings of `--help`, the man page and the reference, with their commands in order. */
const TOPICS: Record<string, string> = {
  'Start work': 'demo run review watch chat open stop',
  'Follow runs': 'status runs batch logs cost web tui',
  'Answer runs': 'inbox steer resume approve reject abandon',
  'Projects and agents': 'repos agents runners skills mcp',
  'Unattended work': 'schedule programmes foreman ariadne',
  'Project memory':
    'init hydrate brief gameplan doctor reconstruct workstream board edict roadmap palace hook',
  'The service': 'up down worker check build gc',
  'Set-up and help': 'config completion man',
};
const OTHER = 'Other commands';

export function groupByTopic(program: Command): Command {
  const places = Object.entries(TOPICS).flatMap(([topic, names]) =>
    names.split(' ').map((name) => ({ topic, name })),
  );
  const placeOf = (command: Command): number => {
    const place = places.findIndex(({ name }) => name === command.name());
    return place < 0 ? places.length : place;
  };
  for (const command of program.commands) command.helpGroup(`${places[placeOf(command)]?.topic ?? OTHER}:`);
  (program.commands as Command[]).sort((one, other) => placeOf(one) - placeOf(other));
  return program.commandsGroup('Set-up and help:').helpCommand('help [command]', 'show a command’s flags');
}

/** Such as `<name> [folder]`. */
export function argumentsOf(command: Command): string {
  return command.registeredArguments
    .map((argument) => {
      const name = `${argument.name()}${argument.variadic ? '...' : ''}`;
      return argument.required ? `<${name}>` : `[${name}]`;
    })
    .join(' ');
}

/** A command's name in a list of commands. Its aliases and flags are left to its own help. */
export function listedAs(command: Command): string {
  return `${command.name()} ${argumentsOf(command) || (command.commands.length > 0 ? '…' : '')}`.trim();
}
