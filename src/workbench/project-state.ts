import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import { digest } from '../util/digest.ts';
import { readJson, writeJson } from '../util/json-file.ts';
import { isRunning } from '../util/processes.ts';

export interface SessionRecord {
  id: string;
  started: string;
  ended?: string;
  /** In seconds. */
  duration?: number;
  /** The agent's own name for the conversation, which `--resume` takes. */
  resumeId?: string;
}

export interface History {
  created?: string;
  lastUsed?: string;
  /** The latest ones, oldest first. */
  sessions: SessionRecord[];
  /** Of those that the list no longer holds. */
  earlier: { sessions: number; seconds: number };
}

/** Written by a session's keeper, the process that serves its sandbox. It stays behind if that is killed. */
export interface LiveSession {
  id: string;
  project: string;
  pid: number;
  folder: string;
  sandbox: 'docker' | 'bubblewrap';
  target: string | null;
  runner: string;
  metered: boolean;
  /** Of the session's own tmux server. */
  tmuxSocket?: string;
  /** The agent has been started. */
  ready: boolean;
}

const KEPT_SESSIONS = 50;

export function secondsOf(sessions: SessionRecord[]): number {
  return sessions.reduce((sum, { duration = 0 }) => sum + duration, 0);
}

/** What the data folder holds of one project. */
export class ProjectState {
  /** Fit for a file's name and a container's, whatever the project is called. */
  readonly key: string;
  readonly volume: string;

  constructor(
    private readonly config: Pick<Config, 'dataDir'>,
    readonly name: string,
  ) {
    // Some file systems take `App` and `app` for one name.
    this.key = /^[a-z\d][a-z\d_.-]{0,59}$/.test(name) ? name : `_${digest(name)}`;
    this.volume = `projects/${this.key}`;
  }

  path(name = ''): string {
    return join(this.config.dataDir, this.volume, name);
  }

  history(): History {
    return readJson(this.path('history.json')) ?? { sessions: [], earlier: { sessions: 0, seconds: 0 } };
  }

  /** Adds sessions, each in place of any with its id and start. */
  async record(added: SessionRecord[], dates: Pick<History, 'created' | 'lastUsed'> = {}): Promise<void> {
    const known = this.history();
    const byId = new Map([...known.sessions, ...added].map((each) => [`${each.id} ${each.started}`, each]));
    const all = [...byId.values()].sort((one, other) => one.started.localeCompare(other.started));
    const dropped = all.slice(0, -KEPT_SESSIONS);
    const moments = [known, dates]
      .flatMap(({ created, lastUsed }) => [created, lastUsed])
      .concat(added.flatMap(({ started, ended }) => [started, ended]))
      .filter((moment) => moment !== undefined)
      .sort();
    await writeJson(this.path('history.json'), {
      created: moments[0],
      lastUsed: all.length > 0 || dates.lastUsed || known.lastUsed ? moments.at(-1) : undefined,
      sessions: all.slice(-KEPT_SESSIONS),
      earlier: {
        sessions: known.earlier.sessions + dropped.length,
        seconds: known.earlier.seconds + secondsOf(dropped),
      },
    } satisfies History);
  }

  /** The session that has not been cleaned up after, whether or not its keeper lives. */
  unfinished(): LiveSession | undefined {
    return readJson(this.path('live.json'));
  }

  running(): LiveSession | undefined {
    const live = this.unfinished();
    return live && isRunning(live.pid, live.id) ? live : undefined;
  }
}
