import { InputError } from '../domain/errors.ts';
import { oneLine, plural } from '../domain/text.ts';
import { type Gameplan, nextTask } from './gameplan.ts';
import { latestNote } from './notes.ts';
import { readPending } from './pending.ts';
import { type MemoryFiles, PATHS } from './project.ts';
import { isOpenItem, readRoadmap } from './roadmap.ts';
import { DEFAULT_WORKSTREAM, readWorkstreams, type Workstream } from './workstreams.ts';

/** What only a checkout can tell. */
export interface BriefExtras {
  workstream?: string;
  findings?: { name: string; message: string }[];
  unreadPosts?: number;
  /** Lines for the top, such as what could not be read. */
  remarks?: string[];
}

const WIDTH = 240;

/** Under 40 lines, whatever the files hold. Of a commit's files: `composeBrief(filesFrom(texts))`. */
export function composeBrief(files: MemoryFiles, extras: BriefExtras = {}): string {
  const { workstream = DEFAULT_WORKSTREAM, findings = [], unreadPosts = 0, remarks = [] } = extras;
  const { workstreams, unreadable } = readWorkstreams(files);
  const own = workstreams.find(({ id }) => id === workstream);
  const problem = unreadable.find(({ id }) => id === workstream)?.problem;
  const others = otherWorkstreams(workstreams, workstream);
  const sections = [
    () => [`# Project brief${workstream === DEFAULT_WORKSTREAM ? '' : `: workstream ${workstream}`}`],
    () => remarks.slice(0, 3),
    () => (own ? planLines(own.plan) : [problem ?? `There is no workstream "${workstream}".`]),
    () => {
      const count = readPending(files, workstream).length;
      return count
        ? [`Pending: ${plural(count, 'proposal')} to apply or drop (\`daedalus gameplan pending\`)`]
        : [];
    },
    () => {
      const open = readRoadmap(files).filter(isOpenItem).length;
      return open ? [`Roadmap: ${plural(open, 'open item')} (\`daedalus roadmap list\`)`] : [];
    },
    () => (unreadPosts ? [`Board: ${plural(unreadPosts, 'unread post')} (\`daedalus board threads\`)`] : []),
    () =>
      section(
        'Drift',
        findings.map(({ name, message }) => `- ${name}: ${message}`),
        7,
        '`daedalus doctor`',
      ),
    () =>
      section(
        'Other workstreams',
        others.map((other) => `- ${other.id}: ${standingOf(other.plan)}`),
        6,
        '`daedalus workstream list`',
      ),
    () => {
      const lines = latestNote(files.read(PATHS.summaries)).replace(/^## /, '').split('\n');
      return section(
        'Latest session note',
        lines.filter((line) => line.trim()),
        9,
        PATHS.summaries,
      );
    },
  ];
  return sections
    .flatMap(linesOrProblem)
    .map((line) => oneLine(line, WIDTH))
    .join('\n');
}

/** One broken file must not cost a session the rest of its brief. */
function linesOrProblem(lines: () => string[]): string[] {
  try {
    return lines();
  } catch (error) {
    if (error instanceof InputError) return [error.message];
    throw error;
  }
}

function section(title: string, lines: string[], most: number, where: string): string[] {
  if (lines.length === 0) return [];
  const rest = `… ${lines.length - most + 1} more in ${where}`;
  return ['', `## ${title}`, ...(lines.length > most ? [...lines.slice(0, most - 1), rest] : lines)];
}

function planLines(plan: Gameplan): string[] {
  const phase = plan.activePhase;
  if (!phase) {
    const planned = plan.phases.find(({ status }) => status !== 'done');
    return [
      `No phase is active. ${planned ? `Next in the plan: ${planned.id} ${planned.title}` : 'Plan one with `daedalus gameplan phase add`.'}`,
    ];
  }
  const done = phase.tasks.filter(({ status }) => status === 'done').length;
  const next = nextTask(plan);
  return [
    `Active phase: ${phase.id} ${oneLine(phase.title, 160)} (${done} of ${plural(phase.tasks.length, 'task')} done)`,
    ...(phase.goal ? [`Goal: ${phase.goal}`] : []),
    next
      ? `Next task: ${next.id} ${oneLine(next.title, 160)} [${next.status}]${next.details && `: ${next.details}`}`
      : 'Next task: none is open',
  ];
}

/** Without the default workstream, if nobody uses it. */
export function otherWorkstreams(workstreams: Workstream[], own: string): Workstream[] {
  const unused = ({ id, plan }: Workstream): boolean =>
    id === DEFAULT_WORKSTREAM && !plan.activePhase && plan.phases.length === 0 && !plan.claims?.length;
  return workstreams.filter((other) => other.id !== own && !unused(other));
}

export function standingOf(plan: Gameplan): string {
  const next = nextTask(plan);
  return [
    plan.activePhase ? `${plan.activePhase.id} ${oneLine(plan.activePhase.title, 60)}` : 'no active phase',
    ...(next ? [`next ${next.id} ${oneLine(next.title, 60)}`] : []),
    ...(plan.claims?.length ? [`claims ${plan.claims.join(', ')}`] : []),
  ].join('; ');
}
