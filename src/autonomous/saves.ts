import type { HandOff, SessionReport } from '../domain/schedule.ts';
import type { Stint } from '../domain/stint.ts';
import { clip, oneLine, someOf, usd } from '../domain/text.ts';
import { maskSecrets } from '../proof/secret-scan.ts';
import { turnsLeft } from './limits.ts';
import { digestOfKnown } from './look.ts';
import type { Opening } from './open-session.ts';
import { isWaiting, questionsIn } from './questions.ts';
import type { SessionSite } from './session-site.ts';
import { acceptState, appended, type State, STATE_FILES } from './state.ts';
import { handTask, hasOpenTasks, isHanded, moveTasks, openTasks, proofNote } from './tasks.ts';
import { withhold } from './withhold.ts';

const MOST_CLAIMS = 20;

export interface SavedStint {
  head: string;
  /** The tasks that the agent calls done, if its work can be put to the gate. */
  claims: string[];
  /** The code or the open tasks changed. */
  progressed: boolean;
  turnsLeft: number;
  result?: Stint;
  handed: (HandOff & NonNullable<Stint['hand_off']>[number])[];
}

export interface Verdict {
  claims: string[];
  /** The last commit that the checks made of the work. */
  commit?: string;
  /** Set if `commit` was pushed. */
  delivered?: { url: string | null };
  /** Why the checks did not come to an end. */
  stopped?: string;
}

function logged(state: State, ...lines: (string | false | undefined)[]): State {
  const items = lines.filter(Boolean).map((line) => `- ${clip(String(line), 3000).replaceAll('\n', '\n  ')}`);
  return { ...state, worklog: appended(state.worklog, items.join('\n')) };
}

function tellOfQuestions({ site, options, state }: SessionSite, after: State): void {
  if (!options.desk) return;
  const before = new Map(questionsIn(state.questions, options.desk).map((each) => [each.id, each]));
  for (const question of questionsIn(after.questions, options.desk)) {
    const { id: item, title, text, blocking, section } = question;
    const about = { item, repo: site.context.input.repo.name, question: `${title}\n${text}`.trim() };
    if (isWaiting(question) && !before.has(item))
      site.emit({ type: 'question_asked', ...about, blocking }, item);
    if (section === 'Resolved' && before.get(item)?.section === 'Open')
      site.emit({ type: 'question_resolved', ...about }, `${item}-resolved`);
  }
}

/** Saves what a stint left in `commit`, finished or not. `runs` are ids for the tasks that it hands over. */
export async function saveStint(
  at: SessionSite,
  step: string,
  commit: string,
  runs: string[],
): Promise<SavedStint> {
  const { site, branch, head, today, state: before } = at;
  const { paths } = at.mark;
  const result = site.record(step, 'agent')?.result as Stint | undefined;
  const written = await branch.stateAt(commit, paths, before, true);
  for (const file of STATE_FILES)
    if (written[file] !== before[file]) written[file] = await maskSecrets(written[file]);
  const { state, claims } = acceptState(before, written, { today, finished: result !== undefined });
  const { code, note } = await withhold(site, step, head, await branch.withStateOf(commit, paths, head));

  const handed: SavedStint['handed'] = [];
  for (const [index, wanted] of ((at.options.desk && result?.hand_off) || []).entries()) {
    const task = await maskSecrets(wanted.task);
    if (!runs[index] || isHanded(state.tasks, task)) continue;
    state.tasks = handTask(state.tasks, task, runs[index]);
    handed.push({ ...wanted, task, run: runs[index] });
  }
  const own = claims.filter((claim) => !isHanded(state.tasks, claim)).slice(0, MOST_CLAIMS);
  const marked = own.length > 0 ? await at.marked(code) : [];
  const obstacle =
    (!result && 'the conversation was cut short') ||
    (note && 'part of the work was not saved') ||
    (marked.length > 0 && `conflict markers are left in ${someOf(marked, 10)}`);
  const entry = logged(
    state,
    result && (await at.clean(oneLine(result.summary, 1500))),
    note,
    own.length > 0 && obstacle && `Not put to the gate, since ${obstacle}: ${own.join('; ')}`,
    ...handed.map(({ task, run }) => `Handed to the pipeline, as run ${run}: ${oneLine(task, 300)}`),
  );
  const saved = await at.save(step, `Save the work of session ${site.run}`, { code, state: entry });
  if (note) site.emit({ type: 'note', text: note }, `${step}-withheld`);
  tellOfQuestions(at, state);
  const changed = await site.mirror.changedFiles(head, code);
  return {
    ...{ head: saved, handed, turnsLeft: turnsLeft(site) },
    claims: obstacle ? [] : own,
    result: result && { ...result, hand_off: undefined, summary: oneLine(result.summary, 300) },
    progressed: changed.length > 0 || openTasks(state.tasks) !== openTasks(before.tasks),
  };
}

