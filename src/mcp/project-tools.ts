import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { PROGRESS_FILE, type ProjectProgress } from '../domain/project-progress.ts';
import { ProjectFiles } from './project-files.ts';
import { addTool } from './tool.ts';

export function addProjectTools(server: McpServer, workspace: string): void {
  const files = new ProjectFiles(workspace);
  // Synchronous, so that calls which an agent makes side by side lose no field.
  function record(change: ProjectProgress): ProjectProgress {
    const progress = { ...files.progress(), ...change };
    const file = join(workspace, PROGRESS_FILE);
    mkdirSync(dirname(file), { recursive: true });
    writeFileAtomic.sync(file, `${JSON.stringify(progress, null, 2)}\n`);
    return progress;
  }

  addTool(
    server,
    'report_progress',
    'Record how complete this project is, for the user’s dashboards. It replaces the last report and its message.',
    {
      pct: z.number().min(0).max(100).describe('Percent complete, of the whole project'),
      message: z.string().max(2000).optional().describe('A line on where the work stands'),
    },
    ({ pct, message }) => record({ progressPct: Math.round(pct), message }),
  );
  addTool(
    server,
    'set_vision',
    'Record what this project is meant to become, in a few sentences.',
    { vision: z.string().max(10_000) },
    record,
  );
  addTool(
    server,
    'set_version',
    'Record the version that dashboards show for this project. It changes no manifest and no tag.',
    { version: z.string().max(100).describe('Such as 1.4.0') },
    ({ version }) => record({ projectVersion: version }),
  );
  addTool(server, 'get_progress', 'Read the recorded progress, message, vision and version.', {}, () =>
    files.progress(),
  );
  const sprints =
    'List every sprint of SPRINTS.md, or of ROADMAP.md if there is none, with its goal and items.';
  addTool(server, 'get_sprints', sprints, {}, () => files.sprints());
  addTool(server, 'get_roadmap', `${sprints} The same as get_sprints.`, {}, () => files.sprints());
  addTool(
    server,
    'get_current_sprint',
    'Read the sprint under the heading "Current Sprint" in SPRINTS.md or ROADMAP.md, with the status of each item, or null if there is none.',
    {},
    () => files.sprints().find(({ isCurrent }) => isCurrent) ?? null,
  );
  addTool(server, 'get_backlog', 'List the numbered items of BACKLOG.md.', {}, () => files.backlog());
  addTool(
    server,
    'get_strategic_roadmap',
    'Read the whole text of ROADMAP.md.',
    {},
    () => files.roadmap() || 'This project has no ROADMAP.md, or an empty one.',
  );
}
