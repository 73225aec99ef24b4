import { listDir, readFile } from './read.ts';
import { search } from './search.ts';
import { runCommand, type Shell } from './shell.ts';
import type { Tool } from './tool.ts';
import type { Workspace } from './workspace.ts';
import { editFile, writeFile } from './write.ts';

export function sixTools(workspace: Workspace, shell: Shell): Tool[] {
  return [
    ...[listDir, readFile, search, writeFile, editFile].map((make) => make(workspace)),
    runCommand(shell),
  ];
}
