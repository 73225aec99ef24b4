import type { GivenAnswer, HandOff, OpenQuestion, SessionPlan } from '../domain/schedule.ts';
import { dayOf } from '../domain/spend.ts';
import type { Edit } from '../git/mirror.ts';
import type { Remote } from '../git/remote.ts';
import { Snapshot } from '../git/snapshot.ts';
import { AgentFiles } from '../steps/definition.ts';
import type { Host } from '../steps/host.ts';
import { digest } from '../util/digest.ts';
import { instructionsOf } from './prompt.ts';
import { isWaiting, questionsIn, withAnswer } from './questions.ts';
import type { State } from './state.ts';
import { handedRuns, openTasks, takeBack, proofNote } from './tasks.ts';
import { WorkingBranch } from './working-branch.ts';

const MOST_QUESTIONS = 30;

export interface Sight {
  questions: OpenQuestion[];
  /** The ids of those that have an answer which no session has read. */
  answered: string[];
  /** Another whenever a session would have something new to read. Undefined before the first session. */
  known?: string;
  /** The runs that tasks were handed to, and that have ended. */
  ended: string[];
}

/** A run that a task was handed to, and that has ended. */
export interface Returned {
  run: string;
  /** Set if the gate passed on what it delivered. */
  proven?: { commit: string; place: string };
}

export interface News {
  /** The desk's workflow id. */
  scope: string;
  answers: GivenAnswer[];
  handed: HandOff[];
  /** No session is under way, so each run that the file names has been started, or never will be. */
  isBetweenSessions: boolean;
}

/** Without the worklog, the lessons and the checkpoint, or each session would be news to the next. A person's edit to them counts. */
export function digestOfKnown(
  at: { baseTip?: string; lastEdit: string },
  state: State,
  instructions: string,
): string {
  return digest(at.baseTip, at.lastEdit, openTasks(state.tasks), instructions);
}

function withNews(
  state: State,
  { scope, answers }: News,
  returned: Returned[],
): Pick<State, 'questions' | 'tasks'> {
  let { questions, tasks } = state;
  for (const answer of answers) questions = withAnswer(questions, scope, answer);
  for (const { run, proven } of returned)
    tasks = proven
      ? takeBack(tasks, run, 'Done', proofNote(proven.commit, dayOf(new Date()), proven.place))
      : takeBack(tasks, run, 'Backlog', `run ${run} of the pipeline ended without proven work`);
  return { questions, tasks };
}

/** Writes the news into the files, as a person would, and reads what stands there. It takes no sandbox and no model. */
export async function lookAtBranch(
  host: Host,
  remote: Remote,
  plan: SessionPlan,
  news: News,
  endOf: (run: string) => Promise<Returned | undefined>,
): Promise<Sight> {
  const { repo, settings } = plan.template;
  const branch = new WorkingBranch(host, repo.url, remote, plan.branch);
  const { tip, baseTip, isMainLine } = await branch.survey(settings.baseBranch);
  const told = news.handed.map(({ run }) => run);
  if (!tip || !baseTip || isMainLine) return { questions: [], answered: [], ended: told };
  const { mirror } = branch;
  const paths = (await branch.markOf(tip))?.paths ?? (await branch.pathsAt(tip));
  const before = await branch.stateAt(tip, paths);
  // The file also names the runs that this desk was never told of, as after `schedule remove` or `abandon`.
  const runs = new Set([...told, ...(news.isBetweenSessions ? handedRuns(before.tasks) : [])]);
  const returned = (await Promise.all([...runs].map(endOf))).filter((each) => each !== undefined);
  const state = { ...before, ...withNews(before, news, returned) };
  const edits = (['questions', 'tasks'] as const)
    .filter((file) => state[file] !== before[file])
    .map((file): Edit => [paths[file], state[file]]);
  let head = tip;
  if (edits.length > 0) {
    const message = `Record ${news.answers.length > 0 ? 'an answer' : 'the end of a run'}\n\n[skip ci]\n`;
    head = await mirror.commit(`${news.scope}/news`, await mirror.editTree(tip, edits), [tip], message);
    await remote.push(head, plan.branch, tip).catch(async (error: unknown) => {
      throw tip === (await branch.tipOf(plan.branch)) ? error : new Error(`${plan.branch} has just moved.`);
    });
  }
  const agents = new AgentFiles(host.config.configDir, await Snapshot.of(mirror, baseTip));
  const open = questionsIn(state.questions, news.scope).filter(({ section }) => section === 'Open');
  return {
    questions: open
      .filter(isWaiting)
      .slice(-MOST_QUESTIONS)
      .map(({ id, title, text, blocking }) => ({ id, title, text, blocking })),
    answered: open.filter(({ answer }) => answer).map(({ id }) => id),
    ended: returned.map(({ run }) => run),
    known: digestOfKnown(
      { baseTip, lastEdit: await branch.lastEdit(head) },
      state,
      await instructionsOf(plan.prompt, agents),
    ),
  };
}
