import { randomUUID } from 'node:crypto';
import { lstatSync, opendirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readUntrustedFile } from '../config/untrusted-file.ts';
import { InputError } from '../domain/errors.ts';
import { MAX_SKILL_BYTES, skillContent, skillName } from '../domain/skill.ts';

export const MAX_PROPOSALS = 20;
const MAX_FILES_SEEN = 200;
/** JSON takes up to six bytes for one. */
const MAX_FILE_BYTES = MAX_SKILL_BYTES * 6 + 1024;

const proposalSchema = z.object({
  name: skillName,
  /** Null asks for the skill's removal. */
  content: skillContent.transform((text) => text.replace(/\r\n?/g, '\n')).nullable(),
  /** The user's reason, once they have said no. */
  rejected: z.string().optional(),
});

export type Proposal = z.infer<typeof proposalSchema> & { file: string; since: string };

/**
 * What one project's agent wants changed in the catalogue. The agent can put anything here, at any moment.
 * So the folder is flat, no link is followed, and each write makes a new file.
 */
export class ProposalFolder {
  constructor(private readonly folder: string) {}

  /** Oldest first. What is no proposal is passed over. */
  list(): Proposal[] {
    const found: Proposal[] = [];
    for (const file of this.files()) {
      if (found.filter(({ rejected }) => rejected === undefined).length === MAX_PROPOSALS) break;
      try {
        const text = readUntrustedFile(this.folder, file, MAX_FILE_BYTES) ?? '';
        const since = new Date(
          Math.min(lstatSync(join(this.folder, file)).ctimeMs, Date.now()),
        ).toISOString();
        found.push({ ...proposalSchema.parse(JSON.parse(text)), file, since });
      } catch {
        continue;
      }
    }
    return found.sort((one, other) => one.since.localeCompare(other.since));
  }

  /** It takes the place of any earlier one for this skill. */
  propose(name: string, content: string | null): void {
    const all = this.list();
    if (all.filter((each) => each.name !== name && each.rejected === undefined).length >= MAX_PROPOSALS)
      throw new InputError(`${MAX_PROPOSALS} proposals wait already. Ask the user to answer them first.`);
    this.write({ name, content });
    const rejected = all.filter((each) => each.rejected !== undefined);
    for (const spent of [...all.filter((each) => each.name === name), ...rejected.slice(0, -MAX_PROPOSALS)])
      this.discard(spent);
  }

  /** Whether there was one. */
  withdraw(name: string): boolean {
    const own = this.list().filter((each) => each.name === name);
    for (const proposal of own) this.discard(proposal);
    return own.length > 0;
  }

  /** Leaves the reason where the agent will find it. */
  reject(proposal: Proposal, reason: string): void {
    this.write({ name: proposal.name, content: null, rejected: reason });
    this.discard(proposal);
  }

  discard({ file }: Proposal): void {
    rmSync(join(this.folder, file), { force: true });
  }

  private write(proposal: z.infer<typeof proposalSchema>): void {
    const draft = join(this.folder, randomUUID());
    writeFileSync(draft, JSON.stringify(proposal), { flag: 'wx' });
    renameSync(draft, `${draft}.json`);
  }

  /** A folder with a million files takes no longer than one with a few. */
  private files(): string[] {
    const folder = opendirSync(this.folder);
    const names = Array.from({ length: MAX_FILES_SEEN }, () => folder.readSync()?.name ?? '');
    folder.closeSync();
    return names.filter((name) => name.endsWith('.json')).sort();
  }
}
