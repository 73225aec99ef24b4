import { unknownEntry } from '../config/edit-repos.ts';
import { isFolder } from '../config/paths.ts';
import { messageOf } from '../domain/errors.ts';
import type { Finding } from '../memory/doctor/finding.ts';
import { filesOf, findProject } from '../memory/project.ts';
import type { RoadmapItem } from '../memory/roadmap.ts';
import { readWorkstreams, type Workstream } from '../memory/workstreams.ts';
import { runDoctor } from './memory-health.ts';
import { listRoadmap } from './memory-plan.ts';
import { type ProjectOverview, readProjectOverview } from './project-overview.ts';
import { listProjects, type ProjectSummary } from './projects.ts';
import type { Session } from './session.ts';

export interface ProjectMemory {
  workstreams: Workstream[];
  roadmap: RoadmapItem[];
  /** The doctor's. */
  findings: Finding[];
  /** What could not be read or checked. */
  problems: string[];
}

export function getProject(session: Session, name: string): ProjectSummary {
  const projects = listProjects(session);
  const found = projects.find((project) => project.name === name.normalize());
  if (found) return found;
  throw unknownEntry(
    name,
    projects.map((project) => project.name),
  );
}

/** Empty for a project that has no folder here. */
export function overviewOf({ folder }: ProjectSummary): ProjectOverview {
  if (folder && isFolder(folder)) return readProjectOverview(folder);
  const problems = folder ? [`${folder} is gone. Check the project’s path.`] : [];
  return { progress: {}, sprints: [], currentSprint: null, backlog: [], roadmap: '', problems };
}

/** A project's gameplans, its roadmap and what the doctor finds. One broken file does not hide the others. */
export async function getProjectMemory(session: Session, name: string): Promise<ProjectMemory> {
  const { folder } = getProject(session, name);
  const memory: ProjectMemory = { workstreams: [], roadmap: [], findings: [], problems: [] };
  if (!folder || !isFolder(folder)) return memory;
  const project = findProject(folder, session.environment);
  const parts = [
    () => (memory.workstreams = readWorkstreams(filesOf(project)).workstreams),
    () => (memory.roadmap = listRoadmap(project)),
    async () => {
      const { findings, notes } = await runDoctor(project);
      memory.findings = findings;
      memory.problems.push(...notes);
    },
  ];
  for (const read of parts) {
    try {
      await read();
    } catch (error) {
      memory.problems.push(messageOf(error));
    }
  }
  return { ...memory, problems: [...new Set(memory.problems)] };
}
