import {
  type EdictStanding,
  fileDissent,
  getEdict,
  listDissents,
  listEdicts,
  resolveDissent,
} from '../../client/edicts.ts';
import { oneLine } from '../../domain/text.ts';
import { refuseIfUnasked } from '../../memory/board/consent.ts';
import type { Dissent, Objection, Outcome } from '../../memory/edicts/dissent.ts';
import { edictId } from '../../memory/edicts/edict.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, table } from '../terminal.ts';

function trackedIn({ tracked_in }: EdictStanding): string {
  return (
    tracked_in
      .map(({ workstream, entry, done }) => `${workstream}/${entry}${done ? ' (done)' : ''}`)
      .join(', ') || 'no plan'
  );
}

export function list({ options }: Call): void {
  const edicts = listEdicts(currentProject(options));
  const rows = edicts.map((edict) => [
    edictId(edict.number),
    (oneLine(edict.status, 20) || 'no status') + (edict.open_dissents.length > 0 ? ', open dissent' : ''),
    oneLine(edict.title, 60),
    trackedIn(edict),
  ]);
  print(options.json, edicts, () =>
    rows.length > 0
      ? table([['EDICT', 'STATUS', 'TITLE', 'TRACKED IN'], ...rows])
      : 'There are no edicts. docs/edicts/README.md says how to write one.',
  );
}

export function show({ args: [number], options }: Call): void {
  const edict = getEdict(currentProject(options), number!);
  const rows = [
    ['File', edict.path],
    ['Tracked in', trackedIn(edict)],
    ['Next', edict.obstacle ?? `It may be built: daedalus run --edict ${edict.number}`],
  ];
  print(options.json, edict, () => `${edict.text.trim()}\n\n${table(rows)}`);
}

export async function dissent({
  args: [number],
  options,
}: Call<Objection & { agent?: string }>): Promise<void> {
  const filed = await fileDissent(currentProject(options), number!, options);
  print(options.json, filed, () =>
    [
      `Filed ${filed.path}. Commit it, so that others see it.`,
      `Edict ${edictId(filed.edict)} waits for its owner: daedalus edict resolve-dissent ${filed.id} --outcome amended|overruled|withdrawn`,
    ].join('\n'),
  );
}

function formatDissent({ id, status, agent, filed, objection, why, instead, resolution }: Dissent): string {
  const rows = [
    ['Dissent', `${id} (${status}), by ${agent}${filed && ` on ${filed}`}`],
    ['Objection', objection],
    ['Why', why],
    ['Instead', instead],
    ['Outcome', [resolution?.outcome, resolution?.note].filter(Boolean).join(': ')],
  ];
  return table(rows.filter(([, value]) => value));
}

export function dissents({ args: [edict], options }: Call<{ all?: boolean }>): void {
  const found = listDissents(currentProject(options), { edict, all: options.all });
  const none = options.all ? 'There are no dissents.' : 'No dissent is open. --all shows the resolved ones.';
  print(options.json, found, () => found.map(formatDissent).join('\n\n') || none);
}

export async function resolve({
  args: [id],
  options,
}: Call<{ outcome: Outcome; note?: string }>): Promise<void> {
  const project = currentProject(options);
  refuseIfUnasked(project, 'edict resolve-dissent', process.argv.slice(2));
  const resolved = await resolveDissent(project, id!, options);
  print(
    options.json,
    resolved,
    () => `${resolved.id} is resolved as ${options.outcome}. Commit ${resolved.path}.`,
  );
}
