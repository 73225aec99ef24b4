import type { Change, Topic } from '../client/changes.ts';
import { listProjects, type ProjectSummary } from '../client/projects.ts';
import type { Session } from '../client/session.ts';
import { listRuns } from '../client/status.ts';
import { messageOf } from '../domain/errors.ts';
import type { InboxEntry } from '../domain/inbox.ts';
import type { RunStatus } from '../domain/status.ts';

const FIRST_OLDER_RUNS = 500;

/** What is known right now. A list is undefined until it has been read. */
export class Live {
  projects: ProjectSummary[] | undefined;
  runs: RunStatus[] | undefined;
  inbox: InboxEntry[] | undefined;
  todayUsd: number | undefined;
  readonly problems = new Map<Topic, string | null>();
  /** Told the id of a run that has news, or nothing if any may have. */
  readonly listeners = new Set<(run?: string) => void>();
  /** A run's status trails its spending. */
  private readonly spent = new Map<string, number>();
  private olderRuns = 0;
  private hasEveryRun = false;

  constructor(private readonly session: Session) {}

  apply(change: Change): void {
    if (change.type === 'problem') this.problems.set(change.topic, change.message);
    if (change.type === 'projects') this.projects = change.value;
    if (change.type === 'inbox') this.inbox = change.value;
    if (change.type === 'runs') {
      this.merge(this.runs?.filter(({ ended_at }) => ended_at) ?? [], change.value);
      this.tell();
    }
    if (change.type === 'event') {
      const { event } = change;
      if (event.type === 'cost') this.spent.set(event.workflow_id, event.cost_usd);
      this.tell(event.workflow_id);
    }
  }

  tell(run?: string): void {
    for (const listener of this.listeners) listener(run);
  }

  costOf({ id, cost_usd, ended_at }: RunStatus): number {
    return ended_at ? cost_usd : Math.max(cost_usd, this.spent.get(id) ?? 0);
  }

  /** The stream's next look may wait for a Temporal that does not answer, and projects need none. */
  readProjects(): void {
    try {
      this.projects = listProjects(this.session);
      this.problems.delete('projects');
    } catch (error) {
      this.problems.set('projects', messageOf(error));
    }
  }

  async readCost(): Promise<void> {
    const { getCost } = await import('../client/cost.ts');
    this.todayUsd = (await getCost(this.session, { days: 1 }).catch(() => undefined))?.today_usd;
  }

  /** The stream has only the latest of the runs that have ended. */
  mayHaveOlderRuns(): boolean {
    return !this.hasEveryRun && !this.problems.get('runs');
  }

  async readOlderRuns({ all = false } = {}): Promise<void> {
    if (!this.mayHaveOlderRuns()) return;
    const limit = all ? undefined : this.olderRuns * 5 || FIRST_OLDER_RUNS;
    const ended = await listRuns(this.session, { open: false, limit });
    this.olderRuns = ended.length;
    this.hasEveryRun = ended.length !== limit;
    this.merge(this.runs ?? [], ended);
  }

  /** Open runs first, and then the newest. */
  private merge(known: RunStatus[], fresh: RunStatus[]): void {
    this.runs = [...new Map([...known, ...fresh].map((run) => [run.id, run])).values()].sort(
      (one, other) =>
        Number(Boolean(one.ended_at)) - Number(Boolean(other.ended_at)) ||
        Date.parse(other.started_at) - Date.parse(one.started_at),
    );
  }
}
