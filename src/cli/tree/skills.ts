import type { Command } from 'commander';
import { command } from '../command.ts';

export function addSkillCommands(program: Command): void {
  const load = (name: 'list' | 'show' | 'add' | 'remove') => async () =>
    (await import('../commands/skills.ts'))[name];
  const skills = command(program, 'skills', 'the catalogue of skills that all projects share', load('list'));
  command(skills, 'list', 'list the skills', load('list'));
  command(skills, 'show <name>', 'print a skill', load('show'));
  command(skills, 'add <path>', 'add a Markdown file, or a folder with a SKILL.md', load('add'))
    .option('--name <name>', 'its name (default: that of the file or the folder)')
    .option('--force', 'replace a skill of that name');
  command(skills, 'remove <name>', 'delete a skill; installed copies stay', load('remove'));
}
