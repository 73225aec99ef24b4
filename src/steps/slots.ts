import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { messageOf } from '../domain/errors.ts';
import type { Assignment } from '../domain/step.ts';
import { buildsOnChange } from '../domain/upstream.ts';
import { quote } from '../proof/toolchains/detector.ts';
import type { Channel } from '../sandbox/channel.ts';
import { INSIDE } from '../sandbox/layout.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { type Dependencies, freshStart } from './dependency-cache.ts';
import type { Site } from './site.ts';

/** An agent's sandbox and its volumes. It serves one step, and is never used again. */
export interface Slot {
  name: string;
  writable: boolean;
  /** Its workspace is at an earlier commit, and needs `catchUp` before the agent starts. */
  behind?: boolean;
}

/** A slot whose sandbox is running, with the workspace at `commit`. */
interface Prepared extends Slot {
  commit: string;
}

interface Spare {
  writable: boolean;
  /** Undefined while it waits for its turn. */
  warming?: Promise<Prepared | undefined>;
}

/** Below every attempt's fence. */
const PREPARING_FENCE = 1;
const SPARE_BYTES = 2 * 1024 ** 3;
/** Clean-up waits this long, since the next step is starting just then. */
const RETIREMENT_MS = 700;

/**
 * Most plans have up to four tasks. QA and the changelog follow those, and then the reviewer and the author.
 * A pull request's scorer follows its reviewers.
 */
const FOLLOWERS: Partial<Record<Assignment, { writable?: number; readOnly?: number }>> = {
  plan: { writable: 4 },
  implement: { writable: 1, readOnly: 1 },
  fix: { writable: 1, readOnly: 1 },
  respond: { writable: 1 },
  test: { readOnly: 2 },
  inspect: { readOnly: 1 },
};

export function sandboxOf(
  site: Site,
  { name, writable }: Slot,
  dependencies: Dependencies | undefined,
): Sandbox {
  const mounts = [
    { volume: site.volume(`${name}/brief`), target: INSIDE.brief },
    { volume: site.volume(`${name}/session`), target: INSIDE.session, writable: true },
    ...(writable ? (dependencies?.mounts ?? []) : []),
  ];
  return site.sandbox(name, mounts, writable);
}

/** Makes slots, ahead of need where it can: starting one takes longer than anything else between two steps. */
export class Slots {
  private readonly spares = new Map<string, Spare[]>();
  private readonly warming = pLimit(2);

  constructor(private readonly maxSpares: number) {}

  /** Returns at once, and has sandboxes made ready for the steps that usually follow `assignment`. */
  warmAfter(site: Site, assignment: Assignment, commit: string): void {
    const { writable = 0, readOnly = 0 } = FOLLOWERS[assignment] ?? {};
    this.warm(site, true, Math.min(writable, site.context.input.settings.concurrency), commit);
    this.warm(site, false, readOnly, commit);
  }

  private warm(site: Site, writable: boolean, count: number, commit: string): void {
    const dependencies = site.host.dependencies.find(site);
    if (writable && !dependencies) return;
    const own = this.spares.get(site.run) ?? [];
    this.spares.set(site.run, own);
    const affordable = writable ? Math.max(1, Math.floor(SPARE_BYTES / (dependencies?.bytes ?? 0))) : count;
    const missing = Math.min(count, affordable) - own.filter((spare) => spare.writable === writable).length;
    const room = this.maxSpares - [...this.spares.values()].flat().length;
    for (let added = 0; added < Math.min(missing, room); added++) {
      const spare: Spare = { writable };
      own.push(spare);
      void this.warming(async () => {
        if (!own.includes(spare)) return;
        spare.warming = this.prepare(site, writable, commit, dependencies).catch((error: unknown) => {
          site.host.log.warn({ run: site.run }, `Could not warm a sandbox: ${messageOf(error)}`);
          return undefined;
        });
        await spare.warming;
      });
    }
  }

