import * as z from 'zod';
import { InputError } from '../domain/errors.ts';
import { parseJsonFile, updateJsonFile } from './edit-file.ts';
import {
  checkedStatus,
  checkedTitle,
  idField,
  listField,
  sameId,
  statusField,
  textField,
  today,
} from './fields.ts';
import { localPathOf, type MemoryFiles, PATHS, type Project } from './project.ts';

export const ROADMAP_STATUSES = ['backlog', 'ready', 'in_progress', 'review', 'done', 'archived'] as const;

const itemSchema = z.looseObject({
  id: idField,
  title: textField,
  status: statusField('backlog'),
  priority: textField.optional(),
  description: textField.optional(),
});
const indexSchema = z.union([z.looseObject({ items: listField(itemSchema) }), z.array(itemSchema)]);

export type RoadmapItem = z.output<typeof itemSchema>;

function itemsOf(index: z.output<typeof indexSchema>): RoadmapItem[] {
  return Array.isArray(index) ? index : index.items;
}

export function readRoadmap(files: MemoryFiles): RoadmapItem[] {
  return itemsOf(parseJsonFile(PATHS.roadmap, files.read(PATHS.roadmap), indexSchema));
}

export function isOpenItem(item: RoadmapItem): boolean {
  return !['done', 'completed', 'archived', 'cancelled', 'dropped'].includes(item.status);
}

function updateRoadmap<T>(project: Project, change: (items: RoadmapItem[]) => T): Promise<T> {
  return updateJsonFile(localPathOf(project, PATHS.roadmap), indexSchema, (index) => change(itemsOf(index)));
}

export function addRoadmapItem(
  project: Project,
  item: { title: string; status?: string; priority?: string; description?: string },
): Promise<RoadmapItem> {
  return updateRoadmap(project, (items) => {
    const last = items.reduce((most, { id }) => Math.max(most, Number(/^R(\d+)$/i.exec(id)?.[1] ?? 0)), 0);
    const added = {
      id: `R${last + 1}`,
      ...item,
      title: checkedTitle(item.title),
      status: checkedStatus(item.status ?? 'backlog', ROADMAP_STATUSES),
      created: today(),
    };
    items.push(added);
    return added;
  });
}

export function setRoadmapStatus(project: Project, id: string, status: string): Promise<RoadmapItem> {
  return updateRoadmap(project, (items) => {
    const item = items.find((candidate) => sameId(candidate.id, id));
    if (!item) throw new InputError(`The roadmap has no item "${id}". See \`daedalus roadmap list\`.`);
    return Object.assign(item, { status: checkedStatus(status, ROADMAP_STATUSES), updated: today() });
  });
}
