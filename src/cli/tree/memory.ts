import { type Command, Option } from 'commander';
import { commandsOf, plainCommand } from '../command.ts';

const WORKSTREAM = ['-w, --workstream <id>', 'act on this workstream, and not on the current one'] as const;
const IN_PHASE = ['--phase <id>', 'a phase other than the active one'] as const;
const EDICT = ['--edict <number>', 'the edict that it carries out'] as const;

export function addMemoryCommands(program: Command): void {
  const setUp = commandsOf(() => import('../commands/hydrate.ts'));
  setUp(program, 'init', "set up this project's memory, agents, skills, hooks and CLAUDE.md section", 'init')
    .option('--describe <text>', 'have an agent fill in the first tasks of scheduled sessions from this')
    .option('--edicts', 'use edicts, and create docs/edicts/README.md')
    .option('--no-hooks', 'register no hooks with Claude Code');
  setUp(program, 'hydrate', 'bring the agents, skills, hooks and CLAUDE.md section up to date', 'hydrate')
    .option('--dry-run', 'show what would change, and change nothing')
    .option(
      '--force',
      'also replace agents and skills that you changed; your text goes to .daedalus/backups/',
    );
  plainCommand(
    program,
    'config [key] [value]',
    'list, show or set settings; an empty value removes one',
    () => import('../commands/config.ts'),
  ).option('--project', 'set it for this project only');

  const health = commandsOf(() => import('../commands/doctor.ts'));
  health(program, 'brief', 'what a new session needs first, in under 40 lines', 'brief').option(
    ...WORKSTREAM,
  );
  health(program, 'doctor', 'check the plan against the repository; exits with 1 on findings', 'doctor');
  plainCommand(
    program,
    'hook <name>',
    'what Claude Code runs: session-start, board or capture',
    () => import('../commands/hook.ts'),
  );

  addGameplanCommands(program);
  addRoadmapCommands(program);
  addWorkstreamCommands(program);
}

function addGameplanCommands(program: Command): void {
  const add = commandsOf(() => import('../commands/gameplan.ts'));
  const gameplan = add(program, 'gameplan', "the project's phases and tasks", 'show').option(...WORKSTREAM);
  add(gameplan, 'show', 'the phases, and the tasks of the active one', 'show').option(
    '--all',
    'the tasks of every phase',
  );

  const phase = gameplan.command('phase').description('add, activate and close phases');
  add(phase, 'add <id> <title>', 'add a phase', 'addPhase')
    .option('--notes <text>', 'what there is to know about it')
    .option('--roadmap-items <ids...>', 'the roadmap items that it covers')
    .option(...EDICT);
  add(phase, 'activate <id>', 'make it the active phase; the earlier one keeps its tasks', 'activatePhase')
    .option('--goal <text>', 'what it is to achieve')
    .option('--sequencing <text>', 'the order of its tasks, and why');
  add(phase, 'status <id> <status>', 'set it to planned, in_progress or done', 'setPhaseStatus');

  const task = gameplan.command('task').description('add tasks, and record how they ended');
  add(task, 'add <id> <title>', 'add a task to the active phase', 'addTask')
    .option('--details <text>', 'what it involves')
    .option(...EDICT)
    .option(...IN_PHASE);
  add(task, 'status <id> <status>', 'set it to pending, in_progress or done', 'changeTask')
    .option('--resolution <text>', 'how it ended, with the commit hashes')
    .option(...IN_PHASE);
  add(task, 'edit <id>', 'change its text', 'changeTask')
    .option('--title <text>', 'its new title')
    .option('--details <text>', 'its new details')
    .option('--resolution <text>', 'its new resolution')
    .option(...IN_PHASE);
  add(task, 'defer <id>', 'put it off', 'deferTask').requiredOption('--reason <text>', 'why');

  const proposals = commandsOf(() => import('../commands/gameplan-pending.ts'));
  const pending = proposals(
    gameplan,
    'pending',
    'changes that hooks, runs and reconstructions propose',
    'list',
  );
  proposals(pending, 'list', 'list them', 'list');
  proposals(
    pending,
    'import <proposal>',
    'check a reconstruction’s proposal, and add its entries',
    'importFile',
  );
  proposals(pending, 'apply [ids...]', 'make these changes', 'apply').option('--all', 'all that are pending');
  proposals(pending, 'drop [ids...]', 'turn these down', 'drop').option('--all', 'all that are pending');
}

function addRoadmapCommands(program: Command): void {
  const add = commandsOf(() => import('../commands/roadmap.ts'));
  const statuses = 'backlog, ready, in_progress, review, done or archived';
  const roadmap = add(program, 'roadmap', 'what the project may do later', 'list');
  add(roadmap, 'list', 'list the items', 'list').option(
    '--open',
    'leave out those that are done or archived',
  );
  add(roadmap, 'add <title>', 'add an item', 'add')
    .option('--description <text>', 'what it involves')
    .option('--priority <priority>', 'such as P1')
    .option('--status <status>', statuses);
  add(roadmap, 'status <id> <status>', `set an item to ${statuses}`, 'setStatus');
}

function addWorkstreamCommands(program: Command): void {
  const add = commandsOf(() => import('../commands/workstream.ts'));
  const workstream = add(program, 'workstream', 'a plan for each person or session', 'list').option(
    ...WORKSTREAM,
  );
  add(workstream, 'new <id>', 'create a workstream', 'create')
    .option('--author <pattern>', "matches the name or address in its owner's commits")
    .addOption(new Option('--kind <kind>', 'who owns it').choices(['person', 'session']))
    .option('--description <text>', 'what it is about')
    .option('--use', 'switch to it');
  add(workstream, 'list', "every owner's active phase and next task", 'list');
  add(workstream, 'others', 'those with whom you share the project; empty when you work alone', 'others');
  add(workstream, 'use <id>', 'switch this checkout to a workstream', 'use');
  add(workstream, 'show [id]', "a workstream's owner, claims and plan", 'show');
  add(workstream, 'claim <paths...>', 'say which files, folders or globs you work on', 'claim').option(
    '--release',
    'give them up',
  );
}
