import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { unknownEntry } from '../config/edit-repos.ts';
import { entryNames } from '../config/repos.ts';
import { FinalError, InputError } from '../domain/errors.ts';
import { exclusively, stopDaemon } from '../util/background.ts';
import { writeJson } from '../util/json-file.ts';
import { isRunning } from '../util/processes.ts';
import { finishSession, takeOutcomes } from '../workbench/finish.ts';
import type { Outcome, SessionPlan } from '../workbench/plan.ts';
import { type LiveSession, ProjectState } from '../workbench/project-state.ts';
import { attachArgv, endTmux, findTmux, startInTmux, tmuxEnv } from '../workbench/tmux.ts';
import { planSession, type SessionOptions } from './open-plan.ts';
import { ownCommand } from './own-command.ts';
import type { Session } from './session.ts';

export type { Outcome as SessionOutcome, SessionOptions as OpenOptions };

export interface OpenSession {
  project: string;
  id: string;
  folder: string;
  target: string | null;
  runner: string;
  metered: boolean;
  /** False if it was running already. */
  started: boolean;
}

const POLL_MS = 25;

function described(
  { project, id, folder, target, runner, metered }: LiveSession,
  started: boolean,
): OpenSession {
  return { project, id, folder, target, runner, metered, started };
}

/** Cleans up after a keeper that was killed. */
async function settle({ config }: Session, state: ProjectState): Promise<void> {
  if (!state.unfinished()) return;
  await exclusively(state.path('live.json'), async () => {
    const left = state.unfinished();
    if (!left || state.running()) return;
    await finishSession(config, state, { exit_code: 1, error: 'The session’s process was killed.' });
    if (left.tmuxSocket) await endTmux(left.tmuxSocket);
  });
}

/** What the sessions that nobody watched had to say. */
async function takeNotes(session: Session, state: ProjectState): Promise<string[]> {
  await settle(session, state);
  return takeOutcomes(state).flatMap(({ notes }) => notes);
}

async function outcomeOf(session: Session, state: ProjectState, id: string): Promise<Outcome> {
  await settle(session, state);
  // `stop`, or another terminal, may have been told first.
  const [outcome = { exit_code: 0, notes: [] }] = takeOutcomes(state, id);
  if (outcome.bad_input) throw new InputError(outcome.error);
  return outcome;
}

/** The plan's file has the session's id in its name, by which the keeper's process is known. */
async function prepareKeeper(
  session: Session,
  state: ProjectState,
  options: SessionOptions,
  way: Pick<SessionPlan, 'inTmux' | 'prompt'>,
): Promise<{ plan: SessionPlan; argv: string[]; env: Session['environment'] }> {
  const { config, environment, report } = session;
  for (const note of await takeNotes(session, state)) report(note);
  const plan = { ...(await planSession(session, state.name, options)), ...way };
  const file = state.path(`plan-${plan.id}.json`);
  await writeJson(file, plan);
  return { plan, ...ownCommand(config, environment, ['keep-session', file]) };
}

/** Starts the project's session in tmux, unless it has one. It needs no terminal, and outlives this process. */
export async function startProject(
  session: Session,
  name: string,
  options: SessionOptions = {},
): Promise<OpenSession> {
  const state = new ProjectState(session.config, name);
  const running = state.running();
  if (running) return described(running, false);
  if (!findTmux(session.environment))
    throw new InputError('A session that outlives its terminal needs tmux. Install it.');
  const { plan, argv, env } = await prepareKeeper(session, state, options, { inTmux: true });
  const pid = await startInTmux(`daedalus-${plan.id.slice(0, 8)}`, argv, env, {
    title: name,
    status: [plan.dind && 'controls your Docker', plan.metered ? 'metered' : 'unmetered', 'Ctrl-b d detaches']
      .filter(Boolean)
      .join(' | '),
    columns: process.stdout.columns || 120,
    rows: process.stdout.rows || 40,
  });
  // Until it runs the keeper, the new process has tmux's command line, which holds the id too.
  for (; isRunning(pid, plan.id); await sleep(POLL_MS)) {
    const live = state.running();
    if (live?.ready) return described(live, live.id === plan.id);
  }
  const [outcome] = takeOutcomes(state, plan.id);
  const rival = state.running();
  if (rival) return described(rival, false);
  outcome?.notes.forEach((note) => session.report(note));
  const failure = outcome?.error ?? `The session ended as it started. See ${session.config.logFile}.`;
  throw outcome?.bad_input ? new InputError(failure) : new FinalError(failure);
}

