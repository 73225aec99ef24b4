import { createHash } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { diffLines } from 'diff';
import { isFolder } from '../config/paths.ts';
import { spellOutUnseen } from '../domain/unseen.ts';
import { namesIn } from '../util/folder-names.ts';
import { openCatalogue, PROPOSALS_FOLDER } from './catalogue.ts';
import { type Proposal, ProposalFolder } from './proposal-folder.ts';

/** A proposal, held against the catalogue as it is now. */
export interface SkillChange {
  /** It changes with the proposed text, and with the text that this would replace. */
  id: string;
  project: string;
  action: 'create' | 'update' | 'remove';
  before: string | null;
  proposal: Proposal;
  folder: ProposalFolder;
}

export const ID_PREFIX = 'skill-';

/** Longer than `digest`, since an agent could search for two texts with one id. */
function idOf(...parts: unknown[]): string {
  return ID_PREFIX + createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 40);
}

function changesOf(dataDir: string, folderName: string): SkillChange[] {
  const path = join(dataDir, PROPOSALS_FOLDER, folderName);
  if (!isFolder(path)) return [];
  // It is the root of a mount, so the agent can change its mode but cannot replace it.
  chmodSync(path, 0o755);
  const [project, folder] = [decodeURIComponent(folderName), new ProposalFolder(path)];
  const catalogue = openCatalogue(dataDir);
  return folder.list().flatMap((proposal): SkillChange[] => {
    const { name, content, rejected } = proposal;
    if (rejected !== undefined) return [];
    const before = catalogue.find(name) ?? null;
    if (before === content) {
      folder.discard(proposal);
      return [];
    }
    const action = content === null ? 'remove' : before === null ? 'create' : 'update';
    return [{ id: idOf(project, name, before, content), project, action, before, proposal, folder }];
  });
}

/** A proposal that the catalogue has overtaken is dropped. */
export function pendingChanges(dataDir: string): SkillChange[] {
  return namesIn(join(dataDir, PROPOSALS_FOLDER)).flatMap((name) => changesOf(dataDir, name));
}

/** Every line of the old text and the new, marked as in a diff, with nothing invisible left in it. */
export function showChange({ before, proposal }: SkillChange): string {
  const [from, to] = [before ?? '', proposal.content ?? ''];
  const parts = diffLines(from, to, { maxEditLength: 500 }) ?? [
    { value: from, removed: true, added: false },
    { value: to, removed: false, added: true },
  ];
  return parts
    .filter(({ value }) => value !== '')
    .flatMap(({ value, added, removed }) =>
      spellOutUnseen(value.replace(/\n$/, ''))
        .split('\n')
        .map((line) => `${added ? '+' : removed ? '-' : ' '} ${line}`),
    )
    .join('\n');
}
