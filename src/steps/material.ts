import { readJson, writeJson } from '../util/json-file.ts';
import type { Site } from './site.ts';

/** Files, by name, that a material puts into the step's brief folder. */
export interface Attachments {
  attachments?: Record<string, string>;
}

/** What a step is told that is too large or too private for Temporal's history, such as a CI log. */
export function saveMaterial(site: Site, name: string, values: object): Promise<void> {
  return writeJson(site.path(`material/${name}.json`), values);
}

export function readMaterial<T extends object>(site: Site, name: string | undefined): T | undefined {
  return name === undefined ? undefined : readJson<T>(site.path(`material/${name}.json`));
}
