import { ensureDataDir, hostId } from '../config/state-files.ts';
import { Backends } from '../sandbox/backends.ts';
import { Volumes } from '../sandbox/volumes.ts';
import { pruneCaches, unpushedWork } from '../steps/garbage.ts';
import type { Session } from './session.ts';

export function backendsOf({ config }: Session): Backends {
  ensureDataDir(config);
  return new Backends(config, new Volumes(config.dataDir), hostId(config));
}

/** Frees what open runs do not need. The work of abandoned and failed runs goes only with `all`. */
export async function collectGarbage(
  { config }: Session,
  all: boolean,
): Promise<{ removed: string[]; kept: string[] }> {
  const volumes = new Volumes(config.dataDir);
  const unpushed = unpushedWork(volumes);
  for (const work of all ? unpushed : []) await volumes.remove(work);
  const paths = (names: string[]): string[] => names.map((name) => volumes.path(name));
  return {
    removed: paths([...(await pruneCaches(volumes, 0)), ...(all ? unpushed : [])]),
    kept: paths(all ? [] : unpushed),
  };
}
