import { listProjects } from '../../client/projects.ts';
import { importRepos } from '../../client/repos-import.ts';
import * as repos from '../../client/repos.ts';
import { InputError } from '../../domain/errors.ts';
import { plural, someOf } from '../../domain/text.ts';
import { confirm } from '../confirm.ts';
import type { Invocation } from '../context.ts';
import { print, say, table } from '../terminal.ts';

type Edit = Invocation<{ set?: string[]; unset?: string[] }>;
type Removal = Invocation<{ force?: boolean }>;

export function list({ session, options }: Invocation): void {
  const projects = listProjects(session);
  const rows = projects.map(({ name, state, target, sessions, last_used, folder, url }) => [
    name,
    state,
    target,
    String(sessions),
    // This locale writes a local time as 2030-12-31 23:59.
    last_used ? new Date(last_used).toLocaleString('sv').slice(0, 16) : 'never',
    folder ?? url ?? '',
  ]);
  print(options.json, projects, () =>
    rows.length > 0
      ? table([['NAME', 'STATE', 'TARGET', 'SESSIONS', 'LAST USED', 'FOLDER OR URL'], ...rows])
      : 'No project is registered. Add one with `daedalus repos add NAME FOLDER`.',
  );
}

export async function add({ session, args: [name, source = '.'], options }: Edit): Promise<void> {
  show(options.json, await repos.addRepo(session, name!, source, { set: fieldsOf(options.set ?? []) }));
}

export async function set({ session, args: [name, ...typed], options }: Edit): Promise<void> {
  const { unset = [] } = options;
  const assignments = [...(typed as string[]), ...(options.set ?? [])];
  if (assignments.length + unset.length === 0) return show(options.json, repos.getRepo(session, name!));
  show(options.json, await repos.changeRepo(session, name!, { set: fieldsOf(assignments), unset }));
}

export async function rename({ session, args: [name, to], options }: Invocation): Promise<void> {
  print(options.json, await repos.renameRepo(session, name!, to!), () => `${name} is now ${to}.`);
}

export function remove(invocation: Removal): Promise<number> {
  return removeConfirmed(invocation, [...new Set(invocation.args as string[])]);
}

export function prune(invocation: Removal): Promise<number> {
  const missing = repos.findMissingRepos(invocation.session);
  for (const { name, folder } of missing) say(`${name}: ${folder} is gone.`);
  return removeConfirmed(
    invocation,
    missing.map(({ name }) => name),
  );
}

export async function importFile({ session, args: [file], options }: Invocation): Promise<number> {
  const report = await importRepos(session, file);
  const all = [
    ...report.projects,
    ...report.shared.map((one) => ({ ...one, name: `${one.kind} ${one.name}` })),
  ];
  const rows = all.map(({ name, result, notes }) => [name, result, notes.join('\n')]);
  print(options.json, report, () => table(rows) || `${report.file} holds no project.`);
  return all.some(({ result }) => result === 'skipped') ? 1 : 0;
}

async function removeConfirmed({ session, options }: Removal, names: string[]): Promise<number> {
  repos.checkRemovable(session, names);
  const what = `${someOf(names, 20)}, with the login, conversations and schedules of each`;
  const isWanted = names.length === 0 || options.force || (await confirmRemoval(what));
  const removed = isWanted ? names : [];
  await repos.removeRepos(session, removed);
  print(options.json, { removed }, () =>
    removed.length > 0
      ? `Removed ${plural(removed.length, 'project')}: ${someOf(removed, 20)}.`
      : 'Nothing was removed.',
  );
  return isWanted ? 0 : 1;
}

function confirmRemoval(what: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw new InputError(`This would remove ${what}. To do so, add --force.`);
  return confirm(`Remove ${what}?`);
}

/** A key that is given twice makes a list. */
function fieldsOf(assignments: string[]): repos.EntryFields {
  const fields = new Map<string, string | string[]>();
  for (const assignment of assignments) {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
    if (key === undefined || value === undefined) throw new InputError('Write each field as key=value.');
    const name = key.trim().toLowerCase().replaceAll('-', '_');
    const earlier = fields.get(name);
    fields.set(name, earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(fields);
}

function show(json: boolean | undefined, report: repos.RepoReport): void {
  const rows = (value: unknown, path: string[]): string[][] =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.entries(value).flatMap(([key, inner]) => rows(inner, [...path, key]))
      : [[`  ${path.join('.')}`, [value].flat().join('\n')]];
  print(json, report, () => `${report.name}, in ${report.file}\n${table(rows(report.fields, []))}`);
}
