import { clip, oneLine, someOf } from '../domain/text.ts';
import type { Bundle, ScoredCommit } from '../memory/reconstruct/gather.ts';
import { INSIDE } from '../sandbox/layout.ts';
import type { Attachments } from './material.ts';
import { fenced } from './templates.ts';

const COMMIT_CHARACTERS = 80_000;
const LIST_CHARACTERS = 12_000;

function headline({ sha, date, author, score, subject }: ScoredCommit): string {
  return `${sha.slice(0, 10)} ${date} ${oneLine(author, 30)} [${score}] ${oneLine(subject, 160)}`;
}

function inFull(commit: ScoredCommit): string {
  const { body, files, files_changed, lines_changed, diff, diff_reason } = commit;
  const more = files_changed > files.length ? ` and ${files_changed - files.length} more` : '';
  return [
    `=== ${headline(commit)}`,
    body,
    `Files (${lines_changed} lines changed): ${files.join(', ') || 'none'}${more}`,
    diff && `Diff, given for a ${diff_reason}:\n${diff.trimEnd()}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** A bundle as agents read it. The prompt has as much as fits, and the brief folder has it all. */
export function evidenceOf(
  bundle: Bundle,
): Pick<Bundle, 'window' | 'evidence_scope'> & Attachments & Record<string, unknown> {
  const { window, evidence_scope, notes, commits, roadmap_diff } = bundle;
  const attachments: Record<string, string> = {};
  const shown = (name: string, lines: string[], limit = LIST_CHARACTERS): string => {
    const text = lines.join('\n').trim();
    if (text.length <= limit) return text && fenced(text);
    attachments[`${name}.txt`] = text;
    return `${fenced(clip(text, limit))}\n\nThis is cut short. All of it is in \`${INSIDE.brief}/${name}.txt\`.`;
  };
  const entry = ({ id, status, title }: Bundle['phases'][number]): string => `${id} [${status}] ${title}`;
  const whole = commits.map(inFull).join('\n\n');
  const fits = whole.length <= COMMIT_CHARACTERS;
  if (!fits) attachments['commits.txt'] = whole;
  return {
    ...{ window, evidence_scope, notes, attachments },
    period: `${commits[0]!.date} to ${commits.at(-1)!.date}`,
    commits: fits ? fenced(whole) : shown('subjects', commits.map(headline), COMMIT_CHARACTERS),
    commitsFile: !fits && `${INSIDE.brief}/commits.txt`,
    phases: shown('phases', bundle.phases.map(entry)),
    openTasks: shown(
      'open-tasks',
      bundle.open_tasks.map(
        (task) => `${entry(task)} (in ${task.phase})${task.details && `: ${task.details}`}`,
      ),
    ),
    doneTasks: shown('done-tasks', bundle.done_tasks.map(entry)),
    roadmap: shown(
      'roadmap',
      bundle.open_roadmap_items.map((item) => [entry(item), item.description].filter(Boolean).join(': ')),
    ),
    roadmapDiff: shown('roadmap-diff', [roadmap_diff.committed, roadmap_diff.uncommitted]),
    documents: someOf(
      bundle.documents_added.map(({ path }) => path),
      100,
    ),
    outside: shown(
      'outside-git',
      bundle.outside_git.map(({ path, bytes, modified }) => `${modified} ${path} (${bytes} bytes)`),
    ),
  };
}
