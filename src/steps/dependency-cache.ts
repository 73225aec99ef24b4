import { lstatSync } from 'node:fs';
import { rename, utimes } from 'node:fs/promises';
import { FinalError } from '../domain/errors.ts';
import { destinationOf } from '../gateway/destinations.ts';
import type { Snapshot } from '../git/snapshot.ts';
import type { Project } from '../proof/toolchain.ts';
import type { Mount } from '../sandbox/backend.ts';
import { INSIDE } from '../sandbox/layout.ts';
import { allOrNothing } from '../util/all-or-nothing.ts';
import { digest } from '../util/digest.ts';
import { readJson, writeJson } from '../util/json-file.ts';
import { quote } from '../proof/toolchains/detector.ts';
import { VENV } from '../proof/toolchains/python.ts';
import { SingleFlight } from '../util/single-flight.ts';
import { JOB_TIMEOUT_MS, limitReached, readLog } from './logs.ts';
import type { Site } from './site.ts';

/** What `setup` at the base commit left behind. Sandboxes get it read-only, and unpack their own copy. */
export interface Dependencies {
  mounts: Mount[];
  registries: string[];
  /** Scripts for a sandbox. */
  restoreHome: string;
  restoreFiles: string;
  bytes: number;
}

interface Summary {
  registries: string[];
  bytes: number;
}

const PROBE_TIMEOUT_MS = 3 * 60_000;

/** Files that `setup` leaves and the repo does not ignore must not end up in a commit. */
const SAVE = `set -e
cd ${INSIDE.workspace}
{
  git ls-files -z -o --directory
  [ ! -f .gitmodules ] || git submodule foreach -q --recursive 'git ls-files -z -o --directory | xargs -0 -I{} printf "%s/%s\\\\0" "$displaypath" {}'
} | tar --null -T - -cf ${INSIDE.cache}/files.tar
git -c core.quotePath=false ls-files -o --directory --exclude-standard | sed 's/[][*?\\\\]/\\\\&/g; s,^,/,' >${INSIDE.cache}/exclude
tar -C "$HOME" -cf ${INSIDE.cache}/home.tar .`;

const RESTORE_HOME = `tar -C "$HOME" --no-overwrite-dir -xf ${INSIDE.cache}/home.tar`;
const RESTORE_FILES = `tar --skip-old-files -xf ${INSIDE.cache}/files.tar && cat ${INSIDE.cache}/exclude >>.git/info/exclude`;

/**
 * For a sandbox that must get an upstream's change, which the cache never holds. Package managers keep what is
 * installed already if its version is the same, so only their downloads are taken over.
 */
export function freshStart({ restoreHome }: Dependencies): string {
  return restoreHome && `${restoreHome} && rm -rf ${VENV} && cat ${INSIDE.cache}/exclude >>.git/info/exclude`;
}

/** Everything in a commit that can change what `setup` produces. */
export function setupInputs(project: Project, files: Snapshot): string {
  const submodules = files.paths.filter((path) => files.tree.get(path)?.mode === '160000');
  const paths = project.setupOnlyFetches ? [...project.manifests, ...submodules] : files.paths;
  return digest(paths.map((path) => [path, files.tree.get(path)?.id]));
}

/** Only `setup` at a base commit fills it, so no agent can write to what another sandbox will use. */
export class DependencyCache {
  private readonly flights = new SingleFlight<void>();

  /** Undefined until `ensure` has succeeded. */
  find(site: Site): Dependencies | undefined {
    const { project, cacheKey } = site.context;
    const volume = `cache/${cacheKey}`;
    const summary = readJson<Summary>(site.host.volumes.path(`${volume}/summary.json`));
    if (!summary) return undefined;
    if (!project.setup) return { ...summary, mounts: [], restoreHome: '', restoreFiles: '' };
    const mounts = [{ volume: `${volume}/saved`, target: INSIDE.cache }];
    return { ...summary, mounts, restoreHome: RESTORE_HOME, restoreFiles: RESTORE_FILES };
  }

  async ensure(site: Site, signal: AbortSignal): Promise<Dependencies> {
    const folder = site.host.volumes.path(`cache/${site.context.cacheKey}`);
    if (this.find(site)) await utimes(folder, new Date(), new Date());
    else await this.flights.run(folder, () => this.fill(site, folder, signal));
    return this.find(site)!;
  }

  private async fill(site: Site, folder: string, signal: AbortSignal): Promise<void> {
    const { volumes } = site.host;
    await volumes.create(`cache/${site.context.cacheKey}`);
    const [registries, bytes] = await allOrNothing([
      this.probe(site, signal),
      this.setUp(site, folder, signal),
    ]);
    await writeJson(`${folder}/summary.json`, { registries, bytes } satisfies Summary);
    for (const name of ['probe', 'setup']) volumes.remove(site.volume(name)).catch(() => undefined);
  }

  private async probe(site: Site, signal: AbortSignal): Promise<string[]> {
    const { project, base } = site.context;
    if (!project.registryProbe) return [];
    await site.layOut('probe', base.commit, []);
    const found = new Set<string>();
    const logFile = site.logFile('registries.log');
    const forwards = site.egress(
      { registries: [], publicInternet: true },
      { reached: (each) => found.add(each) },
    );
    // Only what it prints on stdout counts: an error message can hold any link.
    const script = `sh -c ${quote(project.registryProbe)} 2>/dev/null`;
    await site
      .sandbox('probe', [], true, 'before')
      .runJob({ script, logFile, forwards, timeoutMs: PROBE_TIMEOUT_MS, signal });
    for (const url of (await readLog(logFile)).match(/https?:\/\/[^\s,'"|]+/g) ?? []) {
      if (URL.canParse(url)) found.add(destinationOf(new URL(url)));
    }
    return [...found];
  }

  private async setUp(site: Site, folder: string, signal: AbortSignal): Promise<number> {
    const { project, base, input, cacheKey } = site.context;
    if (!project.setup) return 0;
    const label = project.setupLabel ?? project.setup;
    site.emit({ type: 'step_started', step: 'setup', label: 'setup' });
    site.emit({ type: 'step_activity', step: 'setup', text: label });
    await site.layOut('setup', base.commit, ['saved']);
    const logFile = site.logFile('setup.log');
    const exit = await site
      .sandbox(
        'setup',
        [{ volume: site.volume('setup/saved'), target: INSIDE.cache, writable: true }],
        true,
        'before',
      )
      .runJob({
        script: `sh -c ${quote(project.setup)} || exit\n${SAVE}`,
        forwards: site.egress({ registries: [], publicInternet: true }),
        timeoutMs: JOB_TIMEOUT_MS,
        logFile,
        signal,
      });
    const ok = exit.code === 0;
    site.emit({ type: 'step_finished', step: 'setup', ok, text: ok ? 'dependencies installed' : 'failed' });
    if (!ok) {
      const cause = limitReached(exit, input.settings.limits) ?? `exited with ${exit.code}`;
      const ending = (await readLog(logFile)).trim().slice(-1200);
      throw new FinalError(
        `\`${label}\` ${cause} on the base commit. If the fault was a passing one, resume. If the command is wrong, set \`setup\` in the repo’s entry, abandon this run and start another. The whole log is ${logFile}. It ends:\n${ending}`,
      );
    }
    await site.host.volumes.remove(`cache/${cacheKey}/saved`);
    await rename(site.path('setup/saved'), `${folder}/saved`);
    const archives = ['files.tar', 'home.tar'].map((name) => `${folder}/saved/${name}`);
    return archives.reduce((sum, file) => sum + (lstatSync(file, { throwIfNoEntry: false })?.size ?? 0), 0);
  }
}
