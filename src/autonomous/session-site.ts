import { posix } from 'node:path';
import { commitMessage } from '../domain/commit-message.ts';
import { parsePullRequestUrl } from '../domain/pull-request.ts';
import { redact } from '../domain/redact.ts';
import { SESSION_ROLE } from '../domain/roles.ts';
import type { Intent } from '../domain/run-input.ts';
import type { SessionOptions } from '../domain/schedule.ts';
import { dayOf } from '../domain/spend.ts';
import { clip, oneLine, plural, someOf } from '../domain/text.ts';
import type { Forge } from '../forges/forge.ts';
import { splitOnNul } from '../git/git.ts';
import { Snapshot } from '../git/snapshot.ts';
import { maskSecrets } from '../proof/secret-scan.ts';
import { AgentFiles } from '../steps/definition.ts';
import { isApproved } from '../steps/feedback.ts';
import { saveMaterial } from '../steps/material.ts';
import { openRemote } from '../steps/open-remote.ts';
import type { Site } from '../steps/site.ts';
import { fenced } from '../steps/templates.ts';
import { turnsLeft } from './limits.ts';
import type { Opening } from './open-session.ts';
import { titleOf } from './outline.ts';
import { instructionsOf } from './prompt.ts';
import { questionsIn } from './questions.ts';
import { excerptOf, type State } from './state.ts';
import { describeTasks } from './tasks.ts';
import { type Mark, type Save, WorkingBranch } from './working-branch.ts';

const COLLECTS =
  'An autonomous agent chose and carried out the tasks below, and this pull request collects them. Its later commits may add further tasks, which their messages name.';

/** A session on its host, at one commit of its working branch. */
export class SessionSite {
  readonly today = dayOf(new Date());
  readonly options: SessionOptions;

  private constructor(
    readonly site: Site,
    private readonly forge: Forge,
    readonly branch: WorkingBranch,
    readonly head: string,
    readonly mark: Mark,
    readonly state: State,
  ) {
    this.options = site.context.input.options!.session!;
  }

  static async at(site: Site, head: string, signal: AbortSignal): Promise<SessionSite> {
    const { input } = site.context;
    const { forge, remote } = await openRemote(site.host, input, signal);
    const branch = new WorkingBranch(site.host, input.repo.url, remote, input.options!.session!.branch);
    const mark = (await branch.markOf(head))!;
    return new SessionSite(site, forge, branch, head, mark, await branch.stateAt(head, mark.paths));
  }

  /** For what a model or an error wrote, before it is pushed. */
  clean(text: string): Promise<string> {
    return maskSecrets(redact(text, this.site.host.secrets(this.site.run)));
  }

  save(
    step: string,
    subject: string,
    changes: Partial<Pick<Save, 'code' | 'state'> & Mark>,
  ): Promise<string> {
    const { code = this.head, state = this.state, ...mark } = changes;
    const save = `${this.site.run}/${step}-saved`;
    return this.branch.save({ from: this.head, subject, code, state, mark: { ...this.mark, ...mark, save } });
  }

  async isApproved(): Promise<boolean> {
    const number = parsePullRequestUrl(this.mark.delivery?.url ?? '')?.number;
    return number !== undefined && isApproved(this.site, this.forge, number);
  }

  /** The work as a pull request would show it. */
  deliverable(code = this.head): Promise<string> {
    return this.branch.withStateOf(code, this.mark.paths, this.mark.foundation);
  }

  /** The files in which a merge left its markers. */
  async marked(code = this.head): Promise<string[]> {
    const search = [
      'grep',
      '-l',
      '-z',
      '-I',
      '-E',
      '^(<{7}|>{7}) [0-9a-f]{40}',
      await this.deliverable(code),
    ];
    return splitOnNul(await this.site.mirror.git(search, { accept: [1] })).map((hit) =>
      hit.replace(/^\w+:/, ''),
    );
  }

  async instructions({ baseTip }: Opening): Promise<string> {
    const files = await Snapshot.of(this.site.mirror, baseTip);
    return instructionsOf(this.options.prompt, new AgentFiles(this.site.host.config.configDir, files));
  }

  /** Puts what a stint is told on the host, as the material `step`. */
  async brief(step: string, opening: Opening): Promise<void> {
    const { site, state } = this;
    const { paths, foundation, delivery } = this.mark;
    const stat = await site.mirror.diff(foundation, await this.deliverable(), [
      '--stat=120',
      '--stat-count=40',
    ]);
    const answered = questionsIn(state.questions).filter(
      ({ section, answer }) => section === 'Open' && answer,
    );
    await saveMaterial(site, step, {
      ...{ paths, foundation, today: this.today, folder: posix.dirname(paths.tasks) },
      state: excerptOf(state),
      instructions: await this.instructions(opening),
      turns: plural(turnsLeft(site), 'turn'),
      delivered: delivery?.url ?? delivery?.branch,
      unfinished: stat && fenced(stat),
      marked: stat && someOf(await this.marked(), 30),
      answered: someOf(
        answered.map(({ title }) => `“${title}”`),
        10,
      ),
    });
  }

  /** Makes the commit that the pipeline's checks start from, and tells their agents what it is for. */
  async propose(step: string, claims: string[]): Promise<{ work: string; intent: Intent }> {
    const { host, mirror, context, run } = this.site;
    const { foundation, delivery } = this.mark;
    const clean = (title: string): string => oneLine(titleOf(title).replace(/\[you\]/i, ''), 200);
    const tasks = describeTasks(this.state.tasks, claims, delivery?.url ?? delivery?.branch);
    const intent = {
      ...context.input.intent,
      title: oneLine(claims.map(clean).join('; '), 200),
      goal: `${COLLECTS}\n\n${clip(tasks.map((task) => clip(task, 3000)).join('\n'), 30_000)}`,
      criteria: tasks.slice(0, 50).map(clean),
    };
    await host.sites.save({ ...context, input: { ...context.input, intent } });
    const tree = await this.deliverable();
    if (tree === (await mirror.treeId(foundation))) return { work: foundation, intent };
    const message = commitMessage(SESSION_ROLE, intent.title, intent.ref);
    return { work: await mirror.commit(`${run}/${step}-work`, tree, [foundation], message), intent };
  }
}
