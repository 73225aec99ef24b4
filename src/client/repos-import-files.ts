import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { readTextFile } from '../config/text-file.ts';
import { readUntrustedFile } from '../config/untrusted-file.ts';
import { messageOf } from '../domain/errors.ts';
import { PROGRESS_FILE, type ProjectProgress } from '../domain/project-progress.ts';
import { MAX_SKILL_BYTES } from '../domain/skill.ts';
import { openCatalogue } from '../skills/catalogue.ts';
import { SKILL_FILE } from '../skills/skill-folder.ts';
import { personaFolders } from '../steps/personas.ts';
import { namesIn } from '../util/folder-names.ts';
import type { Session } from './session.ts';
import { addSkill } from './skills.ts';

export interface ImportedFile {
  kind: 'persona' | 'skill';
  name: string;
  /** `kept`: there is another of that name, which stays. */
  result: 'added' | 'known' | 'kept' | 'skipped';
  notes: string[];
}

/** Starts the project's progress file. One that is there already is newer. Returns notes. */
export function importProgress(
  folder: string,
  { progressPct, vision, projectVersion }: ProjectProgress,
): string[] {
  if (!(progressPct || vision || projectVersion)) return [];
  const file = join(folder, PROGRESS_FILE);
  const isThere = (path: string): boolean => Boolean(lstatSync(path, { throwIfNoEntry: false }));
  try {
    // The project's own folder is never made, and its agent may have left a link there.
    if (!isThere(dirname(file))) mkdirSync(dirname(file));
    if (!lstatSync(dirname(file)).isDirectory()) throw new Error(`${dirname(file)} is not a plain folder.`);
    if (isThere(file)) return [];
    writeFileSync(file, `${JSON.stringify({ progressPct, vision, projectVersion }, null, 2)}\n`, {
      flag: 'wx',
    });
    return [`Its progress, vision and version are now in ${file}.`];
  } catch (error) {
    return [`Left out: its progress, vision and version. ${messageOf(error)}`];
  }
}

/** Copies the personas and the skills that lie beside a `projects.json`, and replaces none. */
export function importPersonasAndSkills(session: Session, folder: string): ImportedFile[] {
  const personas = new Set(
    namesIn(join(folder, 'personas')).flatMap((file) =>
      /\.(json|md)$/.test(file) ? [parse(file).name] : [],
    ),
  );
  const skills = namesIn(join(folder, 'skills')).filter((name) =>
    existsSync(join(folder, 'skills', name, SKILL_FILE)),
  );
  return [
    ...[...personas].map((name) => report('persona', name, () => importPersona(session, folder, name))),
    ...skills.map((name) => report('skill', name, () => importSkill(session, folder, name))),
  ];
}

type Outcome = Pick<ImportedFile, 'result' | 'notes'>;

function report(kind: ImportedFile['kind'], name: string, copy: () => Outcome): ImportedFile {
  try {
    return { kind, name, ...copy() };
  } catch (error) {
    return { kind, name, result: 'skipped', notes: [messageOf(error)] };
  }
}

function importPersona({ config }: Session, folder: string, name: string): Outcome {
  const ours = personaFolders(config).persona;
  const pair = ['json', 'md'].map((ending) => ({
    from: join(folder, 'personas', `${name}.${ending}`),
    to: join(ours, `${name}.${ending}`),
  }));
  if (pair.every(({ from, to }) => readTextFile(from) === readTextFile(to)))
    return { result: 'known', notes: [] };
  // Half of one persona and half of another would be neither.
  if (pair.some(({ to }) => existsSync(to)))
    return { result: 'kept', notes: [`${ours} has another of that name.`] };
  mkdirSync(ours, { recursive: true, mode: 0o700 });
  for (const { from, to } of pair) if (existsSync(from)) copyFileSync(from, to, constants.COPYFILE_EXCL);
  return { result: 'added', notes: [] };
}

function importSkill(session: Session, folder: string, name: string): Outcome {
  const path = join(folder, 'skills', name);
  // Agents could write to that catalogue.
  if (!lstatSync(path).isDirectory()) throw new Error(`${path} is not a plain folder.`);
  const ours = openCatalogue(session.config.dataDir).find(name);
  if (ours === undefined) {
    addSkill(session, { path });
    return { result: 'added', notes: [] };
  }
  if (ours === readUntrustedFile(path, SKILL_FILE, MAX_SKILL_BYTES)) return { result: 'known', notes: [] };
  const note = `The catalogue has another of that name. To replace it: daedalus skills add --force ${path}`;
  return { result: 'kept', notes: [note] };
}
