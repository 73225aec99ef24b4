import { addSkill, getSkill, listSkills, removeSkill } from '../../client/skills.ts';
import { oneLine } from '../../domain/text.ts';
import type { Invocation } from '../context.ts';
import { print, table } from '../terminal.ts';

export function list({ session, options }: Invocation): void {
  const skills = listSkills(session);
  const rows = skills.map(({ name, description }) => [name, oneLine(description, 100)]);
  print(options.json, skills, () =>
    rows.length > 0
      ? table([['NAME', 'DESCRIPTION'], ...rows])
      : 'The catalogue is empty. Fill it with `daedalus skills add FILE`.',
  );
}

export function show({ session, args: [name = ''], options }: Invocation): void {
  const skill = getSkill(session, name);
  print(options.json, skill, () => skill.content.trimEnd());
}

export function add({
  session,
  args: [path = ''],
  options,
}: Invocation<{ name?: string; force?: boolean }>): void {
  const skill = addSkill(session, { path, name: options.name, force: options.force });
  print(options.json, skill, () => `${skill.name} is in the catalogue.`);
}

export function remove({ session, args: [name = ''], options }: Invocation): void {
  removeSkill(session, name);
  print(options.json, { removed: name }, () => `${name} is removed from the catalogue.`);
}
