import { InputError } from '../domain/errors.ts';
import { parsePullRequestUrl } from '../domain/pull-request.ts';
import { SESSION_ROLE } from '../domain/roles.ts';
import type { RunInput } from '../domain/run-input.ts';
import { dayOf } from '../domain/spend.ts';
import type { Forge } from '../forges/forge.ts';
import { AgentFiles } from '../steps/definition.ts';
import type { Host } from '../steps/host.ts';
import { openRemote } from '../steps/open-remote.ts';
import { prepareSite } from '../steps/prepare.ts';
import type { Site } from '../steps/site.ts';
import { instructionsOf } from './prompt.ts';
import { appended, mergeState, STATE_PATTERNS } from './state.ts';
import { archiveDone } from './tasks.ts';
import { type Mark, WorkingBranch } from './working-branch.ts';

/** What a session knew when it began. */
export interface Opening {
  head: string;
  baseTip: string;
  lastEdit: string;
}

type Fate = 'none' | 'open' | 'merged' | 'closed';

/** What has become of the branch in which the last finished work was delivered. */
async function fateOf(
  branch: WorkingBranch,
  forge: Forge,
  mark: Mark | undefined,
  baseTip: string,
): Promise<Fate> {
  if (!mark?.delivery) return 'none';
  const number = parsePullRequestUrl(mark.delivery.url ?? '')?.number;
  const state = number ? (await forge.pulls.get(number)).state : 'open';
  if (state !== 'open') return state;
  const tip = await branch.tipOf(mark.delivery.branch);
  const { mirror } = branch;
  // A squashed branch is no ancestor of the base, but it has nothing more to give.
  const { tree } = await mirror.merge(baseTip, tip ?? mark.foundation);
  return tree === (await mirror.treeId(baseTip)) ? 'merged' : tip ? 'open' : 'closed';
}

/** Sets the run up on what is delivered so far, and moves the working branch's unfinished work onto that. */
export async function openSession(
  host: Host,
  given: RunInput,
  signal: AbortSignal,
  moves: number,
): Promise<{ site: Site; opening: Opening }> {
  const session = given.options!.session!;
  const { forge, remote } = await openRemote(host, given, signal);
  const branch = new WorkingBranch(host, given.repo.url, remote, session.branch);
  const { tip, baseTip: found, isMainLine } = await branch.survey(given.settings.baseBranch);
  if (isMainLine)
    throw new InputError(
      `Sessions never push to ${session.branch}, which is the base or the default branch. Name another with --branch.`,
    );
  const last = tip ? await branch.markOf(tip) : undefined;
  const fate = found ? await fateOf(branch, forge, last, found) : 'none';
  const delivery = fate === 'open' ? last!.delivery : undefined;
  const { agentBranch, protectedPaths } = given.settings;
  const input = {
    ...given,
    settings: {
      ...given.settings,
      agentBranch: delivery?.branch ?? agentBranch,
      // One pull request collects many tasks, so each agent writes its own entry.
      changelog: false,
      // No other agent of the run gets an edit to the state files into the pull request.
      protectedPaths: [...protectedPaths, ...STATE_PATTERNS],
    },
    options: { ...given.options, continues: fate === 'open' },
  };
  const site = await prepareSite(host, input, signal);
  const agents = new AgentFiles(host.config.configDir, await site.baseFiles());
  await agents.definition(SESSION_ROLE, input.settings);
  await instructionsOf(session.prompt, agents);

  const { mirror, context } = site;
  const [foundation, baseTip] = [context.start, found ?? context.base.commit];
  const fork = tip && (await mirror.git(['merge-base', tip, foundation], { accept: [1] }));
  if (tip && !last && !fork)
    throw new InputError(
      `${session.branch} shares no history with ${context.base.branch}. Name another with --branch.`,
    );
  const known = last ?? { foundation: fork || foundation, base: fork || baseTip };
  const paths = last?.paths ?? (await branch.pathsAt(tip ?? baseTip));
  const old = await branch.stateAt(known.base, paths);
  // People may edit the files on the base too, where `init` put them.
  const state = mergeState(
    old,
    tip ? await branch.stateAt(tip, paths, old) : old,
    await branch.stateAt(baseTip, paths, old),
  );
  const today = dayOf(new Date());
  const closed =
    fate === 'closed' &&
    `\n\n${last!.delivery!.url ?? last!.delivery!.branch} was closed without being merged, so its work is no longer here. It is in commit ${last!.foundation}. Do not redo its tasks unless the owner asks.`;
  const head = await branch.save({
    from: tip,
    subject: `Begin session ${input.id}`,
    mark: { save: `${input.id}/open-${moves}`, foundation, base: baseTip, paths, delivery },
    code: tip ? await branch.mergeCode(paths, known.foundation, tip, foundation) : foundation,
    state: {
      ...state,
      tasks: archiveDone(state.tasks, today),
      worklog: appended(state.worklog, `## ${today}: session ${input.id} (${session.name})${closed || ''}`),
    },
  });
  return { site, opening: { head, baseTip, lastEdit: await branch.lastEdit(head) } };
}
