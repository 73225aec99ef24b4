import { z } from 'zod';
import { InputError } from './errors.ts';

export const STRATEGIES = ['auto', 'notify', 'manual'] as const;
export type Strategy = (typeof STRATEGIES)[number];

/** A workflow's input and its status hold an entry for each. */
export const MAX_PROJECTS = 100;
/** It names a folder in sandboxes. */
const PROJECT_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_. -]{0,99}$/u;

const nameField = z.string().trim().normalize();
const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

export const strategySchema = z
  .string()
  .nullish()
  .transform((written) => written?.trim().toLowerCase() || 'notify')
  .pipe(z.enum(STRATEGIES, `A strategy is one of ${STRATEGIES.join(', ')}.`));

/** Other keys are kept, so that a write loses nothing. */
export const programmeSchema = z.looseObject({
  description: z
    .string()
    .nullish()
    .transform((text) => text ?? undefined),
  projects: listOf(nameField),
  deps: listOf(z.looseObject({ upstream: nameField, downstream: nameField, strategy: strategySchema })),
});

export interface Dependency {
  upstream: string;
  downstream: string;
  strategy: Strategy;
}

export interface Programme {
  name: string;
  description?: string;
  projects: string[];
  deps: Dependency[];
}

/** Who depends on whom. Making one checks the programme. */
export class Graph {
  /** Each after all that it depends on. */
  readonly order: string[] = [];
  private readonly incoming = new Map<string, Dependency[]>();
  private readonly ancestry = new Map<string, string[]>();

  constructor({ projects, deps }: Pick<Programme, 'projects' | 'deps'>) {
    if (projects.length > MAX_PROJECTS)
      throw new InputError(`A programme holds ${MAX_PROJECTS} projects at most. Split it.`);
    for (const project of projects) {
      if (!PROJECT_NAME.test(project))
        throw new InputError(
          'A project is named by its alias in repos.yaml: letters, digits, ".", "_" and "-".',
        );
      if (this.incoming.has(project)) throw new InputError(`${project} is in the programme already.`);
      this.incoming.set(project, []);
    }
    for (const dep of deps) {
      const stranger = [dep.upstream, dep.downstream].find((name) => !this.incoming.has(name));
      if (stranger !== undefined)
        throw new InputError(
          `${stranger} is not in the programme. Add it with \`daedalus programmes add-project\`.`,
        );
      if (this.upstreamsOf(dep.downstream).includes(dep.upstream))
        throw new InputError(`${dep.downstream} depends on ${dep.upstream} already.`);
      this.edgesInto(dep.downstream).push(dep);
    }
    for (const project of projects) this.visit(project, []);
  }

  edgesInto(project: string): Dependency[] {
    return this.incoming.get(project) ?? [];
  }

  upstreamsOf(project: string): string[] {
    return this.edgesInto(project).map(({ upstream }) => upstream);
  }

  downstreamsOf(project: string): string[] {
    return this.order.filter((other) => this.upstreamsOf(other).includes(project));
  }

  /** All that it depends on, directly or not, in order. */
  ancestorsOf(project: string): string[] {
    return this.ancestry.get(project) ?? [];
  }

  /** In rows, of which each depends only on earlier ones. `among` leaves the other projects out. */
  stages(among: string[] = this.order): string[][] {
    const depths = new Map<string, number>();
    const rows: string[][] = [];
    for (const project of this.order.filter((each) => among.includes(each))) {
      const depth = Math.max(-1, ...this.ancestorsOf(project).map((each) => depths.get(each) ?? -1)) + 1;
      depths.set(project, depth);
      (rows[depth] ??= []).push(project);
    }
    return rows;
  }

  private visit(project: string, path: string[]): void {
    if (this.ancestry.has(project)) return;
    if (path.includes(project)) {
      const cycle = [...path.slice(path.indexOf(project)), project].reverse();
      throw new InputError(`The dependencies would form a cycle: ${cycle.join(' → ')}. Leave one out.`);
    }
    const upstreams = this.upstreamsOf(project);
    for (const upstream of upstreams) this.visit(upstream, [...path, project]);
    const all = new Set(upstreams.flatMap((upstream) => [upstream, ...this.ancestorsOf(upstream)]));
    this.ancestry.set(
      project,
      this.order.filter((each) => all.has(each)),
    );
    this.order.push(project);
  }
}
