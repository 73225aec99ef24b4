import { splitOnNul } from '../../git/git.ts';
import { PATHS, type Project, projectGit } from '../project.ts';

const HEADING = '# Daedalus:';

// The exceptions also undo broader rules above them, so no line of the user's has to go.
const ONLY_PLANS = `${HEADING} plans, agent files and the state of scheduled sessions are committed. The rest stays local.
!/.daedalus/
/.daedalus/*
!/.daedalus/roadmap/
/.daedalus/roadmap/*
!/.daedalus/roadmap/gameplan.json
!/.daedalus/gameplans/
/.daedalus/gameplans/*
!/.daedalus/gameplans/*.json
/.daedalus/gameplans/*.pending.json
!/.daedalus/agents/
!/.daedalus/agents/*.md
!/.daedalus/memory/
!/.daedalus/memory/*.md
`;

const ALL_BUT_PRIVATE = `${HEADING} these stay local.
/.daedalus/config.json
/.daedalus/board/
/.daedalus/sharing.md
`;

/** Whether the project commits its `.daedalus/` as a whole. */
async function commitsFolder(project: Project, rules: string): Promise<boolean> {
  if (!project.inGit || /^\/?(\*\*\/)?\.daedalus(\/\**)?\s*$/m.test(rules)) return false;
  const tracked = splitOnNul(await projectGit(project, ['ls-files', '-z', '--', PATHS.folder]));
  return tracked.some((path) => !/^\.daedalus\/(agents|memory)\//.test(path));
}

/** The rules are added once. After that they are the project's to change. */
export async function mergeIgnoreRules(project: Project, current = ''): Promise<string> {
  if (current.split('\n').some((line) => line.startsWith(HEADING) && /stays? local/.test(line)))
    return current;
  const rules = (await commitsFolder(project, current)) ? ALL_BUT_PRIVATE : ONLY_PLANS;
  return current.trim() ? `${current}${current.endsWith('\n') ? '' : '\n'}\n${rules}` : rules;
}
