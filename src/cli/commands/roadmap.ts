import { addRoadmapItem, listRoadmap, setRoadmapStatus } from '../../client/memory-plan.ts';
import { oneLine } from '../../domain/text.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, table } from '../terminal.ts';

export function list({ options }: Call<{ open?: boolean }>): void {
  const items = listRoadmap(currentProject(options), options);
  const rows = items.map(({ id, status, priority = '', title }) => [
    id,
    status,
    priority,
    oneLine(title, 200),
  ]);
  print(options.json, items, () =>
    rows.length > 0
      ? table([['ID', 'STATUS', 'PRIORITY', 'TITLE'], ...rows])
      : 'There are no items. Add one with `daedalus roadmap add`.',
  );
}

export async function add({
  args: [title = ''],
  options,
}: Call<{ status?: string; priority?: string; description?: string }>): Promise<void> {
  const { status, priority, description } = options;
  const item = await addRoadmapItem(currentProject(options), { title, status, priority, description });
  print(options.json, item, () => `Added ${item.id}.`);
}

export async function setStatus({ args: [id = '', status = ''], options }: Call): Promise<void> {
  const item = await setRoadmapStatus(currentProject(options), id, status);
  print(options.json, item, () => `${item.id} is ${item.status}.`);
}
