import { readUntrustedFile } from '../config/untrusted-file.ts';
import { parseProgress, PROGRESS_FILE, type ProjectProgress } from '../domain/project-progress.ts';
import { type BacklogItem, parseBacklogItems, parseSprints, type Sprint } from '../domain/sprints.ts';

const MAX_BYTES = 1024 * 1024;

/** The files in which a project says where it stands. Its agent can write to them all. */
export class ProjectFiles {
  constructor(readonly folder: string) {}

  progress(): ProjectProgress {
    return parseProgress(this.read(PROGRESS_FILE) ?? '');
  }

  sprints(): Sprint[] {
    return parseSprints(this.read('SPRINTS.md') ?? this.roadmap());
  }

  backlog(): BacklogItem[] {
    return parseBacklogItems(this.read('BACKLOG.md') ?? '');
  }

  roadmap(): string {
    return this.read('ROADMAP.md') ?? '';
  }

  private read(path: string): string | undefined {
    return readUntrustedFile(this.folder, path, MAX_BYTES);
  }
}
