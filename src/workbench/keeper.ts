import { once } from 'node:events';
import { rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { destination, pino } from 'pino';
import type { Config } from '../config/config.ts';
import { isWithin } from '../config/paths.ts';
import { hostId } from '../config/state-files.ts';
import { InputError, messageOf } from '../domain/errors.ts';
import { Backends } from '../sandbox/backends.ts';
import { ChannelLostError } from '../sandbox/channel.ts';
import type { ProcessExit } from '../sandbox/supervisor/protocol.ts';
import { Volumes } from '../sandbox/volumes.ts';
import { exclusively } from '../util/background.ts';
import { namesIn } from '../util/folder-names.ts';
import { readJson, writeJson } from '../util/json-file.ts';
import { assembleSandbox, type Keeping } from './assemble.ts';
import { finishSession, saveOutcome } from './finish.ts';
import { GitGuard } from './git/guard.ts';
import { remoteFolders } from './git/remote-folder.ts';
import { LATEST_CONVERSATION, type Outcome, type SessionPlan, warningsOf } from './plan.ts';
import { type LiveSession, ProjectState } from './project-state.ts';
import { AgentProcess, RUN_HELPER } from './terminal.ts';
import { endTmux } from './tmux.ts';

const ROUND_MS = 400;
/** In a large repo, the exchange takes this share of the time at most. */
const BUSY_SHARE = 0.1;
const READING_MS = 4000;
const INTERRUPTED = 143;

/** One session for each project, and none whose folder holds another's: each would undo the other's guard. */
function claim({ config, state }: Keeping, live: LiveSession): Promise<void> {
  const projects = join(config.dataDir, 'projects');
  return exclusively(projects, async () => {
    for (const key of namesIn(projects)) {
      const other = readJson<LiveSession>(join(projects, key, 'live.json'));
      if (
        other &&
        (key === state.key || isWithin(other.folder, live.folder) || isWithin(live.folder, other.folder))
      )
        throw new InputError(
          `${other.project} has a session in ${other.folder}. End it first: daedalus stop ${other.project}`,
        );
    }
    await writeJson(state.path('live.json'), live);
  });
}

async function keepInStep(
  { state, log }: Keeping,
  round: () => Promise<void>,
  ended: AbortSignal,
): Promise<void> {
  for (let lastFault = ''; !ended.aborted;) {
    const began = new Date();
    try {
      utimesSync(state.path('live.json'), began, began);
      await round();
    } catch (error) {
      if (!ended.aborted && messageOf(error) !== lastFault)
        log.warn(`Commits are not being exchanged with the sandbox: ${(lastFault = messageOf(error))}`);
    }
    const pause = Math.max(ROUND_MS, (Date.now() - began.getTime()) / BUSY_SHARE);
    await sleep(Math.min(pause, 25 * ROUND_MS), undefined, { signal: ended }).catch(() => undefined);
  }
}

async function serve(
  keeping: Keeping,
  onStart: () => Promise<void>,
  stopped: AbortSignal,
): Promise<ProcessExit> {
  const { sandbox, forwards, env } = await assembleSandbox(keeping);
  const channel = await sandbox.start(1, forwards);
  const ended = new AbortController();
  let exchanging: Promise<void> | undefined;
  try {
    const helper = await channel.startStreamed('git', sandbox.shell(`exec ${RUN_HELPER}`));
    exchanging = keepInStep(keeping, keeping.guard.connect(remoteFolders(helper)), ended.signal);
    const { prompt } = keeping.plan;
    const whenStopped = { code: prompt === undefined ? 0 : INTERRUPTED, errors: '' };
    if (stopped.aborted) return whenStopped;
    const agent = new AgentProcess(sandbox, channel);
    const exit = prompt === undefined ? agent.converse(env, onStart) : agent.answer(prompt, env, onStart);
    const stopping = once(stopped, 'abort').then(() => agent.stop());
    const result = await Promise.race([exit, stopping]);
    return result && !stopped.aborted ? result : whenStopped;
  } catch (error) {
    if (!channel.lost && !(error instanceof ChannelLostError)) throw error;
    const cause = (await sandbox.ranOutOfMemory())
      ? 'ran out of memory. Raise limits.memory_mb'
      : 'ended by itself, or was removed';
    throw new Error(`The sandbox ${cause}.`);
  } finally {
    ended.abort();
    channel[Symbol.dispose]();
    await exchanging;
  }
}

/**
 * The life of a session's keeper: the process that holds its gateway, its proxy and its terminal.
 * How it ended is saved for whoever asks next.
 */
export async function keepSession(config: Config, planFile: string): Promise<void> {
  const plan = readJson<SessionPlan>(planFile);
  if (!plan) throw new InputError('Only `daedalus open` can start this command.');
  rmSync(planFile);
  const stopped = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopped.abort());
  const { id, project, folder, target, runner, metered, environment, resume } = plan;
  const state = new ProjectState(config, project);
  const backends = new Backends(config, new Volumes(config.dataDir), hostId(config));
  const tmuxSocket = plan.inTmux ? process.env.TMUX?.replace(/,\d+,\d+$/, '') : undefined;
  const live = {
    id,
    project,
    pid: process.pid,
    folder,
    sandbox: environment.backend,
    target,
    runner,
    metered,
    tmuxSocket,
    ready: false,
  };
  const outcome: Outcome = { exit_code: 1, notes: [] };
  const fail = (error: unknown): void =>
    void Object.assign(outcome, {
      exit_code: 1,
      error: messageOf(error),
      bad_input: error instanceof InputError,
    });

  try {
    const output = destination({ dest: config.logFile, sync: true, mkdir: true, mode: 0o600 }).on(
      'error',
      () => undefined,
    );
    const log = pino({ level: plan.debug ? 'debug' : config.logLevel }, output).child({
      project,
      session: id,
    });
    const backend = await backends.get(environment.backend);
    const keeping = { config, plan, state, backend, log, guard: new GitGuard(state.path('git')) };
    await claim(keeping, live);
    // tmux hides what `open` has printed.
    for (const warning of tmuxSocket ? warningsOf(plan) : []) process.stdout.write(`${warning}\n`);
    // Copilot CLI takes the whole screen.
    if (runner === 'copilot' && plan.prompt === undefined && warningsOf(plan).length > 0)
      await sleep(READING_MS);
    const onStart = async (): Promise<void> => {
      outcome.resume_id = resume === LATEST_CONVERSATION ? undefined : (resume ?? id);
      await state.record([{ id, started: new Date().toISOString(), resumeId: outcome.resume_id }]);
      await writeJson(state.path('live.json'), { ...live, ready: true });
      log.info({ folder, target, runner, metered }, 'The session has started');
    };
    await serve(keeping, onStart, stopped.signal).then(({ code, errors }) => {
      outcome.exit_code = code;
      if (code !== 0 && errors.trim()) outcome.error = errors.trim().slice(-1000);
    }, fail);
    for (const note of await finishSession(config, state, outcome, backends)) log.warn(note);
    log[outcome.error ? 'error' : 'info'](
      { exit_code: outcome.exit_code, error: outcome.error },
      'The session has ended',
    );
  } catch (error) {
    fail(error);
    await saveOutcome(state, id, outcome);
  }
  if (tmuxSocket) await endTmux(tmuxSocket);
}
