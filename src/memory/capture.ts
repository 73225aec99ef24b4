import { oneLine } from '../domain/text.ts';
import { byOwner, escapedPattern, lastChange, logOf } from './history.ts';
import { type Change, type Proposal, propose, readPending } from './pending.ts';
import { filesOf, type Project } from './project.ts';
import { readWorkstream } from './workstreams.ts';

const DEPTH = 200;
const UNFINISHED = /^(wip\b|revert\b|(fixup|squash|amend)!)/i;

/** `T1` is not named by `T10` or `T1.2`, and an id such as `3` or `docs` only by `task 3` or `task docs`. */
export function naming(id: string): RegExp {
  const lead = /\p{L}/u.test(id) && /[\d_-]/.test(id) ? '' : 'task[ :#]+';
  return new RegExp(`(?<![\\w-])${lead}${escapedPattern(id)}(?!\\w|[.-]\\d)`, 'i');
}

/** Proposes "done" for the open tasks that the owner's commits have named since the plan was last committed. */
export async function captureCommits(project: Project, workstream: string): Promise<Proposal[]> {
  const files = filesOf(project);
  const { plan, path } = readWorkstream(files, workstream);
  const phase = plan.activePhase;
  const waiting = readPending(files, workstream).filter(
    (proposal) => proposal.status === 'done' && (proposal.phase ?? phase?.id) === phase?.id,
  );
  const open = phase?.tasks.filter(
    ({ id, status }) => status !== 'done' && !waiting.some(({ task }) => task === id),
  );
  if (!phase || !open?.length || !project.inGit) return [];

  // That commit counts too: code and plan often go in together. Earlier phases may have used the same ids.
  const earlier = (await lastChange(project, path, DEPTH))?.parents ?? [];
  const since = /^\d{4}-\d\d-\d\d$/.test(phase.started) ? [`--since=${phase.started} 00:00`] : [];
  const range = [...since, 'HEAD', `^HEAD~${DEPTH}`, ...earlier.map((parent) => `^${parent}`)];
  const logged = await logOf(project, ['--ignore-missing', ...range], '%B');
  const commits = byOwner(logged, plan.owner?.git_author).filter(({ text }) => !UNFINISHED.test(text));

  const changes = open.flatMap(({ id }): Change[] => {
    const pattern = naming(id);
    const named = commits.filter(({ text }) => pattern.test(text));
    if (!named[0]) return [];
    return [
      {
        kind: 'task-status',
        task: id,
        phase: phase.id,
        status: 'done',
        commits: named.map(({ hash }) => hash).reverse(),
        source: 'capture',
        reason: `Named by "${oneLine(named[0].text.split('\n')[0]!, 100)}"`,
        key: `capture:${phase.id}/${id}:${named[0].hash}`,
      },
    ];
  });
  return changes.length > 0 ? propose(project, workstream, changes) : [];
}
