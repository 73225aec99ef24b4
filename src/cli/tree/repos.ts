import type { Command } from 'commander';
import { command } from '../command.ts';

const SET = 'set a field, such as target=godot; repeat it for more fields, or for the items of a list';
const FORCE = 'do not ask; needed where there is no terminal';

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function addRepoCommands(program: Command): void {
  type Name = keyof typeof import('../commands/repos.ts');
  const load = (name: Name) => async () => (await import('../commands/repos.ts'))[name];
  const repos = command(program, 'repos', 'list and edit the projects in repos.yaml', load('list'));
  const add = (usage: string, description: string, name: Name): Command =>
    command(repos, usage, description, load(name));

  add('list', 'show each one’s state, target, sessions and last use', 'list');
  add(
    'add <name> [folder|url]',
    'register a folder (default: this one), a clone URL or owner/repo',
    'add',
  ).option('--set <key=value>', SET, collect);
  add('set <name> [key=value...]', 'change its fields, or show them', 'set')
    .option('--set <key=value>', SET, collect)
    .option('--unset <key>', 'remove a field; may be repeated', collect);
  add('rename <name> <new-name>', 'rename it, and keep its home folder, sessions and schedules', 'rename');
  add(
    'remove <name...>',
    'delete their entries, home folders, sessions and schedules, but not their own folders',
    'remove',
  ).option('--force', FORCE);
  add('prune', 'remove those whose folder is gone, unless they have a URL', 'prune').option('--force', FORCE);
  add(
    'import [file]',
    'take over a projects.json, with its sessions, home folders, personas and skills',
    'importFile',
  );
}
