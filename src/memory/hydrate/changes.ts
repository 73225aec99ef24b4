import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { STARTERS, STATE_FILES, statePaths } from '../../autonomous/state.ts';
import { readTextFile } from '../../config/text-file.ts';
import { plural } from '../../domain/text.ts';
import { packagePath } from '../../package-root.ts';
import { digest } from '../../util/digest.ts';
import { mergeClaudeSettings } from '../claude-settings.ts';
import { edictsReadme } from '../edicts/readme.ts';
import { localPathOf, MAX_MEMORY_FILE_BYTES, PATHS, pathOf, type Project } from '../project.ts';
import { configFolder, type Settings } from '../settings.ts';
import { mergeSection } from './claude-md.ts';
import { shippedCopies } from './copies.ts';
import { mergeIgnoreRules } from './gitignore.ts';
import { sealOf, substance, unseal } from './seal.ts';
import { EMPTY_PLAN, LOCAL_STARTERS } from './starters.ts';
import { fillTemplate } from './template.ts';

const TEMPLATE = 'agents/templates/claude-section.md';

export interface FileChange {
  file: string;
  before?: string;
  /** The same as `before` for a file that stays as it is. */
  after: string;
  note?: string;
}

export interface ChangeOptions {
  /** Also create the local files that are missing. One that its owner deleted stays away otherwise. */
  starters: boolean;
  /** Replace agents and skills that were changed, and save the changed text. */
  force?: boolean;
}

function read(file: string): string | undefined {
  return readTextFile(file, MAX_MEMORY_FILE_BYTES);
}

function missing(file: string, after: string): FileChange[] {
  return existsSync(file) ? [] : [{ file, after }];
}

/** The backup comes first, so that a crash between the two loses nothing. */
function withBackup(project: Project, change: FileChange, remark = ''): FileChange[] {
  const name = `${digest(change.before).slice(0, 8)}-${relative(project.root, change.file)
    .replace(/^\.claude\//, '')
    .replaceAll('/', '-')}`;
  const backup = localPathOf(project, `${PATHS.folder}/backups/${name}`);
  const note = `${remark}the earlier text is in ${relative(project.root, backup)}`;
  return [...missing(backup, change.before!), { ...change, note }];
}

function claudeMd(project: Project, settings: Settings): FileChange[] {
  const layers = [pathOf(project, `${PATHS.folder}/${TEMPLATE}`), join(configFolder(project.env), TEMPLATE)];
  const source = layers.find((file) => existsSync(file)) ?? packagePath(TEMPLATE);
  const fill = (everyBranch: boolean): string => fillTemplate(source, read(source)!, settings, everyBranch);
  const file = pathOf(project, PATHS.claudeMd);
  const before = read(file);
  const { text, needsBackup, moved } = mergeSection(before, { text: fill(false), everyBranch: fill(true) });
  const change = { file, before, after: text };
  const remark = moved ? `${plural(moved, 'line')} of yours went to the slot "end"; ` : '';
  return needsBackup ? withBackup(project, change, remark) : [change];
}

function copy(project: Project, path: string, shipped: string, force?: boolean): FileChange[] {
  const file = pathOf(project, path);
  const before = read(file);
  const change = { file, before, after: `${shipped}\n${sealOf(shipped)}\n` };
  if (before === undefined) return [change];
  const { text, seal } = unseal(before);
  if (substance(text) === substance(shipped)) return [{ ...change, after: before }];
  if (seal === sealOf(text)) return [change];
  if (force) return withBackup(project, change);
  const note =
    seal === sealOf(shipped)
      ? 'you changed it'
      : 'it is yours, and `daedalus hydrate --force` would replace it';
  return [{ ...change, after: before, note }];
}

/** All that `init` or `hydrate` would write. It only reads, so a file that is wrong stops them before any change. */
export async function planChanges(
  project: Project,
  settings: Settings,
  options: ChangeOptions,
): Promise<FileChange[]> {
  const merged = async (
    path: string,
    merge: (text?: string) => string | Promise<string>,
  ): Promise<FileChange> => {
    const file = pathOf(project, path);
    const before = read(file);
    return { file, before, after: await merge(before) };
  };
  const state = statePaths((path) => existsSync(join(project.root, path)));
  const starters = options.starters ? Object.entries(LOCAL_STARTERS) : [];
  return [
    await merged('.gitignore', (text) => mergeIgnoreRules(project, text)),
    ...missing(pathOf(project, PATHS.gameplan), `${JSON.stringify(EMPTY_PLAN, null, 2)}\n`),
    ...starters.flatMap(([path, text]) => missing(localPathOf(project, path), text)),
    ...(options.starters ? STATE_FILES : []).flatMap((file) =>
      missing(pathOf(project, state[file]), STARTERS[file]),
    ),
    ...(settings['edicts.enabled'] && options.starters
      ? missing(pathOf(project, `${PATHS.edicts}/README.md`), edictsReadme())
      : []),
    await merged(PATHS.claudeSettings, (text) => mergeClaudeSettings(text, settings)),
    ...shippedCopies().flatMap(([path, text]) => copy(project, path, text, options.force)),
    ...claudeMd(project, settings),
  ];
}
