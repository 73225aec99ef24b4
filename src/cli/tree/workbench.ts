import { Command } from 'commander';
import { command, positive } from '../command.ts';

export function addWorkbenchCommands(program: Command): void {
  command(
    program,
    'open <name> [dir]',
    'work with an agent in a sandbox, on your own folder; a new name, URL or owner/repo is registered',
    () => import('../commands/open.ts'),
  )
    .option('-p, --prompt <text>', 'do one task without a terminal, and print the answer')
    .option('--resume <id>', 'go on with an earlier conversation; "last" is the latest')
    .option('--runner <name>', 'the agent program: claude or copilot')
    .option('--persona <name>', 'add the prompt and settings of this agent definition')
    .option('--target <target>', 'the image: base, utils, dev, godot, copilot-base, copilot-dev, or your own')
    .option('--build', 'build the image anew first')
    .option('--no-tmux', 'run in this terminal, and end with it')
    .option('--detach', 'start the session, and do not attach')
    .option('--own-login', 'use the login inside the sandbox, unmetered, although the host has a key')
    .option('--budget <usd>', 'the most that this session may spend', positive)
    .option('--debug', 'turn on the agent’s debug log, and Daedalus’s own')
    .option('--display', 'let the sandbox open windows on your X11 or Wayland display')
    .option('--dind', 'let the sandbox use your Docker engine, which gives it control of this machine');
  command(program, 'stop <name>', 'end a project’s session', () => import('../commands/stop.ts'));
  const keeper = command(
    new Command(),
    'keep-session <plan>',
    'serve a session that open has planned',
    () => import('../commands/keep-session.ts'),
  );
  program.addCommand(keeper.copyInheritedSettings(program), { hidden: true });
}
