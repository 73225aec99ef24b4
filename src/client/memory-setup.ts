import { existsSync, realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { createPatch } from 'diff';
import which from 'which';
import { homeOf } from '../config/paths.ts';
import { InputError } from '../domain/errors.ts';
import { withLock, writeTextFile } from '../memory/edit-file.ts';
import { writeSettings } from '../memory/edit-settings.ts';
import { type ChangeOptions, type FileChange, planChanges } from '../memory/hydrate/changes.ts';
import { localPathOf, PATHS, pathOf, type Project } from '../memory/project.ts';
import { readSettings, type Settings } from '../memory/settings.ts';

export interface SetUpReport {
  root: string;
  dry_run: boolean;
  /** Files that are as they should be are left out. */
  changes: { path: string; action: 'create' | 'update' | 'keep'; note?: string; diff?: string }[];
  warnings: string[];
}

/** `edicts` and `hooks: false` are kept as the project's settings, so that `hydrate` does not undo them. */
export function initProject(
  project: Project,
  options: { edicts?: boolean; hooks?: boolean } = {},
): Promise<SetUpReport> {
  const chosen = {
    ...(options.edicts && { 'edicts.enabled': true }),
    ...(options.hooks === false && {
      'hooks.session_start': false,
      'hooks.board': false,
      'hooks.capture': false,
    }),
  };
  return setUp(project, chosen, { starters: true });
}

export function hydrateProject(
  project: Project,
  options: { dryRun?: boolean; force?: boolean } = {},
): Promise<SetUpReport> {
  // A fresh clone has the plans, and none of the local files.
  const starters = ![PATHS.decisions, PATHS.summaries].some((path) => existsSync(localPathOf(project, path)));
  return setUp(project, {}, { ...options, starters });
}

async function setUp(
  project: Project,
  chosen: Partial<Settings>,
  options: ChangeOptions & { dryRun?: boolean },
): Promise<SetUpReport> {
  const home = homeOf(project.env);
  if (existsSync(home) && realpathSync(home) === project.root) {
    throw new InputError(
      `${home} is your home folder, whose .claude/ applies to every project. Run this in a project's repository.`,
    );
  }
  const settings = { ...readSettings(project), ...chosen };
  const plan = (): Promise<FileChange[]> => planChanges(project, settings, options);
  const write = async (): Promise<FileChange[]> => {
    const changes = await plan();
    for (const { file, before, after } of changes) if (after !== before) await writeTextFile(file, after);
    if (Object.keys(chosen).length > 0) await writeSettings(pathOf(project, PATHS.config), chosen);
    return changes;
  };
  const dryRun = Boolean(options.dryRun);
  const changes = await (dryRun ? plan() : withLock(pathOf(project, PATHS.folder), write));
  return {
    root: project.root,
    dry_run: dryRun,
    changes: changes
      .filter(({ before, after, note }) => before !== after || note)
      .map(({ file, before, after, note }) => {
        const path = relative(project.root, file);
        if (before === undefined) return { path, action: 'create' };
        if (before === after) return { path, action: 'keep', note };
        return {
          path,
          action: 'update',
          note,
          diff: dryRun ? createPatch(path, before, after).replace(/^[^]*?(?=^@@)/m, '') : undefined,
        };
      }),
    warnings: [
      ...(project.inGit
        ? []
        : [
            'This folder is not in a git repository. Run `git init`, so that the plan can be shared and checked.',
          ]),
      ...(which.sync('daedalus', { path: project.env.PATH, nothrow: true })
        ? []
        : [
            'Hooks and skills run `daedalus`, which is not on your PATH. Add it, for instance with `npm link`.',
          ]),
    ],
  };
}
