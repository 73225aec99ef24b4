import { type Client, type ScheduleDescription, ScheduleNotFoundError } from '@temporalio/client';
import { InputError } from '../domain/errors.ts';
import type { RepoRef } from '../domain/run-input.ts';
import type { TickInput } from '../domain/schedule.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { resolveTarget } from './run-target.ts';
import type { Session } from './session.ts';
import { isBlank } from './status.ts';

/** Without `repo`, a list has all schedules, and anything else takes the repo at `cwd`. */
export interface ScheduleQuery {
  repo?: string;
  name?: string;
  cwd?: string;
}

export const ID_PREFIX = 'daedalus-sessions-';

export const inputOf = ({ action }: ScheduleDescription): TickInput => action.args![0] as TickInput;
const repoOf = (schedule: ScheduleDescription): RepoRef => inputOf(schedule).plan.template.repo;

export async function scheduleIds(client: Client): Promise<string[]> {
  const ids: string[] = [];
  for await (const { scheduleId } of client.schedule.list())
    if (scheduleId.startsWith(ID_PREFIX)) ids.push(scheduleId);
  return ids;
}

export async function describeAll(session: Session): Promise<ScheduleDescription[]> {
  const client = isBlank(session) ? undefined : await session.temporal();
  const described = (client ? await scheduleIds(client) : []).map((id) =>
    client!.schedule
      .getHandle(id)
      .describe()
      .catch((error: unknown) =>
        error instanceof ScheduleNotFoundError ? [] : Promise.reject(error as Error),
      ),
  );
  return (await Promise.all(described)).flat();
}

async function ofRepo(
  session: Session,
  schedules: ScheduleDescription[],
  repo: string | undefined,
  cwd = '/',
): Promise<ScheduleDescription[]> {
  const key = remoteKey((await resolveTarget(session.config, { repo, cwd }, '')).repo.url);
  return schedules.filter((each) => remoteKey(repoOf(each).url) === key);
}

/** The name's entry may be gone by now, so the registry is asked only where two repos share the name. */
export async function ofName(
  session: Session,
  schedules: ScheduleDescription[],
  repo: string | undefined,
  cwd?: string,
): Promise<ScheduleDescription[]> {
  const named = schedules.filter((each) => repoOf(each).name === repo?.trim().normalize());
  const isShared = new Set(named.map((each) => remoteKey(repoOf(each).url))).size > 1;
  return isShared ? ofRepo(session, named, repo, cwd) : named;
}

export async function find(
  session: Session,
  { repo, name, cwd }: ScheduleQuery,
  ofOneRepo: boolean,
): Promise<ScheduleDescription[]> {
  let found = await describeAll(session);
  if (repo !== undefined || ofOneRepo) {
    const named = await ofName(session, found, repo, cwd);
    found = named.length > 0 ? named : await ofRepo(session, found, repo, cwd);
  }
  found = found.filter((each) => inputOf(each).plan.name === (name?.trim() ?? inputOf(each).plan.name));
  if (ofOneRepo && found.length === 0)
    throw new InputError(
      `There is no schedule${name ? ` ${name}` : ''} for ${repo ?? 'this folder'}. \`daedalus schedule list\` shows them.`,
    );
  return found;
}
