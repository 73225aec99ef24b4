import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { pack } from 'tar-fs';
import { readTextFile } from '../../config/text-file.ts';
import { InputError } from '../../domain/errors.ts';
import { packagePath } from '../../package-root.ts';

/** One `FROM … AS name`, which is built as an image of its own. */
export interface Stage {
  name: string;
  /** With the `ARG` lines that open its file. */
  text: string;
  /** The folder that it may copy from. */
  context?: string;
  /** The stages that were there before it, and so can be named by it. */
  earlier: ReadonlyMap<string, Stage>;
}

export const STAGE_DOCKERFILE = '.daedalus.Dockerfile';
const START = /^(?=[ \t]*FROM[ \t]+(?:--\S+[ \t]+)*\S+(?:[ \t]+AS[ \t]+\S+)?[ \t]*$)/im;
const REFERENCE = /(^[ \t]*FROM[ \t]+(?:--\S+[ \t]+)*|^[ \t]*COPY\b.*?--from=)([\w.-]+)(?=\s|$)/gim;

export function ownStagesFile(configDir: string): string {
  return join(configDir, 'images', 'Dockerfile');
}

/** The shipped stages and then the user's, of which one may take a shipped one's name, and build on it. */
export function readStages(configDir: string): Map<string, Stage> {
  const own = ownStagesFile(configDir);
  const stages = new Map<string, Stage>();
  for (const file of [packagePath('images/workbench.Dockerfile'), own]) {
    const [opening = '', ...parts] = `\n${readTextFile(file) ?? ''}`.split(START);
    for (const part of parts) {
      const name = /^.*\sAS[ \t]+([a-z][\w.-]*)[ \t]*$/i.exec(part.split('\n')[0]!)?.[1]?.toLowerCase();
      if (!name) throw new InputError(`${file}: give every stage a name, as in "FROM utils AS rust".`);
      // Comments do not count, so that a change to one rebuilds nothing.
      const text = (opening + part).replace(/^[ \t]*(#.*)?\n/gm, '');
      const copies = file === own && /^[ \t]*(COPY|ADD)\b/im.test(text);
      stages.set(name, { name, text, context: copies ? dirname(own) : undefined, earlier: new Map(stages) });
    }
  }
  return stages;
}

/** The stage's Dockerfile, with the image that `find` gives in place of each name that it knows. */
export async function resolveReferences(
  { text }: Stage,
  find: (name: string) => Promise<string> | undefined,
): Promise<string> {
  const images = new Map<string, string | undefined>();
  for (const [, , name] of text.matchAll(REFERENCE)) images.set(name!, await find(name!.toLowerCase()));
  return text.replace(REFERENCE, (_, lead: string, name: string) => lead + (images.get(name) ?? name));
}

/** Changes whenever a file that the stage may copy does. */
export function contextInputs({ context }: Stage): unknown {
  if (!context || !existsSync(context)) return [];
  return readdirSync(context, { recursive: true, encoding: 'utf8' })
    .filter((name) => name !== 'Dockerfile')
    .sort()
    .map((name) => [name, lstatSync(join(context, name)).mtimeMs]);
}

export function packStage({ context }: Stage, dockerfile: string): Readable {
  return pack(context ?? packagePath(''), {
    ...(context ? {} : { entries: [] }),
    finalize: false,
    finish(archive) {
      archive.entry({ name: STAGE_DOCKERFILE }, dockerfile);
      archive.finalize();
    },
  }) as unknown as Readable;
}
