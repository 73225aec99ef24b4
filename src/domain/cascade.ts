import type { Graph, Strategy } from './programme.ts';
import type { Ticket } from './programme-tickets.ts';
import type { Offer } from './upstream.ts';

/** How far an upstream's base has moved. */
export interface Range {
  from: string;
  to: string;
}

export interface Changes {
  /** By upstream, also by indirect ones whose changes came with another's merge. */
  ranges: Record<string, Range>;
  /** When the first change was seen that led to these, however far upstream. */
  origin: number;
}

/** What is being done about some changes. */
export interface Work extends Changes {
  stage: 'judging' | 'asking' | 'running' | 'open' | 'failed';
  since: number;
  /** The run that judges, and later the one that builds. */
  run: string;
  /** Tells it from others that the same run judged, whatever projects come and go. */
  seat: number;
  ticket?: Ticket;
  offer?: Offer & { commit: string };
  error?: string;
}

export interface Member {
  tip?: string;
  /** Changes that nobody has judged yet. */
  pending?: Changes & { firstAt: number; lastAt: number };
  work?: Work;
}

/** It goes from each of the Foreman's histories into the next. */
export type CascadeMemory = Record<string, Member>;

/** A repo that never rests must not keep the others waiting for ever. */
const LONGEST_BURST = 10;

export function waitsForPerson({ stage }: Work): boolean {
  return stage === 'asking' || stage === 'failed';
}

function joined(older: Changes['ranges'], newer: Changes['ranges']): Changes['ranges'] {
  const entries = Object.entries(newer).map(([name, range]): [string, Range] => {
    const old = Object.hasOwn(older, name) ? older[name]! : range;
    return [name, { from: old.from, to: range.to }];
  });
  return { ...older, ...Object.fromEntries(entries) };
}

/** Which project's turn it is, after upstreams have moved. */
export class Cascade {
  constructor(
    private readonly graph: Graph,
    private readonly memory: CascadeMemory,
    /** For how long upstreams must be quiet. */
    private readonly settleMs: number,
  ) {
    for (const name of graph.order) {
      if (!Object.hasOwn(memory, name)) memory[name] = {};
      const member = this.of(name);
      if (member.pending && this.causes(name, member.pending).length === 0) delete member.pending;
      if (member.work && waitsForPerson(member.work) && this.causes(name, member.work).length === 0)
        delete member.work;
    }
  }

  of(project: string): Member {
    return this.memory[project]!;
  }

  get isIdle(): boolean {
    return this.graph.order.every((name) => !this.of(name).pending && !this.of(name).work);
  }

  /** The first sight of a project is no change. */
  see(project: string, tip: string, now: number): void {
    const { tip: from } = this.of(project);
    this.of(project).tip = tip;
    if (from === undefined || from === tip) return;
    for (const member of this.graph.downstreamsOf(project).map((name) => this.of(name))) {
      const { ranges = {}, origin = now, firstAt = now } = member.pending ?? {};
      const moved = { [project]: { from, to: tip } };
      member.pending = { ranges: joined(ranges, moved), origin, firstAt, lastAt: now };
    }
  }

  /** The direct upstreams among some changes. */
  causes(project: string, { ranges }: Changes): string[] {
    return this.graph.upstreamsOf(project).filter((name) => Object.hasOwn(ranges, name));
  }

  /** One run takes in all the changes, so where their edges disagree, a person decides. */
  strategyFor(project: string, changes: Changes): Strategy {
    const causes = this.causes(project, changes);
    const edges = this.graph.edgesInto(project).filter(({ upstream }) => causes.includes(upstream));
    const [only, other] = new Set(edges.map(({ strategy }) => strategy));
    return only && !other ? only : 'notify';
  }

  /** The projects that must come to rest first. `engaged` ones have work of another kind. */
  waitsFor(project: string, engaged: string[] = []): string[] {
    const { pending } = this.of(project);
    if (!pending) return [];
    const horizon = pending.origin + LONGEST_BURST * this.settleMs;
    const feeders = new Set([project]);
    for (const name of this.graph.order.toReversed().filter((each) => each !== project)) {
      const edges = [...feeders].flatMap((each) => this.graph.edgesInto(each));
      if (edges.some(({ upstream, strategy }) => upstream === name && strategy !== 'manual'))
        feeders.add(name);
    }
    return [...feeders].reverse().filter((name) => {
      if (engaged.includes(name)) return true;
      const member = this.of(name);
      return name !== project && [member.pending, member.work].some((each) => each && each.origin <= horizon);
    });
  }

  /** Those whose changes are to be judged now. A question or a failure gives way to newer changes. */
  ready(now: number, engaged: string[] = []): string[] {
    return this.graph.order.filter((project) => {
      const { pending, work } = this.of(project);
      if (!pending || (work && !waitsForPerson(work))) return false;
      const isQuiet = now - pending.lastAt >= this.settleMs;
      const isOverdue = now - pending.firstAt >= LONGEST_BURST * this.settleMs;
      return (isQuiet || isOverdue) && this.waitsFor(project, engaged).length === 0;
    });
  }

  /** All that a project has yet to take in. */
  outstanding(project: string): Changes {
    const { pending, work } = this.of(project);
    return {
      ranges: joined(work?.ranges ?? {}, pending?.ranges ?? {}),
      origin: Math.min(work?.origin ?? Infinity, pending?.origin ?? Infinity),
    };
  }

  beginJudging(project: string, run: string, now: number): void {
    const member = this.of(project);
    const seat = this.graph.order.indexOf(project) + 1;
    member.work = { ...this.outstanding(project), stage: 'judging', since: now, run, seat };
    delete member.pending;
  }

  /** Call it after the merge was seen. What the work took in then travels on downstream. */
  finish(project: string, merged = false): void {
    const { work } = this.of(project);
    delete this.of(project).work;
    for (const name of work && merged ? this.graph.downstreamsOf(project) : []) {
      const { pending } = this.of(name);
      if (!pending) continue;
      const direct = this.graph.upstreamsOf(name);
      const indirect = Object.entries(work!.ranges).filter(([upstream]) => !direct.includes(upstream));
      pending.ranges = joined(pending.ranges, Object.fromEntries(indirect));
      pending.origin = Math.min(pending.origin, work!.origin);
    }
  }
}
