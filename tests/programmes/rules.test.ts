import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { BatchBoard, isSettled } from '../../src/domain/batch.ts';
import { Cascade } from '../../src/domain/cascade.ts';
import { Graph } from '../../src/domain/programme.ts';
import { Pool } from '../../src/domain/programme-budget.ts';
import { queueTickets } from '../../src/domain/programme-run.ts';
import { findTicketFault } from '../../src/domain/programme-tickets.ts';

const SEEDED = { seed: 8, numRuns: 100 };
const SETTLE = 10;

function programmeOf(edges: string, strategy = 'auto') {
  const deps = edges.split(' ').map((edge) => ({
    upstream: edge[0],
    downstream: edge[1],
    strategy: edge[2] === '?' ? 'manual' : strategy,
  }));
  return { name: 'p', projects: [...new Set(deps.flatMap((dep) => [dep.upstream, dep.downstream]))], deps };
}

/** Any graph without a cycle, with its projects listed out of order. */
const programmes = fc
  .uniqueArray(
    fc
      .tuple(fc.nat(7), fc.nat(7))
      .filter(([a, b]) => a < b)
      .map((pair) => pair.join('')),
    { minLength: 1, maxLength: 16 },
  )
  .map((edges) => programmeOf(edges.join(' ')));
const dice = fc.infiniteStream(fc.nat(999));

/** Repos and people around a cascade. Its memory passes through JSON at every use, as at a restart. */
class Yard {
  readonly graph: Graph;
  readonly judged: { project: string; ranges: object }[] = [];
  readonly tips: Record<string, number> = {};
  now = 0;
  private memory = {};

  constructor(programme) {
    this.graph = new Graph(programme);
    for (const name of this.graph.order) this.cascade.see(name, String((this.tips[name] = 0)), 0);
  }

  get cascade() {
    return new Cascade(this.graph, (this.memory = JSON.parse(JSON.stringify(this.memory))), SETTLE);
  }

  push(name: string) {
    this.cascade.see(name, String(++this.tips[name]), this.now);
  }

  merge(name: string) {
    this.push(name);
    this.cascade.finish(name, true);
  }

  tick(ms = SETTLE) {
    const { cascade } = this;
    const ready = cascade.ready((this.now += ms));
    for (const project of ready) {
      cascade.beginJudging(project, 'run', this.now);
      this.judged.push({ project, ranges: cascade.of(project).work.ranges });
    }
    return ready;
  }

  /** Ends work in any order and after any time, until nothing more happens. */
  drain(roll: () => number, end = (name: string) => this.merge(name)) {
    for (;;) {
      this.tick(SETTLE + roll());
      const { cascade } = this;
      const open = this.graph.order.filter((name) => cascade.of(name).work?.stage === 'judging');
      if (open.length === 0) return;
      end(open[roll() % open.length]);
    }
  }
}

describe('the cascade', () => {
  test('gives everything below a burst one turn, after all its upstreams, with all their commits', () => {
    fc.assert(
      fc.property(programmes, dice, (programme, rolls) => {
        const [yard, roll] = [new Yard(programme), () => rolls.next().value];
        const { graph } = yard;
        const root = graph.order[roll() % graph.order.length];
        for (let commits = 1 + (roll() % 5); commits > 0; commits--) {
          yard.push(root);
          expect(yard.tick(SETTLE - 1)).toEqual([]);
        }
        yard.drain(roll);
        const below = graph.order.filter((name) => graph.ancestorsOf(name).includes(root));
        expect(yard.judged.map(({ project }) => project).sort()).toEqual(below.toSorted());
        for (const { project, ranges } of yard.judged) {
          const moved = graph.ancestorsOf(project).filter((name) => yard.tips[name] > 0);
          expect(ranges).toEqual(
            Object.fromEntries(
              moved.map((name) => [
                name,
                expect.objectContaining({ from: '0', to: String(yard.tips[name]) }),
              ]),
            ),
          );
        }
        expect(yard.cascade.isIdle).toBe(true);
      }),
      SEEDED,
    );
  });

  test('takes in every commit of every upstream exactly once, whenever they come', () => {
    fc.assert(
      fc.property(programmes, dice, (programme, rolls) => {
        const [yard, roll] = [new Yard(programme), () => rolls.next().value];
        const end = (name: string) => (roll() % 3 ? yard.merge(name) : yard.cascade.finish(name));
        for (let moves = 0; moves < 30; moves++) {
          const name = yard.graph.order[roll() % yard.graph.order.length];
          if (yard.cascade.of(name).work && roll() % 2) end(name);
          else yard.push(name);
          yard.tick(roll() % 30);
        }
        yard.drain(roll, end);
        for (const { upstream, downstream } of programme.deps) {
          const taken = yard.judged
            .filter(({ project }) => project === downstream)
            .map(({ ranges }) => ranges[upstream])
            .filter(Boolean);
          expect([...taken.map(({ from }) => from), String(yard.tips[upstream])]).toEqual([
            '0',
            ...taken.map(({ to }) => to),
          ]);
        }
      }),
      SEEDED,
    );
  });

  test('lets a failure hold back only what depends on it', () => {
    fc.assert(
      fc.property(programmes, dice, (programme, rolls) => {
        const [yard, roll] = [new Yard(programme), () => rolls.next().value];
        const { graph } = yard;
        const root = programme.deps[0].upstream;
        const below = graph.order.filter((name) => graph.ancestorsOf(name).includes(root));
        const broken = below[roll() % below.length];
        yard.push(root);
        yard.drain(roll, (name) =>
          name === broken ? void (yard.cascade.of(name).work.stage = 'failed') : yard.merge(name),
        );
        const judged = () => yard.judged.map(({ project }) => project).sort();
        expect(judged()).toEqual(below.filter((name) => !graph.ancestorsOf(name).includes(broken)).sort());
        yard.merge(broken);
        yard.drain(roll);
        expect(judged()).toEqual(below.toSorted());
      }),
      SEEDED,
    );
  });

  test('starves nobody below a repo that never rests', () => {
    const yard = new Yard(programmeOf('ab bc'));
    for (let step = 0; step < 100; step++) {
      yard.push('a');
      if (step % 20 === 19 && yard.cascade.of('b').work) yard.merge('b');
      yard.tick(SETTLE - 1);
    }
    expect(yard.judged.map(({ project }) => project)).toContain('c');
  });

  test('puts newer changes in the place of a question, and waits for a run of the whole programme', () => {
    const yard = new Yard(programmeOf('ab'));
    yard.push('a');
    expect(yard.cascade.ready(1000, ['b'])).toEqual([]);
    yard.tick();
    yard.cascade.of('b').work.stage = 'asking';
    yard.push('a');
    yard.tick();
    expect(yard.judged.at(-1).ranges).toEqual({ a: { from: '0', to: '2' } });
  });

  test('asks where strategies disagree, and never waits along a manual edge', () => {
    const yard = new Yard(programmeOf('ab bc? ac'));
    const strategy = () => yard.cascade.strategyFor('c', yard.cascade.outstanding('c'));
    yard.push('a');
    expect([strategy(), yard.cascade.waitsFor('c')]).toEqual(['auto', []]);
    yard.push('b');
    expect(strategy()).toBe('notify');
  });
});

