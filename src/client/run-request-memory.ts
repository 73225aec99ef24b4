import type { Config } from '../config/config.ts';
import type { RepoSettings } from '../config/repo-schema.ts';
import { isFolder } from '../config/paths.ts';
import { InputError } from '../domain/errors.ts';
import type { Role } from '../domain/roles.ts';
import { sameId } from '../memory/fields.ts';
import { tasksOf } from '../memory/gameplan.ts';
import { filesOf, findProject, type Project } from '../memory/project.ts';
import { readSettings } from '../memory/settings.ts';
import { readWorkstream, selectWorkstream } from '../memory/workstreams.ts';

const CAST = {
  'ariadne.worker_model': ['implementer', 'qa', 'merger'],
  'ariadne.judge_model': ['reviewer', 'security', 'architect', 'red_team'],
} satisfies Record<string, Role[]>;

function projectOf({ variables }: Config, clones: string[]): Project | undefined {
  const clone = clones.find(isFolder);
  return clone === undefined ? undefined : findProject(clone, variables);
}

/** The models of the `ariadne` settings, as a layer of a run's settings. With no clone, only the global ones apply. */
export function castingOf(config: Config, clones: string[]): RepoSettings {
  const settings = readSettings(
    projectOf(config, clones) ?? { root: config.checkoutDir, inGit: false, env: config.variables },
  );
  const agents = Object.entries(CAST).flatMap(([key, roles]) => {
    const model = settings[key as keyof typeof CAST];
    return model ? roles.map((role) => [role, { model }] as const) : [];
  });
  return { agents: Object.fromEntries(agents) };
}

/** A task of the current workstream, with the goal that it stands for. */
export function findTask(config: Config, clones: string[], typed: string): { id: string; goal: string } {
  const project = projectOf(config, clones);
  if (!project)
    throw new InputError('--task needs the repo’s clone. Run this inside it, or give its entry a `path`.');
  const { plan } = readWorkstream(filesOf(project), selectWorkstream(project));
  const task = tasksOf(plan).find(({ task }) => sameId(task.id, typed))?.task;
  if (!task)
    throw new InputError(
      `The gameplan in ${project.root} has no task ${typed}. See \`daedalus gameplan show\`.`,
    );
  return { id: task.id, goal: `${task.title}\n\n${task.details}` };
}
