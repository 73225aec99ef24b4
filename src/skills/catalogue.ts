import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../package-root.ts';
import { SkillFolder } from './skill-folder.ts';

export const CATALOGUE_VOLUME = 'skills';
export const PROPOSALS_FOLDER = 'skill-proposals';

const STARTERS = ['commit', 'review'];

export function proposalsVolume(project: string): string {
  return `${PROPOSALS_FOLDER}/${encodeURIComponent(project).replace(/^\./, '%2E')}`;
}

/** The starter skills go in once, so one that the user removes stays away. */
export function openCatalogue(dataDir: string): SkillFolder {
  const folder = join(dataDir, CATALOGUE_VOLUME);
  if (!existsSync(folder)) {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    const draft = mkdtempSync(`${folder}-`);
    for (const name of STARTERS)
      cpSync(packagePath(`agents/skills/${name}`), join(draft, name), { recursive: true });
    chmodSync(draft, 0o755);
    try {
      renameSync(draft, folder);
    } catch (error) {
      rmSync(draft, { recursive: true });
      // Another command may have been quicker.
      if (!existsSync(folder)) throw error;
    }
  }
  return new SkillFolder(folder, 'the catalogue');
}
