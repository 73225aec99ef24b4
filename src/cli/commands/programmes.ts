import * as programmes from '../../client/programmes.ts';
import type { Programme } from '../../domain/programme.ts';
import { oneLine, plural, someOf } from '../../domain/text.ts';
import type { Invocation } from '../context.ts';
import { print, say, table } from '../terminal.ts';

function report({ json }: Invocation['options'], programme: Programme): void {
  const { name, projects, deps } = programme;
  const edges = `${deps.length} ${deps.length === 1 ? 'dependency' : 'dependencies'}`;
  print(json, programme, () => `${name} has ${plural(projects.length, 'project')} and ${edges}.`);
}

export function list({ session, options }: Invocation): number {
  const errors: Error[] = [];
  const found = programmes.listProgrammes(session, (error) => errors.push(error));
  const rows = found.map(({ name, projects, deps, description = '' }) => [
    name,
    someOf(projects, 5),
    String(deps.length),
    oneLine(description, 60),
  ]);
  print(options.json, found, () =>
    rows.length > 0
      ? table([['NAME', 'PROJECTS', 'DEPENDENCIES', 'DESCRIPTION'], ...rows])
      : 'There is no programme. Make one with `daedalus programmes create NAME`.',
  );
  for (const { message } of errors) say(`This list is incomplete. ${message}`);
  return errors.length > 0 ? 1 : 0;
}

export async function create({
  session,
  args: [name, ...projects],
  options,
}: Invocation<{ description?: string }>): Promise<void> {
  const draft = { description: options.description, projects: projects as string[] };
  report(options, await programmes.createProgramme(session, name!, draft));
}

export async function addProject({ session, args: [name, ...projects], options }: Invocation): Promise<void> {
  report(options, await programmes.addProjects(session, name!, projects as string[]));
}

export async function removeProject({
  session,
  args: [name, ...projects],
  options,
}: Invocation): Promise<void> {
  report(options, await programmes.removeProjects(session, name!, projects as string[]));
}

export async function addDep({ session, args, options }: Invocation<{ strategy?: string }>): Promise<void> {
  const [name = '', upstream = '', downstream = ''] = args;
  report(
    options,
    await programmes.addDependency(session, name, { upstream, downstream, strategy: options.strategy }),
  );
}

export async function removeDep({ session, args, options }: Invocation): Promise<void> {
  const [name = '', upstream = '', downstream = ''] = args;
  report(options, await programmes.removeDependency(session, name, { upstream, downstream }));
}

export async function remove({ session, args: [name], options }: Invocation): Promise<void> {
  const removed = await programmes.removeProgramme(session, name!);
  print(options.json, removed, () => `The programme ${removed.name} is removed. Its projects stay.`);
}
