import { join } from 'node:path';
import { z } from 'zod';
import type { Config } from '../config/config.ts';
import { likelyName } from '../config/spelling.ts';
import { readJsonFile } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import { Graph, type Programme, programmeSchema } from '../domain/programme.ts';
import { namesIn } from '../util/folder-names.ts';

export function programmeFile({ dataDir }: Config, name: string): string {
  return join(dataDir, 'programmes', `${name}.json`);
}

export function programmeNames({ dataDir }: Config): string[] {
  return namesIn(join(dataDir, 'programmes')).flatMap((file) => /^(.+)\.json$/.exec(file)?.[1] ?? []);
}

/** As its file spells it. With no name, the only programme that there is. */
export function findProgrammeName(config: Config, typed?: string): string {
  const names = programmeNames(config);
  if (typed === undefined && names.length > 1)
    throw new InputError(`Name the programme: ${names.join(', ')}.`);
  const wanted = typed?.trim() ?? names[0];
  const name =
    names.find((each) => each === wanted) ??
    names.find((each) => each.toLowerCase() === wanted?.toLowerCase());
  if (name) return name;
  const likely = wanted && likelyName(wanted, names);
  const advice = likely ? `Did you mean ${likely}?` : 'Make one with `daedalus programmes create NAME`.';
  throw new InputError(`There is no programme${wanted ? ` ${wanted}` : ''}. ${advice}`);
}

/** Checks only the form, so that a command can still mend a file whose graph is wrong. The file's name is what counts. */
export function parseProgramme(name: string, data: unknown, source: string): Programme {
  const parsed = programmeSchema.safeParse(data ?? {});
  if (!parsed.success) throw new InputError(`${source} is no programme. ${z.prettifyError(parsed.error)}`);
  return Object.assign({ name }, parsed.data, { name });
}

export function readProgramme(config: Config, typed?: string): Programme {
  const name = findProgrammeName(config, typed);
  const file = programmeFile(config, name);
  const programme = parseProgramme(name, readJsonFile(file), file);
  try {
    new Graph(programme);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${file}: ${error.message}`) : error;
  }
  return programme;
}
