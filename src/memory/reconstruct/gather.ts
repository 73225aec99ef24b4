import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Window } from '../../domain/reconstruction.ts';
import { clip } from '../../domain/text.ts';
import { writeTextFile } from '../edit-file.ts';
import { today } from '../fields.ts';
import { tasksOf } from '../gameplan.ts';
import { filesOf, localPathOf, pathOf, PATHS, type Project, projectGit } from '../project.ts';
import { isOpenItem, readRoadmap, type RoadmapItem } from '../roadmap.ts';
import { readSettings } from '../settings.ts';
import { DEFAULT_WORKSTREAM, readWorkstream, selectWorkstream } from '../workstreams.ts';
import { type Commit, History, PLAIN_DIFF } from './history.ts';
import { scoreOf } from './score.ts';
import { commitsIn, windowOf, type WindowRequest } from './window.ts';

export const BUNDLE_SCHEMA = 'daedalus.reconstruction-bundle/1';

const FILES_LISTED = 30;
const OUTSIDE_FILES_LISTED = 200;
const RELEASE = /^(?:chore\(release\)|release\b|bump (?:the )?version|(?:version |v)?\d+\.\d+\.\d+\b)/i;
const DOCUMENT = /\.(md|mdx|markdown|rst|adoc|org)$/i;

export interface GatherRequest extends WindowRequest {
  workstream?: string;
}

export interface ScoredCommit extends Omit<Commit, 'added'> {
  files_changed: number;
  score: number;
  diff?: string;
  diff_reason?: 'low score' | 'calibration sample';
}

interface Entry {
  id: string;
  title: string;
  status: string;
}

export interface Bundle {
  schema: typeof BUNDLE_SCHEMA;
  created: string;
  window: Window & { commits: number };
  evidence_scope: 'git' | 'git+paths';
  settings: { score_threshold: number; sample_size: number; diff_cap: number; evidence_paths: string[] };
  /** What the evidence cannot show. */
  notes: string[];
  commits: ScoredCommit[];
  releases: Pick<Commit, 'sha' | 'date' | 'subject'>[];
  documents_added: { path: string; sha: string }[];
  roadmap_diff: { committed: string; uncommitted: string };
  phases: Entry[];
  open_tasks: (Entry & { phase: string; details: string })[];
  done_tasks: Entry[];
  open_roadmap_items: RoadmapItem[];
  outside_git: { path: string; bytes: number; modified: string }[];
}

export interface Gathered {
  bundle: Bundle;
  /** Null if the window is empty, and then nothing is written. */
  file: string | null;
}

/** The newest files under each path, by name, size and day. Their contents are not read. */
function listOutside(project: Project, paths: string[]): Bundle['outside_git'] {
  const walk = (path: string): Bundle['outside_git'] => {
    const stats = lstatSync(path);
    return stats.isDirectory()
      ? readdirSync(path).flatMap((name) => walk(join(path, name)))
      : [{ path: relative(project.root, path), bytes: stats.size, modified: today(stats.mtime) }];
  };
  return paths
    .map((path) => pathOf(project, path))
    .filter((path) => existsSync(path))
    .flatMap((path) =>
      walk(path)
        .sort((one, other) => other.modified.localeCompare(one.modified))
        .slice(0, OUTSIDE_FILES_LISTED),
    );
}

async function scored(
  history: History,
  commits: Commit[],
  settings: Bundle['settings'],
): Promise<ScoredCommit[]> {
  const all = commits.map(({ added: _, files, ...commit }): ScoredCommit => ({
    ...commit,
    files: files.slice(0, FILES_LISTED),
    files_changed: files.length,
    score: scoreOf(commit, commit.lines_changed),
  }));
  const isLow = ({ score }: ScoredCommit): boolean => score < settings.score_threshold;
  // The order of hashes is as good as chance, and the same each time.
  const sample = all
    .filter((commit) => !isLow(commit))
    .map(({ sha }) => sha)
    .sort()
    .slice(0, settings.sample_size);
  const diffs = await history.diffs(
    [...all.filter(isLow).map(({ sha }) => sha), ...sample],
    settings.diff_cap,
  );
  return all.map((commit) => {
    const diff = diffs.get(commit.sha);
    if (diff === undefined || settings.diff_cap === 0) return commit;
    return {
      ...commit,
      diff: clip(diff, settings.diff_cap),
      diff_reason: isLow(commit) ? 'low score' : 'calibration sample',
    };
  });
}

