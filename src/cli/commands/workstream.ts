import {
  claimPaths,
  createWorkstream,
  listWorkstreams,
  useWorkstream,
} from '../../client/memory-workstreams.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, say, table } from '../terminal.ts';
import { show as showPlan } from './gameplan.ts';

type WorkstreamCall<Options = object> = Call<Options & { workstream?: string }>;

export async function create({
  args: [id = ''],
  options,
}: Call<{
  author?: string;
  kind?: 'person' | 'session';
  description?: string;
  use?: boolean;
}>): Promise<void> {
  const created = await createWorkstream(currentProject(options), id, options);
  print(options.json, created, () => `Created ${created.path}${options.use ? ', and switched to it' : ''}.`);
}

export function list({ options }: WorkstreamCall): void {
  const all = listWorkstreams(currentProject(options), options);
  print(options.json, all, () =>
    table(all.map(({ id, current, standing }) => [`${current ? '*' : ' '} ${id}`, standing])),
  );
}

export function others({ options }: WorkstreamCall): void {
  const all = listWorkstreams(currentProject(options), { ...options, others: true });
  if (all.length > 0 || options.json)
    print(options.json, all, () => table(all.map(({ id, standing }) => [id, standing])));
}

export async function use({ args: [id = ''], options }: Call): Promise<void> {
  const workstream = await useWorkstream(currentProject(options), id);
  print(options.json, { workstream }, () => `This checkout now uses ${workstream}.`);
  if (process.env.DAEDALUS_WORKSTREAM) say('DAEDALUS_WORKSTREAM is set, and overrides that.');
}

export function show({ args: [id], options }: WorkstreamCall): void {
  showPlan({ args: [], options: { ...options, workstream: id ?? options.workstream } });
}

export async function claim({ args, options }: WorkstreamCall<{ release?: boolean }>): Promise<void> {
  const result = await claimPaths(currentProject(options), args as string[], {
    ...options,
    cwd: process.cwd(),
  });
  print(options.json, result, () => `${result.workstream} claims ${result.claims.join(', ') || 'nothing'}.`);
  for (const { name, message } of result.collisions) say(`${name}: ${message}`);
}