  /** A slot for work on `commit`, with its sandbox running. */
  async claim(
    site: Site,
    writable: boolean,
    commit: string,
    dependencies: Dependencies | undefined,
  ): Promise<Slot> {
    const own = this.spares.get(site.run) ?? [];
    const index = own.findIndex((spare) => spare.writable === writable);
    const spare = index < 0 ? undefined : await own.splice(index, 1)[0]!.warming;
    if (!spare) return this.prepare(site, writable, commit, dependencies);
    // Moving a workspace to another commit leaves its submodules where they are.
    if (!isDeepStrictEqual(await site.pins(spare.commit), await site.pins(commit))) {
      await this.release(site, spare);
      return this.prepare(site, writable, commit, dependencies);
    }
    if (!writable && spare.commit !== commit) await site.checkOut(spare.name, commit);
    return { ...spare, behind: writable && spare.commit !== commit };
  }

  /** Returns at once, and soon removes a slot whose work is safe. */
  retire(site: Site, slot: Slot, assignment: Assignment): void {
    const isLast = ['review', 'describe', 'score'].includes(assignment);
    sleep(isLast ? 0 : RETIREMENT_MS)
      .then(() => this.release(site, slot))
      .catch((error: unknown) =>
        site.host.log.warn({ run: site.run }, `Could not remove a sandbox: ${messageOf(error)}`),
      );
  }

  /** Ends a run's spares. */
  async discard(site: Site): Promise<void> {
    const own = this.spares.get(site.run)?.splice(0) ?? [];
    this.spares.delete(site.run);
    await Promise.all(own.map(async ({ warming }) => this.release(site, await warming)));
  }

  private async release(site: Site, slot: Slot | undefined): Promise<void> {
    if (!slot) return;
    await sandboxOf(site, slot, undefined).remove();
    site.removeLater(slot.name);
  }

  private async prepare(
    site: Site,
    writable: boolean,
    commit: string,
    dependencies: Dependencies | undefined,
  ): Promise<Prepared> {
    const slot = { name: `agent-${randomBytes(4).toString('hex')}`, writable, commit };
    const sandbox = sandboxOf(site, slot, dependencies);
    let channel: Channel | undefined;
    try {
      await site.layOut(slot.name, commit, ['brief', 'session'], {
        settled: writable,
        meanwhile: async () => {
          channel = await sandbox.start(PREPARING_FENCE, new Map());
        },
      });
      if (writable && dependencies?.restoreFiles && !buildsOnChange(site.context.input)) {
        await run(
          sandbox,
          channel!,
          'restore',
          `${dependencies.restoreHome} && ${dependencies.restoreFiles}`,
          [],
        );
      }
      return slot;
    } catch (error) {
      await this.release(site, slot).catch(() => undefined);
      throw error;
    } finally {
      channel?.[Symbol.dispose]();
    }
  }
}

/** A writable workspace has been open to its sandbox, so the host no longer runs git in it. */
export async function catchUp(sandbox: Sandbox, channel: Channel, commit: string): Promise<void> {
  await run(sandbox, channel, 'checkout', 'git reset -q --hard "$1"', [commit]);
}

/** Installs against the upstreams as they now are. If that fails, mending it is the agent's work. */
export async function setUpAfresh(
  site: Site,
  sandbox: Sandbox,
  channel: Channel,
  dependencies: Dependencies,
): Promise<void> {
  const { input, project } = site.context;
  if (!project.setup || !buildsOnChange(input)) return;
  const script = `${freshStart(dependencies)} && { sh -c ${quote(project.setup)} >"$HOME/setup.log" 2>&1 </dev/null || true; }`;
  await run(sandbox, channel, 'setup', script, []);
}

function run(
  sandbox: Sandbox,
  channel: Channel,
  id: string,
  script: string,
  args: string[],
): Promise<Buffer> {
  return buffer(sandbox.script(channel, id, script, args));
}
