import { InputError } from '../domain/errors.ts';
import { ProjectState } from '../workbench/project-state.ts';
import { imageOfTarget } from '../workbench/target-image.ts';
import { findTmux } from '../workbench/tmux.ts';
import { wantsTmux } from './open-plan.ts';
import { ensureProject, type ProjectRequest } from './open-project.ts';
import {
  attachProject,
  type OpenOptions,
  type OpenSession,
  runProject,
  type SessionOutcome,
  startProject,
} from './open-session.ts';
import type { Session } from './session.ts';

export interface OpenRequest extends ProjectRequest, OpenOptions {
  /** One task, done without a terminal. */
  prompt?: string;
  /** Returns the answer to `prompt`, and does not print it. */
  capture?: boolean;
  noTmux?: boolean;
  detach?: boolean;
}

export type Opened =
  | ({ state: 'running' } & OpenSession)
  | ({ state: 'stopped'; project: string; output?: string } & SessionOutcome);

const FOR_A_NEW_SESSION = [
  'runner',
  'persona',
  'target',
  'resume',
  'build',
  'ownLogin',
  'budgetUsd',
  'debug',
  'display',
  'dind',
] as const;

function takesTmux(session: Session, project: string): boolean {
  if (new ProjectState(session.config, project).running()) return true;
  if (!wantsTmux(session, project)) return false;
  if (findTmux(session.environment)) return true;
  session.report('tmux is not installed, so this session ends with its terminal.');
  return false;
}

/** All of `daedalus open`: registers the project, starts its session, and lends it this process's terminal. */
export async function openProject(session: Session, request: OpenRequest): Promise<Opened> {
  const { prompt, noTmux, detach, target } = request;
  if (prompt?.trim() === '')
    throw new InputError('The task is empty. Write it after -p, or open the project in a terminal.');
  if (detach && (noTmux || prompt !== undefined))
    throw new InputError('--detach goes with neither -p nor --no-tmux.');
  if (!detach && prompt === undefined && !(process.stdin.isTTY && process.stdout.isTTY))
    throw new InputError(
      'There is no terminal here. Give a task with -p, or start the session with --detach.',
    );
  // A slip must not be saved in a new entry.
  if (target !== undefined) imageOfTarget(session.config, target);
  const project = await ensureProject(session, request);

  if (prompt !== undefined || noTmux || !(detach || takesTmux(session, project)))
    return { state: 'stopped', project, ...(await runProject(session, project, request)) };

  const open = await startProject(session, project, request);
  if (!open.started && FOR_A_NEW_SESSION.some((option) => request[option] !== undefined)) {
    throw new InputError(
      `${project} has a session already, which flags cannot change. Leave them out to attach, or end it first: daedalus stop ${project}`,
    );
  }
  const outcome = detach ? undefined : await attachProject(session, project, open.id);
  return outcome ? { state: 'stopped', project, ...outcome } : { state: 'running', ...open };
}
