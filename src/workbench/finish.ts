import { readdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Config } from '../config/config.ts';
import { hostId } from '../config/state-files.ts';
import { Backends, SESSION_SANDBOX } from '../sandbox/backends.ts';
import { Volumes } from '../sandbox/volumes.ts';
import { namesIn } from '../util/folder-names.ts';
import { readJson, writeJson } from '../util/json-file.ts';
import { kindOf } from './git/find-repos.ts';
import { GitGuard } from './git/guard.ts';
import { ACTIVITY_FILE } from './layout.ts';
import type { Outcome } from './plan.ts';
import type { ProjectState } from './project-state.ts';

export function sandboxNameOf({ key }: ProjectState): string {
  return SESSION_SANDBOX + key;
}

function removeActivity(folder: string): void {
  const parent = dirname(join(folder, ACTIVITY_FILE));
  if (kindOf(parent) !== 'folder') return;
  const names = readdirSync(parent);
  const own = names.filter((name) => name.startsWith(basename(ACTIVITY_FILE)));
  for (const name of own) rmSync(join(parent, name), { recursive: true });
  if (own.length > 0 && own.length === names.length) rmdirSync(parent);
}

/**
 * Ends what is left of the project's session, whose keeper is this process or is gone. Safe to repeat.
 * The `outcome` is saved for whoever asks next, with what the user must know.
 */
export async function finishSession(
  config: Config,
  state: ProjectState,
  outcome: Omit<Outcome, 'notes'>,
  backends?: Backends,
): Promise<string[]> {
  const live = state.unfinished();
  if (!live) return [];
  const volumes = new Volumes(config.dataDir);
  const backend = await (backends ?? new Backends(config, volumes, hostId(config))).choose(
    live.sandbox,
    () => undefined,
  );
  await backend.remove(sandboxNameOf(state));
  const notes = await new GitGuard(state.path('git')).finish(live.id.slice(0, 8));
  try {
    removeActivity(live.folder);
  } catch {
    // Readers take an old one for idle.
  }

  const record = state.history().sessions.find(({ id, ended }) => id === live.id && !ended);
  if (record) {
    // The keeper touches the file as it runs, so the time since it was killed does not count.
    const ended = live.pid === process.pid ? new Date() : statSync(state.path('live.json')).mtime;
    const duration = Math.max(0, Math.round((ended.getTime() - Date.parse(record.started)) / 1000));
    await state.record([{ ...record, ended: ended.toISOString(), duration }]);
  }
  for (const name of ['git', 'session']) await volumes.remove(`${state.volume}/${name}`);
  await saveOutcome(state, live.id, { ...outcome, notes });
  rmSync(state.path('live.json'));
  return notes;
}

export function saveOutcome(state: ProjectState, id: string, outcome: Outcome): Promise<void> {
  return writeJson(state.path(`outcomes/${id}.json`), outcome);
}

/** Each is told once. Without `id`, those of the sessions that ended with nobody attached. */
export function takeOutcomes(state: ProjectState, id = ''): Outcome[] {
  const files = namesIn(state.path('outcomes')).filter(
    (name) => name.startsWith(id) && name.endsWith('.json'),
  );
  return files.flatMap((name) => {
    const outcome = readJson<Outcome>(state.path(`outcomes/${name}`));
    rmSync(state.path(`outcomes/${name}`), { force: true });
    return outcome ?? [];
  });
}
