import { copyFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { LOCKFILE } from '../domain/diff.ts';
import type { Answers } from '../domain/follow-up.ts';
import { type Plan, schedule } from '../domain/plan.ts';
import { describeRun, isProven } from '../domain/proof.ts';
import { objectionsOf, type Review } from '../domain/review.ts';
import type { Assignment, StepRequest } from '../domain/step.ts';
import { clip, clipMiddle, someOf } from '../domain/text.ts';
import { stalePins } from '../domain/upstream.ts';
import { findChangelog } from '../release/changelog.ts';
import { INSIDE } from '../sandbox/layout.ts';
import { readLog } from './logs.ts';
import { type Attachments, readMaterial } from './material.ts';
import { memoryFor } from './memory.ts';
import type { StepRecord } from './records.ts';
import { conventionsOf, layoutOf } from './repo-overview.ts';
import type { Site } from './site.ts';
import { fenced, render } from './templates.ts';
import { upstreamsFor } from './upstream-brief.ts';

export const BASELINE_STEP = 'baseline';

const DIFF_CHARACTERS = 60_000;
const LOG_CHARACTERS = 12_000;
const ACCOUNT_CHARACTERS = 2500;
const README_CHARACTERS = 3000;
const PAST_BLOCKS = 12;
const SHOWS_DIFF: Assignment[] = [
  'plan',
  'review-plan',
  'fix',
  'respond',
  'test',
  'changelog',
  'review',
  'describe',
];
const BADGES = /^\[?!\[.*\n/gm;

/** Writes what one step is told. What is too long for the prompt goes into its read-only brief folder. */
export class Brief {
  constructor(
    private readonly site: Site,
    private readonly request: StepRequest,
    private readonly folder: string,
  ) {}

  async compose(): Promise<string> {
    const parts = await Promise.all([
      this.repo(),
      this.change(),
      this.objections(),
      this.extras(),
      upstreamsFor(this.site),
    ]);
    const material = readMaterial(this.site, this.request.material);
    const values = Object.assign(this.plan(), ...parts, material) as Attachments;
    for (const [name, text] of Object.entries(values.attachments ?? {}))
      await writeFile(join(this.folder, name), text, { mode: 0o644 });
    return render(`assignments/${this.request.assignment}`, values);
  }

  private async repo(): Promise<object> {
    const { input, project, base, submodules } = this.site.context;
    const files = await this.site.baseFiles();
    const baseline = this.site.record(BASELINE_STEP, 'baseline')?.run;
    const failing = baseline?.cases?.filter(({ status }) => status === 'failed').map(({ id }) => id) ?? [];
    return {
      is: { [this.request.role]: true },
      repo: input.repo.name,
      base,
      goal: input.intent.goal,
      isEdict: input.options?.edict !== undefined,
      criteria: input.intent.criteria.map((text, index) => ({ number: index + 1, text })),
      hasCriteria: input.intent.criteria.length > 0,
      submodules: someOf(
        submodules.map(({ path }) => path),
        20,
      ),
      copied: someOf(input.settings.copy?.paths ?? [], 20),
      toolchains: project.toolchains.join(', '),
      setup: project.setupLabel,
      test: project.test,
      baseline: baseline && describeRun(baseline),
      failingAtBase: someOf(failing, 20),
      layout: fenced(layoutOf(files.paths)),
      ...(await conventionsOf(files)),
    };
  }

  private async change(): Promise<object> {
    const { mirror, context } = this.site;
    const { assignment, commit } = this.request;
    if (!SHOWS_DIFF.includes(assignment) || commit === context.base.commit) return {};
    const [patch, stat] = await Promise.all([
      mirror.diff(context.base.commit, commit, ['--unified=10']),
      mirror.diff(context.base.commit, commit, ['--stat=120', '--stat-count=200']),
    ]);
    const [shown, leftOut]: [string[], string[]] = [[], []];
    let room = DIFF_CHARACTERS;
    for (const section of patch.split(/^(?=diff --git )/m)) {
      const file = /^diff --git .* "?b\/(.*?)"?$/m.exec(section)?.[1] ?? '';
      const fits = section.length <= room && !(LOCKFILE.test(file) && section.length > 2000);
      if (fits) room -= section.length;
      (fits ? shown : leftOut).push(fits ? section : file);
    }
    if (leftOut.length > 0) await writeFile(join(this.folder, 'change.diff'), patch, { mode: 0o644 });
    const file = `${INSIDE.brief}/change.diff`;
    return {
      change: {
        stat: fenced(stat),
        diff: fenced(shown.join(''), 'diff'),
        leftOut: someOf(leftOut, 50),
        file,
      },
    };
  }

  private plan(): object {
    const { plan: planStep, planApproved, taskId, earlier = [], conflicts, merged } = this.request;
    const plan = planStep ? (this.site.record(planStep, 'agent')?.result as Plan) : undefined;
    const tasks = schedule(plan?.tasks ?? []).map(({ task, after }) => {
      return {
        ...task,
        files: task.files.join(', '),
        after: after.join(', '),
        brief: clip(task.description, 300),
      };
    });
    const accounts = earlier
      .flatMap((step) => this.site.record(step, 'agent') ?? [])
      .map((record) => ({
        name: record.taskId ? `Task ${record.taskId}` : record.role,
        description: tasks.find(({ id }) => id === record.taskId)?.description,
        files: someOf(record.filesChanged, 20),
        text: clipMiddle(
          record.assignment === 'respond' ? (record.result as Answers).summary : String(record.result),
          ACCOUNT_CHARACTERS,
        ),
      }));
    const others = tasks.filter(({ id }) => id !== taskId);
    return {
      plan: plan && { ...plan, tasks },
      planApproved,
      task: tasks.find(({ id }) => id === taskId),
      others,
      hasOthers: others.length > 0,
      accounts,
      hasAccounts: accounts.length > 0,
      conflicts,
      merged,
    };
  }

  private async objections(): Promise<object> {
    const records = (this.request.objections ?? []).flatMap((step) => this.site.record(step) ?? []);
    return {
      objections: await Promise.all(records.map((record) => this.objection(record))),
      hasObjections: records.length > 0,
    };
  }

  private async objection(record: StepRecord): Promise<object> {
    if (record.kind === 'candidate') return { secrets: { places: record.secrets } };
    if (record.kind === 'agent') {
      const review = record.result as Review;
      return { review: { role: record.role, summary: review.summary, points: objectionsOf(review) } };
    }
    if (record.kind !== 'gate') return {};
    const { proof, logFile } = record;
    const pins = stalePins(proof.upstreams);
    const ways = proof.weakening.filter((way) => !pins.includes(way));
    if (proof.weakening.length > 0)
      return { weakened: ways.length > 0 && { ways }, stale: pins.length > 0 && { pins } };
    if (proof.result !== 'red' || !logFile) return { unproven: !isProven(proof) };
    await copyFile(logFile, join(this.folder, basename(logFile)));
    const output = fenced(clipMiddle(await readLog(logFile), LOG_CHARACTERS));
    return {
      red: {
        result: proof.candidate,
        failures: someOf(proof.newFailures, 30),
        output,
        file: `${INSIDE.brief}/${basename(logFile)}`,
      },
    };
  }

  private async extras(): Promise<object> {
    const { site } = this;
    const { input, base } = site.context;
    const files = await site.baseFiles();
    const excerpt = async (path: string | undefined): Promise<string | undefined> => {
      const text = path && (await files.read(path))?.replace(BADGES, '');
      return text ? fenced(clip(text, README_CHARACTERS)) : undefined;
    };
    switch (this.request.assignment) {
      case 'plan': {
        const named = ({ file }: { file: string }): number =>
          Number(input.intent.goal.includes(basename(file)));
        const past = site.host.blocks
          .before(input.repo.url, site.run)
          .filter(({ file }) => files.tree.has(file));
        const pastBlocks = past.sort((one, other) => named(other) - named(one)).slice(0, PAST_BLOCKS);
        const readme = await excerpt(files.paths.find((path) => /^readme(\.\w+)?$/i.test(path)));
        return { readme, pastBlocks, hasPastBlocks: pastBlocks.length > 0, ...(await memoryFor(site)) };
      }
      case 'merge': {
        const { commit, conflicts = [], merged } = this.request;
        // The base can bring any amount that has no bearing on the conflict.
        const paths = ['--', ...(merged ? conflicts : [])];
        const git = (...args: string[]): Promise<string> =>
          site.mirror.git(['--literal-pathspecs', ...args, ...paths]);
        const [incoming, baseCommits] = await Promise.all([
          git('diff', '--no-ext-diff', '--no-textconv', '--unified=15', `${commit}^`, commit),
          merged ? git('log', '-10', '--format=%B', `refs/remotes/origin/${merged}`, `^${commit}^`) : '',
        ]);
        return {
          incoming: fenced(clipMiddle(incoming, DIFF_CHARACTERS), 'diff'),
          baseCommits: baseCommits && fenced(clip(baseCommits, ACCOUNT_CHARACTERS)),
        };
      }
      case 'changelog':
        return { changelog: await excerpt(findChangelog(files.paths)) };
      case 'describe':
        return {
          subjects: fenced(await site.mirror.git(['log', '-8', '--no-merges', '--format=%s', base.commit])),
        };
      default:
        return {};
    }
  }
}
