import type { ActivePhase, Task } from '../memory/gameplan.ts';
import type { Workstream } from '../memory/workstreams.ts';
import { table } from './terminal.ts';

function labelled(fields: Record<string, unknown>): string[] {
  return Object.entries(fields).flatMap(([label, value]) => {
    const text = [value]
      .flat()
      .filter((part) => typeof part === 'string' || typeof part === 'number')
      .join(', ');
    return text ? [`${label}: ${text}`] : [];
  });
}

function taskRows(tasks: Task[] = []): string[][] {
  return tasks.map(({ id, status, title, details, edict, resolution }) => [
    `  ${id}`,
    status,
    [title, ...labelled({ Details: details, Edict: edict, Resolution: resolution })].join('\n'),
  ]);
}

function activeLines({ id, title, started, goal, sequencing, tasks, deferred }: ActivePhase): string[] {
  const putOff = deferred.map((task) => [
    `  ${task.id}`,
    'deferred',
    [task.title, ...labelled({ Reason: task.reason })].join('\n'),
  ]);
  return [
    `Active phase: ${id} ${title}`,
    ...labelled({ Started: started, Goal: goal, Sequencing: sequencing }),
    table([...taskRows(tasks), ...putOff]) || 'It has no tasks yet.',
  ];
}

export function formatPlan({ id, plan }: Workstream, all = false): string {
  const { description, owner, claims, phases, activePhase } = plan;
  const rows = phases.flatMap((phase) => [
    [
      phase.id,
      phase.status,
      [
        phase.title,
        ...labelled({ Notes: phase.notes, Edict: phase.edict, Roadmap: phase.roadmapItems }),
      ].join('\n'),
    ],
    ...(all ? taskRows(phase.tasks) : []),
  ]);
  const blocks = [
    labelled({
      Workstream: id,
      About: description,
      Owner: owner?.kind,
      'Git author': owner?.git_author,
      Claims: claims,
    }),
    [table(rows) || 'There are no phases yet. Add one with `daedalus gameplan phase add`.'],
    activePhase ? activeLines(activePhase) : ['No phase is active.'],
  ];
  return blocks.map((lines) => lines.join('\n')).join('\n\n');
}
