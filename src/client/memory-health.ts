import { join } from 'node:path';
import { messageOf } from '../domain/errors.ts';
import { countUnreadPosts } from '../memory/board/unread.ts';
import { composeBrief } from '../memory/brief.ts';
import { type DoctorReport, examine } from '../memory/doctor/examine.ts';
import type { Finding } from '../memory/doctor/finding.ts';
import { filesOf, localPathOf, PATHS, type Project } from '../memory/project.ts';
import { readSettings } from '../memory/settings.ts';
import { DEFAULT_WORKSTREAM, selectWorkstream } from '../memory/workstreams.ts';

export interface Brief {
  workstream: string;
  text: string;
  findings: Finding[];
  unread_posts: number;
}

export function runDoctor(project: Project): Promise<DoctorReport> {
  return examine(project, readSettings(project));
}

/** It uses no network. Whatever cannot be read is said at its top, and the rest is still there. */
export async function getBrief(project: Project, options: { workstream?: string } = {}): Promise<Brief> {
  const remarks = new Set<string>();
  const orElse = async <T>(fallback: T, read: () => T | Promise<T>): Promise<T> => {
    try {
      return await read();
    } catch (error) {
      remarks.add(messageOf(error));
      return fallback;
    }
  };
  const notes = localPathOf(project, PATHS.summaries);
  if (notes !== join(project.root, PATHS.summaries)) {
    remarks.add(
      `This is a linked worktree. Notes, decisions and lessons are in ${join(project.mainRoot!, PATHS.folder)}.`,
    );
  }
  const settings = await orElse(readSettings(project, []), () => readSettings(project));
  const workstream = options.workstream
    ? selectWorkstream(project, options.workstream)
    : await orElse(DEFAULT_WORKSTREAM, () => selectWorkstream(project));
  const [found, unreadPosts] = await Promise.all([
    orElse([], async () => (await examine(project, settings, workstream)).findings),
    orElse(0, () => countUnreadPosts(project, workstream)),
  ]);
  // Only a few fit, so those about other people's plans come last.
  const isOthers = ({ workstreams }: Finding): number =>
    Number(workstreams.length > 0 && !workstreams.includes(workstream));
  const findings = found.toSorted((one, other) => isOthers(one) - isOthers(other));
  const lines = findings.map((finding) => ({
    name: isOthers(finding) ? `${finding.name} (${finding.workstreams.join(', ')})` : finding.name,
    message: finding.message,
  }));
  const text = composeBrief(filesOf(project), {
    workstream,
    findings: lines,
    unreadPosts,
    remarks: [...remarks],
  });
  return { workstream, text, findings, unread_posts: unreadPosts };
}