/** The one way into Done. It reads the gate's own record, and takes nobody's word. */
export async function saveVerdict(
  at: SessionSite,
  step: string,
  { claims, commit, delivered, stopped }: Verdict,
): Promise<{ head: string; done: boolean }> {
  const { site, mark, state, today } = at;
  const { host, mirror, context } = site;
  const proofs = site.records().flatMap((record) => (record.kind === 'gate' ? [record.proof] : []));
  const proof = proofs.findLast((each) => each.commit === commit);
  const done = !stopped && proof?.result === 'green' && proof.weakening.length === 0;
  const delivery = delivered
    ? { branch: context.input.settings.agentBranch, url: delivered.url }
    : mark.delivery;
  const place = delivered && (delivered.url ?? delivery!.branch);
  const why = done
    ? proofNote(commit!, today, place)
    : stopped
      ? 'not done yet: the worklog says why'
      : `no test proves it, so only the owner can move it to Done${place ? `. It is in ${place}` : ''}`;
  const tasks = moveTasks(state.tasks, claims, done ? 'Done' : 'In Progress', why);
  const line = stopped
    ? `Not done: ${claims.join('; ')}\n${await at.clean(stopped)}`
    : `${claims.join('; ')}: ${why}.`;

  let [code, foundation, note] = [at.head, mark.foundation, undefined as string | undefined];
  if (commit && delivered) [code, foundation] = [commit, commit];
  else if (commit && (await mirror.isAncestor(context.start, commit))) {
    // What the checks mended is kept. They may have merged the base in too, which is no work of the session's.
    const merged = await at.branch.mergeCode(mark.paths, mark.foundation, at.head, context.start);
    const from = await mirror.commit(`${site.run}/${step}-from`, merged, [context.start], 'Work');
    ({ code, note } = await withhold(site, step, from, await at.branch.withStateOf(commit, mark.paths)));
    foundation = context.start;
  }
  const subject = `Record ${done ? 'finished work' : 'the checks'} of session ${site.run}`;
  const head = await at.save(step, subject, {
    code,
    foundation,
    delivery,
    state: logged({ ...state, tasks }, line, note),
  });
  if (commit && delivered) {
    const input = { ...context.input, options: { ...context.input.options, continues: true } };
    await host.sites.save({ ...context, input, start: commit, lease: commit });
  }
  return { head, done };
}

/** Says in the worklog how the session ended. `mayRest` is false if it was cut short. */
export async function saveEnding(
  at: SessionSite,
  opening: Opening,
  { text, mayRest, progressed }: { text: string; mayRest: boolean; progressed: boolean },
): Promise<SessionReport> {
  const { site, state } = at;
  const line = `${await at.clean(text)} It cost ${usd(site.host.ledger.spent(site.run))}.`;
  await at.save('end', `End session ${site.run}`, { state: logged(state, line) });
  const isBlocked = questionsIn(state.questions).some((each) => isWaiting(each) && each.blocking);
  // Open tasks are worth another session only for as long as sessions get somewhere with them.
  if (!mayRest || (progressed && !isBlocked && hasOpenTasks(state.tasks))) return {};
  return { restsOn: digestOfKnown(opening, state, await at.instructions(opening)) };
}
