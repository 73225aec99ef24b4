import { oneLine } from '../../domain/text.ts';
import { claimsOverlap } from '../claims.ts';
import { isRecord } from '../edit-file.ts';
import { edictId } from '../edicts/edict.ts';
import { edictsCited, findPhase, isFinished, tasksOf } from '../gameplan.ts';
import { DEFAULT_WORKSTREAM, type Workstream } from '../workstreams.ts';
import { daysSince, type Examination, type Finding } from './finding.ts';

/** Without `-w` it would change the reader's own plan, which may have the same ids. */
function commandFor(workstream: string, all: Workstream[], rest: string): string {
  const isAlone = all.every(({ id }) => id === DEFAULT_WORKSTREAM);
  return `\`daedalus gameplan ${isAlone ? '' : `-w ${workstream} `}${rest}\``;
}

export function finishedPhases({ workstreams }: Examination): Finding[] {
  return workstreams.flatMap(({ id, plan }) =>
    [...new Set(tasksOf(plan).map(({ phase }) => phase))]
      .filter(
        (phase) =>
          isFinished(phase.tasks) && (findPhase(plan, phase.id)?.status ?? 'in_progress') === 'in_progress',
      )
      .map((phase) => ({
        name: 'phase-tasks-all-done',
        message: `Every task of phase ${phase.id} is done, and the phase is still in progress.`,
        fix: `Close it with ${commandFor(id, workstreams, `phase status ${phase.id} done`)}, or add what is left.`,
        workstreams: [id],
      })),
  );
}

export function staleTasks({ workstreams, settings, notes }: Examination): Finding[] {
  return workstreams.flatMap(({ id, path, plan }) =>
    tasksOf(plan).flatMap(({ task, phase }): Finding[] => {
      if (task.status !== 'in_progress') return [];
      const { started } = isRecord(phase.whileActive) ? phase.whileActive : phase;
      const date = task.updated.trim() || (typeof started === 'string' ? started : '');
      const days = daysSince(date);
      if (date && Number.isNaN(days))
        notes.push(`Task ${task.id} in ${path} has the date "${oneLine(date, 30)}". Write it as YYYY-MM-DD.`);
      if (!(days > settings['doctor.stale_task_days'])) return [];
      const where = phase === plan.activePhase ? '' : ` --phase ${phase.id}`;
      return [
        {
          name: 'stale-task',
          message: `Task ${task.id} (${oneLine(task.title, 60)}) has been in progress for ${days} days.`,
          fix: `Say where it stands with ${commandFor(id, workstreams, `task status ${task.id} STATUS${where}`)}.`,
          workstreams: [id],
        },
      ];
    }),
  );
}

export function collisions({ workstreams }: Pick<Examination, 'workstreams'>): Finding[] {
  const fix = 'Agree on who takes it, for instance with `daedalus board open`.';
  const openEdicts = new Map(
    workstreams.map(({ id, plan }) => [
      id,
      new Set(edictsCited(plan).flatMap(({ edict, done }) => (done ? [] : [edict]))),
    ]),
  );
  const between = (one: Workstream, other: Workstream): Finding[] => {
    const common = { fix, workstreams: [one.id, other.id] };
    const edicts = [...openEdicts.get(one.id)!].filter((edict) => openEdicts.get(other.id)!.has(edict));
    return [
      ...edicts.map((edict): Finding => ({
        name: 'collision-edict',
        message: `${one.id} and ${other.id} both have unfinished work on edict ${edictId(edict)}.`,
        ...common,
      })),
      ...claimsOf(one).flatMap((mine) =>
        claimsOf(other)
          .filter((theirs) => claimsOverlap(mine, theirs))
          .map((theirs): Finding => ({
            name: 'collision-claims',
            message: `${one.id} claims ${mine}, and ${other.id} claims ${theirs}.`,
            ...common,
          })),
      ),
    ];
  };
  return workstreams.flatMap((one, index) =>
    workstreams.slice(index + 1).flatMap((other) => between(one, other)),
  );
}

function claimsOf({ plan }: Workstream): string[] {
  return plan.claims?.filter(Boolean) ?? [];
}
