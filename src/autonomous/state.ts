import { clip } from '../domain/text.ts';
import { addedLines, mergeOutlines, parseOutline, renderOutline } from './outline.ts';
import { acceptQuestions, QUESTIONS } from './questions.ts';
import { acceptTasks, openTasks, TASKS } from './tasks.ts';

export const STATE_FILES = ['checkpoint', 'tasks', 'worklog', 'questions', 'lessons'] as const;
export type StateFile = (typeof STATE_FILES)[number];
/** The five files' texts, or their paths. */
export type State = Record<StateFile, string>;

const OWN_FOLDER = '.daedalus/memory';
const CRON_FOLDER = '.claude';
export const STATE_PATTERNS = [OWN_FOLDER, `${CRON_FOLDER}/{${STATE_FILES.join()},lessons-learned}.md`];
const SHOWN = {
  checkpoint: 10_000,
  tasks: 20_000,
  questions: 10_000,
  resolved: 3000,
  lessons: 12_000,
  worklog: 6000,
};

export const STARTERS: State = {
  checkpoint: '# Checkpoint\n\nNo session has run yet.\n',
  tasks: `# Tasks\n\n<!-- One list item for each task. Start yours with [You], and they come first. -->\n\n${Object.keys(
    TASKS.sections,
  )
    .map((name) => `## ${name}\n`)
    .join('\n')}`,
  worklog: '# Worklog\n',
  questions:
    '# Questions\n\n<!-- Write your answer after the word that ends a question. -->\n\n## Open\n\n## Resolved\n',
  lessons: '# Lessons\n',
};

export function stateOf(valueOf: (file: StateFile) => string): State {
  return Object.fromEntries(STATE_FILES.map((file) => [file, valueOf(file)])) as State;
}

/** Where a repo keeps them. One file of such a name in `.claude/` can be anything. */
export function statePaths(exists: (path: string) => boolean): State {
  const within = (folder: string): State =>
    stateOf((file) => {
      const learned = `${folder}/lessons-learned.md`;
      const usesLearned = exists(learned) || (folder === CRON_FOLDER && !exists(`${folder}/lessons.md`));
      return file === 'lessons' && usesLearned ? learned : `${folder}/${file}.md`;
    });
  return within(Object.values(within(CRON_FOLDER)).filter(exists).length > 1 ? CRON_FOLDER : OWN_FOLDER);
}

export function appended(log: string, text: string): string {
  if (!text) return log;
  const continuesList = /(^|\n)[-*] [^\n]*\n?$/.test(log.slice(-2000)) && /^[-*] /.test(text);
  return `${log}${log.endsWith('\n') ? '' : '\n'}${continuesList ? '' : '\n'}${text}\n`;
}

/** What counts of an agent's edits. Whatever it did to the worklog and the lessons, they only grow. */
export function acceptState(
  before: State,
  written: State,
  { today, finished }: { today: string; finished: boolean },
): { state: State; claims: string[] } {
  const grown = (file: StateFile): string => appended(before[file], addedLines(before[file], written[file]));
  const { text: tasks, claims } = acceptTasks(before.tasks, written.tasks, today);
  const state = {
    checkpoint: written.checkpoint.trim() ? written.checkpoint : before.checkpoint,
    tasks,
    questions: acceptQuestions(before.questions, written.questions, finished),
    worklog: grown('worklog'),
    lessons: grown('lessons'),
  };
  return { state, claims };
}

/** Joins a session's state with a person's. It cannot conflict, and each line that the person wrote is in the result. */
export function mergeState(base: State, ours: State, theirs: State): State {
  return stateOf((file) => {
    const [old, own, persons] = [base[file], ours[file], theirs[file]];
    if (persons === old || persons === own) return own;
    if (own === old) return persons;
    if (file === 'tasks' || file === 'questions')
      return mergeOutlines(file === 'tasks' ? TASKS : QUESTIONS, old, own, persons);
    if (file !== 'checkpoint')
      return appended(persons, addedLines(addedLines(old, persons), addedLines(old, own)));
    const notes = addedLines(own, addedLines(old, persons));
    return notes ? `From the owner, written meanwhile:\n\n${notes}\n\n${own}` : own;
  });
}

function head(text: string, limit: number): string {
  return text.length <= limit ? text.trim() : `${clip(text, limit)}\n[Cut here. Read the rest in the file.]`;
}

function tail(text: string, limit: number): string {
  if (text.length <= limit) return text.trim();
  const from = text.indexOf('\n', text.length - limit) + 1;
  return `[The first ${from} characters are left out. Search the file for them, with Grep.]\n${text.slice(from).trim()}`;
}

/** What an agent is shown of them, which has a bound however large they grow. */
export function excerptOf({ checkpoint, tasks, questions, lessons, worklog }: State): State {
  const asked = parseOutline(questions, QUESTIONS);
  const part = (resolved: boolean): string =>
    renderOutline(asked.filter(({ name }) => (name === 'Resolved') === resolved));
  return {
    checkpoint: head(checkpoint, SHOWN.checkpoint),
    tasks: `${head(openTasks(tasks), SHOWN.tasks)}\n\n[Done and Archive are left out here.]`,
    questions: `${head(part(false), SHOWN.questions)}\n\n${tail(part(true), SHOWN.resolved)}`.trim(),
    lessons: tail(lessons, SHOWN.lessons),
    worklog: tail(worklog, SHOWN.worklog),
  };
}