/** Runs a session on this process's terminal or, with a `prompt`, on none. `capture` returns its output unprinted. */
export async function runProject(
  session: Session,
  name: string,
  { prompt, capture = false, ...options }: SessionOptions & { prompt?: string; capture?: boolean } = {},
): Promise<Outcome & { output?: string }> {
  const state = new ProjectState(session.config, name);
  if (state.running())
    throw new InputError(
      `${name} has a session already. Attach with \`daedalus open ${name}\`, or end it with \`daedalus stop ${name}\`.`,
    );
  const { plan, argv, env } = await prepareKeeper(session, state, options, { inTmux: false, prompt });
  const keeper = execa(argv[0]!, argv.slice(1), {
    ...{ cwd: '/', env, extendEnv: false, reject: false },
    stdio: [prompt === undefined ? 'inherit' : 'ignore', capture ? 'pipe' : 'inherit', 'inherit'],
  } as const);
  // The keeper has cleaning up to do, and this process has its outcome to tell.
  const passOn = (): void => void (keeper.pid && isRunning(keeper.pid, plan.id) && process.kill(keeper.pid));
  process.on('SIGINT', passOn).on('SIGTERM', passOn);
  const { stdout, exitCode } = await keeper.finally(() =>
    process.off('SIGINT', passOn).off('SIGTERM', passOn),
  );
  const outcome = await outcomeOf(session, state, plan.id);
  return { ...outcome, exit_code: outcome.exit_code || (exitCode ?? 1), output: stdout };
}

/** What to run on a pty, or with `control` on pipes in tmux's control mode, to join the project's session. */
export function attachCommand(
  { config, environment }: Session,
  name: string,
  { control = false } = {},
): { argv: string[]; env: Session['environment']; socket: string } {
  const live = new ProjectState(config, name).running();
  if (!live) throw new InputError(`${name} has no session. Start one: daedalus open ${name}`);
  if (!live.tmuxSocket)
    throw new InputError(
      `${name} has a session outside tmux, which cannot be joined. To end it: daedalus stop ${name}`,
    );
  return { argv: attachArgv(live.tmuxSocket, control), env: tmuxEnv(environment), socket: live.tmuxSocket };
}

/** Gives this process's terminal to the session. Returns its outcome, or undefined if the user has only detached. */
export async function attachProject(
  session: Session,
  name: string,
  id?: string,
): Promise<Outcome | undefined> {
  const state = new ProjectState(session.config, name);
  const live = state.running();
  if (id && !live) return outcomeOf(session, state, id);
  const { argv, env } = attachCommand(session, name);
  const { failed } = await execa(argv[0]!, argv.slice(1), {
    env,
    extendEnv: false,
    stdio: 'inherit',
    reject: false,
  });
  if (!state.running()) return outcomeOf(session, state, live!.id);
  if (failed)
    throw new FinalError(`tmux could not attach. The session goes on: \`daedalus stop ${name}\` ends it.`);
  return undefined;
}

/** Ends the project's session, and every process in its sandbox. `stopped` is false if it had none. */
export async function stopProject(
  session: Session,
  name: string,
): Promise<{ stopped: boolean } & Pick<Outcome, 'resume_id' | 'notes'>> {
  const state = new ProjectState(session.config, name);
  const live = state.unfinished();
  const known = live ? [name] : entryNames(session.config);
  if (!known.includes(name)) throw unknownEntry(name, known);
  if (live) await stopDaemon(live.pid, live.id);
  const notes = await takeNotes(session, state);
  const resume_id = state.history().sessions.find(({ id }) => id === live?.id)?.resumeId;
  return { stopped: live !== undefined, resume_id, notes };
}
