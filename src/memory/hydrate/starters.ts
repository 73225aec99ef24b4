import { PATHS } from '../project.ts';

export const EMPTY_PLAN = { description: '', phases: [], activePhase: null };

function notes(title: string, hint: string): string {
  return `# ${title}\n\n<!-- ${hint} -->\n`;
}

/** What a project's local files hold before anyone has written in them. */
export const LOCAL_STARTERS: Record<string, string> = {
  [PATHS.roadmap]: '{\n  "items": []\n}\n',
  [PATHS.summaries]: notes(
    'Session summaries',
    'Add one entry for each session at the end, headed "## YYYY-MM-DD: topic". The brief shows the latest.',
  ),
  [PATHS.decisions]: notes(
    'Decisions',
    'Head each with "## YYYY-MM-DD: decision". Say why, and what was turned down.',
  ),
  [PATHS.lessons]: notes('Lessons', 'One list item for each thing that the next piece of work should know.'),
  [PATHS.projectMap]: notes('Project map', 'One line for each package: its folder, and what it is for.'),
  [PATHS.sharing]: notes(
    'Sharing policy',
    'Say here what your sessions may tell others on the board, and what they must keep to themselves.',
  ),
};
