import { statSync } from 'node:fs';
import { isFolder } from '../../config/paths.ts';
import { messageOf } from '../../domain/errors.ts';
import {
  askRule,
  asksBefore,
  CLAUDE_SETTINGS_FILES,
  type ClaudeSettings,
  claudeSettingsSchema,
  runsHook,
} from '../claude-settings.ts';
import { parseJsonFile } from '../edit-file.ts';
import { today } from '../fields.ts';
import { notesIn } from '../notes.ts';
import { localPathOf, type MemoryFiles, PATHS } from '../project.ts';
import { readRoadmap } from '../roadmap.ts';
import { daysSince, type Examination, type Finding } from './finding.ts';

const EMPTY_DAYS = 14;

/** Claude Code applies no rule or hook from a file that it cannot read. */
function claudeSettings(files: MemoryFiles, notes: string[]): ClaudeSettings[] {
  return CLAUDE_SETTINGS_FILES.flatMap((path) => {
    try {
      return [parseJsonFile(path, files.read(path), claudeSettingsSchema)];
    } catch (error) {
      notes.push(messageOf(error));
      return [];
    }
  });
}

export function emptyFiles({ project, files, notes }: Examination): Finding[] {
  if (!claudeSettings(files, notes).some(({ hooks }) => runsHook(hooks?.SessionStart, 'session-start')))
    return [];
  const readByHook = [
    {
      path: PATHS.summaries,
      isEmpty: () => !notesIn(files.read(PATHS.summaries)),
      fill: 'End a session with /exhale',
    },
    {
      path: PATHS.roadmap,
      isEmpty: () => readRoadmap(files).length === 0,
      fill: 'Run `daedalus roadmap add`',
    },
  ];
  return readByHook.flatMap(({ path, isEmpty, fill }): Finding[] => {
    const changed = statSync(localPathOf(project, path), { throwIfNoEntry: false })?.mtime;
    const days = changed ? daysSince(today(changed)) : 0;
    if (days <= EMPTY_DAYS || !isEmpty()) return [];
    return [
      {
        name: 'empty-file-read-by-hook',
        message: `${path}, which every session starts from, has been empty for ${days} days.`,
        fix: `${fill}, or delete the file.`,
        workstreams: [],
      },
    ];
  });
}

export function missingAskRule({ project, files, notes }: Examination): Finding[] {
  if (!isFolder(localPathOf(project, PATHS.board))) return [];
  if (claudeSettings(files, notes).some((layer) => asksBefore(layer, 'board post'))) return [];
  return [
    {
      name: 'board-ask-rule-missing',
      message: `The board is in use, and permissions.ask in ${PATHS.claudeSettings} lacks ${askRule('board post')}.`,
      fix: 'Run `daedalus hydrate`, so that a session asks you before it posts.',
      workstreams: [],
    },
  ];
}
