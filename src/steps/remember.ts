import { messageOf } from '../domain/errors.ts';
import { redact } from '../domain/redact.ts';
import type { RunInput } from '../domain/run-input.ts';
import type { RunStatus } from '../domain/status.ts';
import { oneLine, plural, someOf } from '../domain/text.ts';
import { naming } from '../memory/capture.ts';
import { sameId } from '../memory/fields.ts';
import { citedEdict, type Gameplan, type PlacedTask, type Task, tasksOf } from '../memory/gameplan.ts';
import { type Change, propose } from '../memory/pending.ts';
import { filesOf } from '../memory/project.ts';
import { readWorkstreams, selectWorkstream } from '../memory/workstreams.ts';
import { maskSecrets } from '../proof/secret-scan.ts';
import { digest } from '../util/digest.ts';
import { memoryClone } from './memory.ts';
import { blocksIn } from './run-record.ts';
import type { Site } from './site.ts';

const MOST_LESSONS = 3;

/** The open tasks that a run was for. Ids repeat between workstreams, so only its own is searched by name. */
export function tasksOfRun(plan: Gameplan, { intent, options = {} }: RunInput, isOwn: boolean): PlacedTask[] {
  const all = tasksOf(plan);
  const isNamed = ({ id, title }: Task): boolean =>
    options.task
      ? sameId(id, options.task)
      : sameId(title, intent.title) || sameId(id, intent.ref) || naming(id).test(intent.title);
  return all.filter(({ task, phase }) => {
    const isCited = options.edict !== undefined && options.edict === (citedEdict(task) ?? citedEdict(phase));
    // They repeat between phases too, and the active phase comes first.
    const isFirst = all.find((other) => sameId(other.task.id, task.id))!.task === task;
    return task.status !== 'done' && (isCited || (isOwn && isFirst && isNamed(task)));
  });
}

async function tasksDone(site: Site, status: RunStatus, tasks: PlacedTask[]): Promise<Change[]> {
  const { input, base } = site.context;
  if (status.phase !== 'done' || input.options?.round || tasks.length === 0) return [];
  const listed = await site.mirror.git([
    'rev-list',
    '--no-merges',
    '--reverse',
    `${base.commit}..${status.current_sha}`,
  ]);
  const commits = listed.split('\n').filter(Boolean);
  const where = status.pr_url ?? `the branch ${status.branch}`;
  return tasks.map(({ task: { id }, phase }) => ({
    ...{ kind: 'task-status', task: id, phase: phase.id, status: 'done', commits },
    ...{ key: `run:${site.run}:${phase.id}/${id}`, source: `run ${site.run}` },
    resolution: `Built in ${someOf(
      commits.map((sha) => sha.slice(0, 10)),
      10,
    )} (${where})`,
    reason: `Apply it once ${where} is merged.`,
  }));
}

/** What stopped the change, in the words of the reviewer or the gate. The same block is proposed only once. */
async function lessonsOf(site: Site): Promise<Change[]> {
  const files = new Map<string, Set<string>>();
  for (const record of site.records())
    for (const { file, reason } of await blocksIn(site, record))
      files.set(reason, (files.get(reason) ?? new Set()).add(file));
  const title = oneLine(site.context.input.intent.title, 80);
  return Promise.all(
    [...files].slice(0, MOST_LESSONS).map(async ([reason, blamed]): Promise<Change> => {
      const told = `A change to ${someOf([...blamed], 5)} ("${title}") was blocked: ${reason}`;
      const text = oneLine(await maskSecrets(redact(told, site.host.secrets(site.run))), 700);
      return { kind: 'lesson', text, key: `lesson:${digest(reason)}`, source: `run ${site.run}` };
    }),
  );
}

async function proposeAll(site: Site, status: RunStatus): Promise<number> {
  const project = memoryClone(site);
  if (!project) return 0;
  const own = selectWorkstream(project);
  const { workstreams, unreadable } = readWorkstreams(filesOf(project));
  let count = 0;
  const add = async (workstream: string, changes: Change[]): Promise<void> => {
    if (changes.length > 0) count += (await propose(project, workstream, changes)).length;
  };
  for (const { id, plan } of workstreams)
    await add(id, await tasksDone(site, status, tasksOfRun(plan, site.context.input, id === own)));
  await add(own, await lessonsOf(site));
  const broken = unreadable.find(({ id }) => id === own);
  if (broken) throw new Error(broken.problem);
  return count;
}

/** Proposes an ended run's task as done, and its blocks as lessons. Safe to repeat, and it never throws. */
export async function remember(site: Site, status: RunStatus): Promise<void> {
  const text = await proposeAll(site, status).then(
    (count) =>
      count > 0 &&
      `${plural(count, 'proposal')} for the project’s memory: see \`daedalus gameplan pending\`.`,
    (error: unknown) => `Not all of this run could be proposed to the project’s memory: ${messageOf(error)}`,
  );
  if (text) site.emit({ type: 'note', text }, 'remembered');
}
