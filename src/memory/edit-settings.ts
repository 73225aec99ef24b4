import { rewriteTextFile } from '../config/rewrite-file.ts';
import { editedJson, isRecord, parseJsonFile } from './edit-file.ts';
import { layerSchema } from './settings.ts';

/** Sets keys in one layer's file, and removes those whose value is undefined. */
export function writeSettings(file: string, values: Record<string, unknown>): Promise<void> {
  return rewriteTextFile(file, (text) => {
    const before = parseJsonFile(file, text, layerSchema);
    const after = structuredClone(before);
    for (const [key, value] of Object.entries(values)) {
      const [group = '', member] = key.split('.');
      const nested = after[group] ?? {};
      delete after[key];
      if (member && isRecord(nested)) after[group] = { ...nested, [member]: value };
      else after[key] = value;
    }
    return editedJson(text, before, after);
  });
}
