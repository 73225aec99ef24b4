import type { Span } from '../../../domain/run-details.ts';
import type { Run } from '../../api/schemas.ts';
import type { GraphEdge, GraphNode } from '../parts/graph.tsx';

/** These run beside everything else, which only the timeline can show. */
const ASIDE = ['setup', 'baseline tests'];

/** Steps that overlapped in time make one column. */
function columnsOf(spans: Span[]): Span[][] {
  const columns: Span[][] = [];
  for (const span of spans) {
    const last = columns.at(-1);
    if (last?.some(({ ended_at }) => !ended_at || ended_at > span.started_at)) last.push(span);
    else columns.push([span]);
  }
  return columns;
}

/** The plan's tasks by what each depends on, between the steps that came before them and after. */
export function graphOf(
  { tasks, ended_at }: Pick<Run, 'tasks' | 'ended_at'>,
  spans: Span[],
  linkTo: (step: string) => string,
): { nodes: GraphNode[]; edges: GraphEdge[] } {
  const taskOf = ({ label }: Span): string | undefined =>
    tasks.find(({ id }) => label === `implementer ${id}`)?.id;
  const steps = spans.filter(({ label }) => !ASIDE.includes(label));
  const firstTask = steps.findIndex(taskOf);
  const before = firstTask < 0 ? steps : steps.slice(0, firstTask);
  const after = steps.slice(before.length).filter((span) => !taskOf(span));

  const nodes: GraphNode[] = [];
  const edges: GraphEdge[] = [];
  let ends: string[] = [];
  function addColumns(some: Span[]): void {
    for (const column of columnsOf(some)) {
      for (const { step, label, state, text } of column) {
        nodes.push({
          id: step,
          title: label,
          state: state === 'passed' ? 'done' : state,
          text,
          href: linkTo(step),
        });
        edges.push(...ends.map((from) => ({ from, to: step })));
      }
      ends = column.map(({ step }) => step);
    }
  }

  addColumns(before);
  for (const { id, description, depends_on, state } of tasks) {
    const span = steps.findLast((each) => taskOf(each) === id);
    const shown = ended_at && state === 'running' ? 'stopped' : span?.state === 'running' ? 'running' : state;
    nodes.push({
      id: `task ${id}`,
      title: id,
      state: shown,
      text: description,
      href: span && linkTo(span.step),
    });
    const sources = depends_on.length > 0 ? depends_on.map((each) => `task ${each}`) : ends;
    edges.push(...sources.map((from) => ({ from, to: `task ${id}` })));
  }
  const needed = new Set(tasks.flatMap(({ depends_on }) => depends_on));
  if (tasks.length > 0) ends = tasks.filter(({ id }) => !needed.has(id)).map(({ id }) => `task ${id}`);
  addColumns(after);
  return { nodes, edges };
}
