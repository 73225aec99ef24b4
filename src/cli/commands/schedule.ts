import { startSession, type TickOutcome } from '../../client/schedules-desk.ts';
import {
  addSchedule,
  listSchedules,
  removeSchedules,
  type ScheduleQuery,
  type ScheduleReport,
  type ScheduleRequest,
  setSchedulesPaused,
  triggerSchedule,
} from '../../client/schedules.ts';
import { locate } from '../../client/status.ts';
import type { TickRecord } from '../../domain/schedule.ts';
import { oneLine, plural, usd } from '../../domain/text.ts';
import { attendOrDetach, exitCodeOf } from '../attend.ts';
import type { Invocation } from '../context.ts';
import { formatOutcome } from '../format.ts';
import { print, say, table } from '../terminal.ts';

type Given = Invocation<
  Omit<ScheduleRequest, 'cwd'> & { budget?: number; timezone?: string; detach?: boolean }
>;

const TICKS_SHOWN = 6;

function requestOf({ args: [repo], options }: Given): ScheduleRequest & ScheduleQuery {
  return { ...options, repo, budgetUsd: options.budget, timeZone: options.timezone, cwd: process.cwd() };
}

function format(schedule: ScheduleReport): string {
  const {
    repo,
    name,
    cron,
    every,
    time_zone: timeZone,
    next,
    ticks,
    sessions,
    missed_ticks,
    open_questions,
  } = schedule;
  const clock = (time: string): string =>
    new Date(time).toLocaleString('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  const describe = ({ at, id, outcome, count, reason }: TickRecord): string => {
    const run = sessions.find((each) => each.id === id);
    const said = {
      session: `session ${id}${run ? `, ${run.phase}, ${usd(run.cost_usd)}. ${run.outcome ?? run.error ?? ''}` : ''}`,
      idle: 'nothing to do, and nothing new',
      skipped: 'skipped, since a session was running',
      failed: `failed: ${reason}`,
    };
    return `${clock(at)}  ${count > 1 ? `${count} × ` : ''}${oneLine(said[outcome], 160)}`;
  };
  const rows = [
    ['Schedule', `${repo}: ${name}`],
    ['When', `${cron ?? `every ${every}`} (${timeZone})`],
    ['Next', schedule.paused ? 'paused' : next[0] ? clock(next[0]) : 'never'],
    [
      'Sessions',
      `${schedule.prompt}, with ${plural(schedule.max_turns, 'turn')} and ${usd(schedule.budget_usd)} each, on ${schedule.branch}`,
    ],
    ['Ticks', ticks.slice(0, TICKS_SHOWN).map(describe).join('\n')],
    ['Missed', missed_ticks > 0 ? `${plural(missed_ticks, 'tick')}, while the service was away` : ''],
    ['Questions', open_questions > 0 ? `${open_questions} open: see \`daedalus inbox\`` : ''],
    ['Problem', schedule.problem ?? ''],
  ];
  return table(rows.filter(([, value]) => value));
}

function show({ options }: Given, schedules: ScheduleReport[]): void {
  print(options.json, schedules, () => schedules.map(format).join('\n\n') || 'Nothing is scheduled.');
}

function showTick({ options }: Given, tick: TickOutcome): void {
  const follow = `Follow it with \`daedalus logs ${tick.id} -f\`.`;
  const said: Partial<Record<TickOutcome['outcome'], string>> = {
    session: `The session ${tick.id} has started. ${follow}`,
    queued: `The session ${tick.id} waits its turn. \`daedalus runs\` shows it once it starts.`,
    skipped: 'A session is running already, so this tick is skipped.',
    idle: 'There is nothing to do and nothing new, so no session starts. `daedalus schedule run` starts one anyway.',
  };
  print(options.json, tick, () => said[tick.outcome]!);
}

function sayNotes({ notes }: { notes: string[] }): void {
  for (const note of notes) say(`Note: ${note}`);
}

export async function add(given: Given): Promise<void> {
  const added = await addSchedule(given.session, requestOf(given));
  sayNotes(added);
  if (added.replaced) say('This schedule was there already, and now has these settings.');
  print(given.options.json, added, () => format(added));
  say('Sessions start only while the service is up. `daedalus up --install` starts it at each login.');
}

export async function list(given: Given): Promise<void> {
  show(given, await listSchedules(given.session, requestOf(given)));
}

export async function pause(given: Given): Promise<void> {
  show(given, await setSchedulesPaused(given.session, requestOf(given), true));
}

export async function resume(given: Given): Promise<void> {
  show(given, await setSchedulesPaused(given.session, requestOf(given), false));
}

export async function remove(given: Given): Promise<void> {
  const removed = await removeSchedules(given.session, requestOf(given));
  const lines = removed.map(
    ({ repo, name, branch }) => `Removed ${repo}: ${name}. Its state and work stay on ${branch}.`,
  );
  print(given.options.json, removed, () => lines.join('\n'));
}

export async function trigger(given: Given): Promise<void> {
  const tick = await triggerSchedule(given.session, requestOf(given));
  sayNotes(tick);
  showTick(given, tick);
}

export async function run(given: Given): Promise<number | void> {
  const { session, options } = given;
  const tick = await startSession(session, requestOf(given));
  sayNotes(tick);
  if (tick.outcome !== 'session') return showTick(given, tick);
  const status = await attendOrDetach(session, { ...(await locate(session, tick.id)), id: tick.id }, options);
  if (!status) return;
  print(options.json, status, () => formatOutcome(status));
  return exitCodeOf(status);
}