test('a goal’s parts start after all that they build on, within the limit, and a failure skips only those', () => {
  fc.assert(
    fc.property(programmes, fc.integer({ min: 1, max: 4 }), dice, (programme, limit, rolls) => {
      const [graph, roll] = [new Graph(programme), () => rolls.next().value];
      const tickets = graph.order.map((project) => ({
        project,
        affected: roll() % 4 > 0,
        title: 'T',
        description: 'D',
        criteria: [],
      }));
      const queue = queueTickets(graph, tickets, { id: 'id', programme, goal: 'G' });
      const board = new BatchBoard(queue, limit);
      const stateOf = (name: string) => board.outcomes.find(({ ticket }) => ticket === name)?.state;
      const above = (name: string) => graph.ancestorsOf(name).map(stateOf).filter(Boolean);
      while (!board.outcomes.every(isSettled)) {
        for (let next = board.next(); next; next = board.next()) {
          const isClear = above(next.name).every((state) => state === 'done');
          expect(board.obstacle(next) === undefined).toBe(isClear);
          board.note(next, isClear ? { state: 'started', run: 'run' } : { state: 'skipped' });
        }
        const open = queue.filter(({ name }) => stateOf(name) === 'started');
        const idle = queue.filter(
          ({ name }) => stateOf(name) === 'waiting' && above(name).every((state) => state === 'done'),
        );
        expect(open.length).toBe(Math.min(limit, open.length + idle.length));
        if (open.length > 0)
          board.note(open[roll() % open.length], { state: roll() % 5 ? 'done' : 'failed' });
      }
      expect(queue).toHaveLength(tickets.filter(({ affected }) => affected).length);
    }),
    SEEDED,
  );
});

test('the longest chain starts first', () => {
  const programme = programmeOf('xy ab bc');
  const tickets = programme.projects.map((project) => ({ project, affected: true, criteria: [] }));
  expect(queueTickets(new Graph(programme), tickets, { programme })[0].name).toBe('a');
});

test('runs that share a budget can spend all of it, and no more', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 200 }), dice, (total, rolls) => {
      const [pool, roll] = [new Pool(total), () => rolls.next().value];
      const runs = Array.from({ length: 6 }, (_, at) => ({
        run: `r${at}`,
        budgetUsd: pool.grant(`r${at}`, 4),
        spentUsd: 0,
        ended: false,
      }));
      for (const claim of runs.slice(1).flatMap((each) => [each, each, runs[0]])) {
        if (claim.ended) continue;
        claim.ended = claim !== runs[0] && roll() % 2 === 0;
        claim.spentUsd = claim.ended ? Math.max(claim.spentUsd, claim.budgetUsd / 2) : claim.budgetUsd;
        const budgets = [pool.settle(claim, 4), pool.settle(claim, 4)];
        expect(budgets[1]).toBe(budgets[0]);
        claim.budgetUsd = budgets[0];
        expect(
          runs.reduce((sum, each) => sum + (each.ended ? each.spentUsd : each.budgetUsd), 0),
        ).toBeLessThan(total + 1e-4);
      }
      for (const claim of runs.slice(1)) pool.settle({ ...claim, ended: true }, 1);
      const [last] = runs;
      do last.budgetUsd = pool.settle({ ...last, spentUsd: last.budgetUsd }, 1);
      while (pool.wanting.length === 0);
      expect(pool.spentUsd).toBeCloseTo(total, 3);
      expect(pool.totalUsd).toBe(total);
    }),
    SEEDED,
  );
});

test('a project that the Foreman passes over, or leaves without a ticket, is a fault', () => {
  const survey = { projects: [{ name: 'a' }, { name: 'b' }] };
  const [a, b] = ['a', 'b'].map((project) => ({ project, affected: false, title: '', description: '' }));
  expect(findTicketFault(survey, { projects: [b, a] })).toBeUndefined();
  expect(findTicketFault(survey, { projects: [a, a] })).toMatch(/exactly one entry for each of: a, b/);
  expect(findTicketFault(survey, { projects: [a, { ...b, affected: true }] })).toMatch(/b is affected/);
});
