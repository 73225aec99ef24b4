import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { plural } from '../../domain/text.ts';
import { lookUp } from '../commit-names.ts';
import { byOwner, lastChange, type Logged, logOf } from '../history.ts';
import { type Project, projectGit } from '../project.ts';
import type { Workstream } from '../workstreams.ts';
import type { Examination, Finding } from './finding.ts';

/** How far back commits are counted. Beyond that the exact number adds nothing, and costs time. */
const DEPTH = { quick: 500, thorough: 10_000 };

export async function ignoredPlans({ project, workstreams }: Examination): Promise<Finding[]> {
  const plans = workstreams.filter(({ path }) => existsSync(join(project.root, path)));
  if (!project.inGit || plans.length === 0) return [];
  const input = plans.map(({ path }) => `${path}\0`).join('');
  const output = await projectGit(project, ['check-ignore', '--verbose', '-z', '--stdin'], {
    input,
    accept: [1],
  });
  return [...output.matchAll(/([^\0]*)\0(\d+)\0([^\0]*)\0([^\0]*)\0/g)]
    .filter(([, , , rule]) => !rule!.startsWith('!'))
    .map(([, file, line, rule, path]) => ({
      name: 'gameplan-ignored',
      message: `Git ignores ${path}, so nobody else will see it.`,
      fix: `Run \`daedalus hydrate\`, or change the rule "${rule}" at ${file}:${line}.`,
      workstreams: plans.filter((plan) => plan.path === path).map(({ id }) => id),
    }));
}

export async function commitsAfterPlans(examination: Examination): Promise<Finding[]> {
  const { project, workstreams, settings, notes, briefFor } = examination;
  if (!project.inGit) {
    notes.push('This folder is not in a git repository, so the plan was not compared with any commits.');
    return [];
  }
  const plans = workstreams.filter(({ path }) => existsSync(join(project.root, path)));
  const limit = settings['doctor.stale_commits'];
  const depth = Math.max(briefFor ? DEPTH.quick : DEPTH.thorough, limit);
  const history = historyOf(project, plans);
  const findings = await Promise.all(
    plans.map(async (workstream): Promise<Finding[]> => {
      let behind = await commitsAfter(examination, workstream, history, depth);
      // The brief goes further back only for its reader, so that idle workstreams do not slow everyone's start.
      const isWanted = !briefFor || briefFor === workstream.id;
      if (behind.cut && behind.count < limit && isWanted)
        behind = await commitsAfter(examination, workstream, history);
      if (behind.count < limit) return [];
      const { id, path, plan } = workstream;
      const commits = `${behind.cut ? 'At least ' : ''}${plural(behind.count, 'commit')}`;
      const owner = plan.owner?.git_author ? ` by ${plan.owner.git_author}` : '';
      return [
        {
          name: 'commits-after-gameplan',
          message: `${commits}${owner} came after the last commit of ${path}.`,
          fix: 'Bring the plan up to date and commit it. /reconstruct rebuilds what was never written down.',
          workstreams: [id],
        },
      ];
    }),
  );
  return findings.flat();
}

interface History {
  isCommitted(path: string): Promise<boolean>;
  after(commit: string): Promise<Logged[]>;
}

/** Git is asked each question once, however many plans have it. */
function historyOf(project: Project, plans: Workstream[]): History {
  const logs = new Map<string, Promise<Logged[]>>();
  let blobs: Promise<Map<string, string>> | undefined;
  return {
    async isCommitted(path) {
      blobs ??= lookUp(
        project,
        plans.map((plan) => `HEAD:${plan.path}`),
      );
      return (await blobs).has(`HEAD:${path}`);
    },
    after(commit) {
      if (!logs.has(commit)) logs.set(commit, logOf(project, ['--ignore-missing', 'HEAD', `^${commit}`]));
      return logs.get(commit)!;
    },
  };
}

/** With `cut`, the history that was looked at ends before the plan's last commit may. */
async function commitsAfter(
  { project, notes }: Examination,
  { path, plan }: Workstream,
  history: History,
  depth?: number,
): Promise<{ count: number; cut: boolean }> {
  const last = await lastChange(project, path, depth);
  if (!last && !(await history.isCommitted(path))) return { count: 0, cut: false };
  // The oldest commit of a shallow clone seems to add every file.
  const shallow =
    last?.parents.length === 0 &&
    (await projectGit(project, ['rev-parse', '--is-shallow-repository'])) === 'true';
  if (shallow)
    notes.push(
      'This clone is shallow, and a plan may be further behind than it shows. Run `git fetch --unshallow`.',
    );
  const commits = byOwner(await history.after(last?.commit ?? `HEAD~${depth}`), plan.owner?.git_author);
  return { count: commits.length, cut: shallow || !last };
}
