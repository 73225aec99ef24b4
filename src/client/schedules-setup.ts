import { relative } from 'node:path';
import { mergeState, STARTERS, STATE_FILES, stateOf, statePaths } from '../autonomous/state.ts';
import { readTextFile } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import { SESSION_WORKFLOW } from '../domain/protocol.ts';
import { MAX_PROMPT_BYTES, sessionInput } from '../domain/schedule.ts';
import { newRunId } from '../domain/start-options.ts';
import type { RunStatus } from '../domain/status.ts';
import { writeTextFile } from '../memory/edit-file.ts';
import { headOf, MAX_MEMORY_FILE_BYTES, pathOf, type Project, projectGit } from '../memory/project.ts';
import { render } from '../steps/templates.ts';
import { refuseKeysIn } from './refuse-credentials.ts';
import { planSessions } from './schedules-plan.ts';
import type { Session } from './session.ts';
import { launch, type StartedRun } from './start-run.ts';

const SETUP_TURNS = 60;

/** Starts an agent that fills in the state files from a description. It works on a branch of the clone, and pushes nothing. */
export async function startStateSetup(
  session: Session,
  project: Project,
  description: string,
): Promise<StartedRun> {
  const { config } = session;
  const { root } = project;
  if (!description.trim() || Buffer.byteLength(description) > MAX_PROMPT_BYTES)
    throw new InputError(
      `--describe takes a description of the project, of up to ${MAX_PROMPT_BYTES / 1024} KB.`,
    );
  refuseKeysIn(description, config.secrets, 'The description');
  if (!(await headOf(project)))
    throw new InputError('The agent reads the project’s last commit, and there is none. Commit first.');
  const id = newRunId();
  const { plan } = await planSessions(config, {
    repo: root,
    cwd: root,
    branch: `daedalus-setup-${id}`,
    maxTurns: SETUP_TURNS,
  });
  const { repo, settings } = plan.template;
  const template = {
    repo: { name: repo.name, url: root, forge: 'none' as const },
    settings: { ...settings, baseBranch: undefined },
  };
  const prompt = { name: 'setup', text: `${render('prompts/setup')}\n\n${description.trim()}` };
  const input = sessionInput({ ...plan, name: prompt.name, prompt, template }, id);
  return launch(
    session,
    { input, workflowId: `run-${id}`, secrets: config.secrets, notes: [] },
    SESSION_WORKFLOW,
  );
}

/** Merges what that run wrote into the checkout's files, and deletes its branch. Returns the files that changed. */
export async function finishStateSetup(project: Project, { branch }: RunStatus): Promise<string[]> {
  const listed = await projectGit(project, [
    'ls-tree',
    '-r',
    '--name-only',
    branch,
    '--',
    '.claude',
    '.daedalus',
  ]);
  const paths = statePaths((path) => listed.split('\n').includes(path));
  const at = async (commit: string): Promise<typeof STARTERS> => {
    const texts = await Promise.all(
      STATE_FILES.map((file) =>
        projectGit(project, ['cat-file', 'blob', `${commit}:${paths[file]}`], { accept: [128] }),
      ),
    );
    return stateOf(
      (file) =>
        texts[STATE_FILES.indexOf(file)]!.replace(/\r\n/g, '\n').replace(/(?<=[^])$/, '\n') || STARTERS[file],
    );
  };
  const [before, written] = await Promise.all([at('HEAD'), at(branch)]);
  const files = stateOf((file) => pathOf(project, paths[file]));
  const current = stateOf((file) => readTextFile(files[file], MAX_MEMORY_FILE_BYTES) ?? before[file]);
  const merged = mergeState(before, written, current);
  const changed = STATE_FILES.filter((file) => merged[file] !== current[file]);
  for (const file of changed) await writeTextFile(files[file], merged[file]);
  await projectGit(project, ['branch', '--delete', '--force', branch]);
  return changed.map((file) => relative(project.root, files[file]));
}
