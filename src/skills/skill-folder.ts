import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { likelyName } from '../config/spelling.ts';
import { readTextFile } from '../config/text-file.ts';
import { InputError, messageOf } from '../domain/errors.ts';
import { describeSkill, skillName, type SkillSummary } from '../domain/skill.ts';
import { someOf } from '../domain/text.ts';
import { namesIn } from '../util/folder-names.ts';

export const SKILL_FILE = 'SKILL.md';

/** A folder of `<name>/SKILL.md`: the catalogue, or the skills that a project has installed. */
export class SkillFolder {
  constructor(
    private readonly folder: string,
    /** For messages. */
    private readonly label: string,
  ) {}

  pathOf(name: string): string {
    const problem = skillName.safeParse(name).error?.issues[0];
    if (problem) throw new InputError(problem.message);
    return join(this.folder, name);
  }

  list(): SkillSummary[] {
    return this.names().map((name) => {
      try {
        return { name, description: describeSkill(this.read(name)) };
      } catch (error) {
        return { name, description: messageOf(error) };
      }
    });
  }

  find(name: string): string | undefined {
    return readTextFile(join(this.pathOf(name), SKILL_FILE));
  }

  read(name: string): string {
    const content = this.find(name);
    if (content === undefined) throw this.missing(name);
    return content;
  }

  /** The skill's other files stay. */
  write(name: string, content: string): void {
    mkdirSync(this.pathOf(name), { recursive: true });
    writeFileAtomic.sync(join(this.pathOf(name), SKILL_FILE), content);
  }

  /** Copies a skill's whole folder in, in place of any of that name. Links stay links, and are not read through. */
  copyIn(name: string, source: string): void {
    const target = this.pathOf(name);
    mkdirSync(this.folder, { recursive: true });
    const draft = mkdtempSync(join(this.folder, '.draft-'));
    try {
      const filter = (path: string): boolean => basename(path) !== '.git';
      cpSync(`${source}/.`, join(draft, name), { recursive: true, verbatimSymlinks: true, filter });
      rmSync(target, { recursive: true, force: true });
      renameSync(join(draft, name), target);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }

  remove(name: string): void {
    if (!existsSync(join(this.pathOf(name), SKILL_FILE))) throw this.missing(name);
    rmSync(this.pathOf(name), { recursive: true });
  }

  private names(): string[] {
    return namesIn(this.folder).filter((name) => existsSync(join(this.folder, name, SKILL_FILE)));
  }

  private missing(name: string): InputError {
    const names = this.names();
    const likely = likelyName(name, names);
    const advice = likely ? `Did you mean ${likely}?` : `It has ${someOf(names, 20) || 'none'}.`;
    return new InputError(`There is no skill ${name} in ${this.label}. ${advice}`);
  }
}
