import { lstatSync, readdirSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { isFolder } from '../config/paths.ts';
import { readTextFile } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import {
  describeSkill,
  MAX_SKILL_BYTES,
  skillContent,
  skillName,
  type SkillSummary,
} from '../domain/skill.ts';
import { openCatalogue } from '../skills/catalogue.ts';
import { SKILL_FILE } from '../skills/skill-folder.ts';
import type { Session } from './session.ts';

export interface Skill extends SkillSummary {
  content: string;
}

export interface NewSkill {
  /** A Markdown file, or a folder with a `SKILL.md` and the files that it uses. */
  path: string;
  /** Left out: the name of the file or the folder. */
  name?: string;
  /** Replace a skill of that name. */
  force?: boolean;
}

const MAX_FOLDER = { files: 1000, megabytes: 20 };

export function listSkills({ config }: Session): SkillSummary[] {
  return openCatalogue(config.dataDir).list();
}

export function getSkill({ config }: Session, name: string): Skill {
  const content = openCatalogue(config.dataDir).read(name);
  return { name, description: describeSkill(content), content };
}

/** The folder may be one that an agent wrote, and a link in it may point anywhere. */
function checkFolder(folder: string, total = { files: 0, bytes: 0 }): void {
  for (const name of readdirSync(folder).filter((each) => each !== '.git')) {
    const path = join(folder, name);
    const stats = lstatSync(path);
    if (stats.isDirectory()) checkFolder(path, total);
    else if (!stats.isFile())
      throw new InputError(`${path} is a link or a special file. Remove it, or put a plain file there.`);
    total.bytes += stats.size;
    if (++total.files > MAX_FOLDER.files || total.bytes > MAX_FOLDER.megabytes * 1024 ** 2) {
      throw new InputError(
        `A skill may have ${MAX_FOLDER.files} files and ${MAX_FOLDER.megabytes} MB. Name its ${SKILL_FILE} to add that alone.`,
      );
    }
  }
}

export function addSkill(session: Session, { path, name: given, force }: NewSkill): Skill {
  const source = resolve(path);
  const isWhole = isFolder(source);
  if (isWhole) checkFolder(source);
  const file = isWhole ? join(source, SKILL_FILE) : source;
  const content = readTextFile(file, MAX_SKILL_BYTES);
  if (content === undefined)
    throw new InputError(`${file} does not exist. Name a Markdown file, or a folder with a ${SKILL_FILE}.`);
  const stem = basename(file, extname(file));
  const name = given ?? (stem.toLowerCase() === 'skill' ? basename(dirname(file)) : stem);
  const [badText, badName] = [skillContent.safeParse(content).error, skillName.safeParse(name).error];
  if (badText) throw new InputError(`${file}: ${badText.issues[0]!.message}`);
  if (badName) throw new InputError(`${badName.issues[0]!.message} Give one with --name.`);

  const catalogue = openCatalogue(session.config.dataDir);
  const earlier = force ? undefined : catalogue.find(name);
  if (earlier !== undefined && (isWhole || earlier !== content))
    throw new InputError(
      `The catalogue has ${name} already. Replace it with --force, or give another --name.`,
    );
  if (isWhole) catalogue.copyIn(name, source);
  // Agent programs read only UTF-8.
  catalogue.write(name, content);
  return getSkill(session, name);
}

/** Copies that projects have installed stay. */
export function removeSkill({ config }: Session, name: string): void {
  openCatalogue(config.dataDir).remove(name);
}
