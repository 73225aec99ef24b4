import { oneLine } from '../domain/text.ts';
import {
  editOutline,
  type Grammar,
  joinEntries,
  keyOf,
  parseOutline,
  type Placed,
  placesIn,
  put,
  renderOutline,
  titleOf,
} from './outline.ts';

export const TASKS: Grammar = {
  sections: {
    Proposed: /^(proposed|proposals|ideas|suggestions)( tasks)?$/,
    Backlog: /^(backlog|to ?do)( tasks)?$/,
    'In Progress': /^(in progress|doing)( tasks)?$/,
    Done: /^(done|completed?|finished)( today| tasks)?$/,
    Archive: /^archived?( tasks)?$/,
  },
  sectionLevel: 2,
};

const STAMP = /\n\s*[-*+]?\s*Daedalus:.*/g;
const BOX = /^((?:[-*+]|\d+[.)])\s+)\[[ xX]\]/;
const TICKED = /^\S+\s+\[[xX]\]/;
/** A section of another name that says the same, such as "Done this week". */
const SAYS_DONE = /^# (recently )?(done|completed|finished|shipped)\b/;
const DATE = /\d{4}-\d\d-\d\d/g;
const HANDED = 'with the pipeline, in run';

const isSettled = ({ section }: Placed): boolean => section === 'Done' || section === 'Archive';
const isOwners = (entry: string): boolean => /\[you\]/i.test(entry.split('\n', 1)[0]!);
const stampsOf = (entry = ''): string => (entry.match(STAMP) ?? []).join('');
const runOf = (task: Placed): string | undefined =>
  isSettled(task) ? undefined : new RegExp(`${HANDED} (\\w+)`).exec(stampsOf(task.text))?.[1];
const withBox = (entry: string, mark: string): string => entry.replace(BOX, `$1[${mark}]`);

function stamped(entry: string, text: string): string {
  return `${entry.replace(STAMP, '')}\n  - Daedalus: ${oneLine(text, 600)}`;
}

/** Takes the agent's version of the list, except what only the gate or the owner may decide. Returns its claims too. */
export function acceptTasks(
  before: string,
  written: string,
  today: string,
): { text: string; claims: string[] } {
  const claims: string[] = [];
  const wanted = parseOutline(written, TASKS);
  const text = editOutline(before, TASKS, (outline) => {
    const [old, now] = [placesIn(outline), placesIn(wanted)];
    for (const section of outline) section.entries = [];
    for (const { name, heading, intro, entries } of wanted)
      if (entries.length > 0 && !outline.some((section) => section.name === name))
        outline.push({ name, heading, intro, entries: [] });
    const drop = (entry: string): Placed => ({
      section: 'Archive',
      text: stamped(entry, `dropped on ${today}, not done`),
    });
    const judge = (was: Placed | undefined, is: Placed | undefined): Placed | undefined => {
      if (was && (isSettled(was) || runOf(was))) return was;
      if (!is) return isOwners(was!.text) ? was : drop(was!.text);
      const own = is.text.replace(STAMP, '');
      const entry = was && isOwners(was.text) ? joinEntries(was.text, own) : own + stampsOf(was?.text);
      const isCalledDone =
        is.section === 'Done' || (SAYS_DONE.test(is.section) && was?.section !== is.section);
      if (isCalledDone || (TICKED.test(is.text) && !TICKED.test(was?.text ?? ''))) {
        claims.push(titleOf(entry));
        return { section: 'In Progress', text: withBox(entry, ' ') };
      }
      if (is.section !== 'Archive') return { section: is.section, text: entry };
      return was && isOwners(was.text) ? { ...was, text: entry } : drop(entry);
    };
    // The settled ones keep their order, and the others get the agent's.
    const settled = [...old].filter(([, placed]) => isSettled(placed)).map(([key]) => key);
    for (const key of new Set([...settled, ...now.keys(), ...old.keys()]))
      put(outline, undefined, judge(old.get(key), now.get(key)));
  });
  return { text, claims };
}

function moved(entry: string, section: string, why: string): Placed {
  return { section, text: stamped(withBox(entry, section === 'Done' ? 'x' : ' '), why) };
}

/** Moves the open tasks with these titles, and says why. One that is not listed is added. */
export function moveTasks(text: string, titles: string[], section: string, why: string): string {
  return editOutline(text, TASKS, (outline) => {
    for (const title of titles) {
      const open = [...placesIn(outline).values()].filter((placed) => !isSettled(placed));
      const task = open.find((placed) => keyOf(placed.text) === keyOf(title));
      put(outline, task, moved(task?.text ?? `- ${oneLine(titleOf(title), 300)}`, section, why));
    }
  });
}

export function handTask(text: string, title: string, run: string): string {
  return moveTasks(text, [title], 'In Progress', `${HANDED} ${run}`);
}

export function isHanded(text: string, title: string): boolean {
  return tasksIn(text).some((task) => keyOf(task.text) === keyOf(title) && runOf(task));
}

export function handedRuns(text: string): string[] {
  return tasksIn(text).flatMap((task) => runOf(task) ?? []);
}

/** Moves the task that is with this run, however it is worded by now. One that a person has settled stays. */
export function takeBack(text: string, run: string, section: string, why: string): string {
  return editOutline(text, TASKS, (outline) => {
    for (const task of placesIn(outline).values())
      if (runOf(task) === run) put(outline, task, moved(task.text, section, why));
  });
}

export function proofNote(commit: string, today: string, place?: string): string {
  return `the gate passed on ${commit.slice(0, 12)} on ${today}${place ? `, delivered in ${place}` : ''}`;
}

/** What was done before today. A task that a person put there has no date, and goes too. */
export function archiveDone(text: string, today: string): string {
  return editOutline(text, TASKS, (outline) => {
    for (const task of placesIn(outline).values())
      if (task.section === 'Done' && !task.text.match(DATE)?.some((date) => date >= today))
        put(outline, task, { ...task, section: 'Archive' });
  });
}

function tasksIn(text: string): Placed[] {
  return [...placesIn(parseOutline(text, TASKS)).values()];
}

/** The entries of these tasks, and of those that were delivered in `place`, without Daedalus's own lines. */
export function describeTasks(text: string, titles: string[], place?: string): string[] {
  const keys = titles.map(keyOf);
  return tasksIn(text)
    .filter((task) =>
      isSettled(task) ? place && stampsOf(task.text).endsWith(` ${place}`) : keys.includes(keyOf(task.text)),
    )
    .map((task) => task.text.replace(STAMP, ''));
}

export function hasOpenTasks(text: string): boolean {
  return tasksIn(text).some(
    ({ section, text: entry }) =>
      (['Backlog', 'In Progress'].includes(section) || (section === 'Proposed' && isOwners(entry))) &&
      !stampsOf(entry).includes(HANDED),
  );
}

/** Without what is settled, which only grows. */
export function openTasks(text: string): string {
  return renderOutline(parseOutline(text, TASKS).filter(({ name }) => name !== 'Archive' && name !== 'Done'));
}