/** Where a window's bundle or proposal is kept, from the project's root. */
export function reconstructionPath(kind: 'bundle' | 'proposal', window: Window): string {
  const { from, from_date, to, until, author, workstream } = window;
  const parts = [
    `${from_date ?? 'start'}_${to.slice(0, 7)}`,
    from?.slice(0, 7),
    until,
    author,
    workstream !== DEFAULT_WORKSTREAM && workstream,
  ];
  const name = parts
    .filter(Boolean)
    .join('-')
    .replace(/[^\p{L}\p{N}_.-]+/gu, '_')
    .slice(0, 100);
  return `${PATHS.reconstruction}/${kind}-${name}.json`;
}

/** Collects the evidence for a window, and saves it. It calls no model. */
export async function gatherEvidence(project: Project, request: GatherRequest = {}): Promise<Gathered> {
  const [files, all] = [filesOf(project), readSettings(project)];
  const settings = {
    score_threshold: all['reconstruct.score_threshold'],
    sample_size: all['reconstruct.sample_size'],
    diff_cap: all['reconstruct.diff_cap'],
    evidence_paths: all['reconstruct.evidence_paths'],
  };
  const workstream = readWorkstream(files, selectWorkstream(project, request.workstream));
  const window = await windowOf(project, workstream, request);
  const roadmapDiff = async (...range: string[]): Promise<string> =>
    clip(
      await projectGit(project, ['diff', ...PLAIN_DIFF, ...range, '--', PATHS.roadmap, 'ROADMAP.md']),
      20_000,
    );
  const [shas, shallow, committed, uncommitted] = await Promise.all([
    commitsIn(project, window),
    projectGit(project, ['rev-parse', '--is-shallow-repository']).then((answer) => answer === 'true'),
    window.from ? roadmapDiff(window.from, window.to) : '',
    roadmapDiff('HEAD'),
  ]);
  const history = new History(project, shallow);
  const commits = await history.commits(shas);
  const tasks = tasksOf(workstream.plan);
  const entry = ({ id, title, status }: Entry): Entry => ({ id, title, status });
  const bundle: Bundle = {
    schema: BUNDLE_SCHEMA,
    created: today(),
    window: { ...window, commits: commits.length },
    evidence_scope: settings.evidence_paths.length > 0 ? 'git+paths' : 'git',
    settings,
    notes: shallow
      ? ['This clone is shallow, so older commits are missing. `git fetch --unshallow` gets them.']
      : [],
    commits: await scored(history, commits, settings),
    releases: commits
      .filter(({ subject }) => RELEASE.test(subject))
      .map(({ sha, date, subject }) => ({ sha, date, subject })),
    documents_added: commits.flatMap(({ sha, added }) =>
      added.filter((path) => DOCUMENT.test(path)).map((path) => ({ path, sha })),
    ),
    roadmap_diff: { committed, uncommitted },
    phases: workstream.plan.phases.map(entry),
    open_tasks: tasks
      .filter(({ task }) => task.status !== 'done')
      .map(({ task, phase }) => ({ ...entry(task), phase: phase.id, details: task.details })),
    done_tasks: tasks.filter(({ task }) => task.status === 'done').map(({ task }) => entry(task)),
    open_roadmap_items: readRoadmap(files).filter(isOpenItem),
    outside_git: listOutside(project, settings.evidence_paths),
  };
  if (commits.length === 0) return { bundle, file: null };
  const file = localPathOf(project, reconstructionPath('bundle', window));
  await writeTextFile(file, `${JSON.stringify(bundle, null, 2)}\n`);
  return { bundle, file };
}
