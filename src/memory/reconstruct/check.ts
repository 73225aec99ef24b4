import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import * as z from 'zod';
import { readTextFile } from '../../config/text-file.ts';
import { InputError, messageOf } from '../../domain/errors.ts';
import {
  type Claim,
  claimsOf,
  proposalSchema,
  type Reconstruction,
  type Window,
  windowSchema,
} from '../../domain/reconstruction.ts';
import { someOf } from '../../domain/text.ts';
import { commitsNamed, HASH, hashesIn, lookUp } from '../commit-names.ts';
import { parseJsonFile } from '../edit-file.ts';
import { checkedId, checkedTitle, foldStatus, sameId } from '../fields.ts';
import { type Gameplan, tasksOf } from '../gameplan.ts';
import { filesOf, localPathOf, MAX_MEMORY_FILE_BYTES, type Project } from '../project.ts';
import { isOpenItem, readRoadmap, ROADMAP_STATUSES, type RoadmapItem } from '../roadmap.ts';
import { readWorkstream, selectWorkstream } from '../workstreams.ts';
import { commitsIn } from './window.ts';

export const MAX_BUNDLE_BYTES = 256 * 1024 * 1024;

export interface Checked {
  ok: boolean;
  workstream: string;
  entries: number;
  errors: string[];
  /** How many commits the window has, and those that no entry cites. They do not fail the check. */
  commits: number;
  uncited: string[];
}

interface Citation {
  by: string;
  text: string;
  /** A file may be one that only these commits had. */
  commits?: string[];
}

const bundleSchema = z.object({ window: windowSchema, commits: z.array(z.object({ sha: z.string() })) });

export function readProposal(file: string): Reconstruction {
  const text = readTextFile(file, MAX_MEMORY_FILE_BYTES);
  if (text === undefined) throw new InputError(`${file} does not exist. Name a proposal’s file.`);
  return parseJsonFile(file, text, proposalSchema);
}

/** A proposal cannot widen its own window while its bundle is there. */
async function windowFor(
  project: Project,
  proposal: Reconstruction,
): Promise<{ window: Window; commits: string[] }> {
  const file = proposal.bundle && localPathOf(project, proposal.bundle.replace(`${project.root}/`, ''));
  if (file && existsSync(file)) {
    const { window, commits } = parseJsonFile(file, readTextFile(file, MAX_BUNDLE_BYTES), bundleSchema);
    return { window, commits: commits.map(({ sha }) => sha) };
  }
  const { window } = proposal;
  if (!window)
    throw new InputError('The proposal has no `window`, and no `bundle` that exists. Give it one of them.');
  return { window, commits: await commitsIn(project, window) };
}

/** Why the plan would refuse a new entry. */
function refusalOf({ kind, id, title }: Claim): string | undefined {
  try {
    if (kind === 'phase' || kind === 'task') void [checkedId(id, kind), checkedTitle(title)];
  } catch (error) {
    return `cannot be added. ${messageOf(error)}`;
  }
}

function ruleErrors(claim: Claim, plan: Gameplan, roadmap: RoadmapItem[]): string[] {
  const { kind, id, confidence, basis, commits, files } = claim;
  const status = foldStatus(claim.status);
  const isTask = tasksOf(plan).some(({ task }) => sameId(task.id, id));
  const isCited = commits.length > 0 || (basis === 'outside-git' && files.length > 0);
  const statuses: readonly string[] = [...ROADMAP_STATUSES, 'needs_confirmation'];
  return [
    refusalOf(claim),
    status === 'done' &&
      confidence !== 'shown' &&
      `is done, but only ${confidence}. Done needs "shown"; otherwise use needs-confirmation.`,
    confidence !== 'unknown' && !isCited && `is ${confidence}, but cites no commit.`,
    status === 'needs_confirmation' &&
      !claim.cheapest_check?.trim() &&
      'needs confirmation, but has no cheapest_check.',
    kind === 'update' && !isTask && 'is no task of the plan. A new task belongs in a phase.',
    kind === 'task' && isTask && 'has the id of a task in the plan. Use a new id, or put it in updates.',
    kind === 'roadmap' && !roadmap.some((item) => sameId(item.id, id)) && 'is not on the roadmap.',
    kind === 'roadmap' &&
      !statuses.includes(status) &&
      `has the status "${claim.status}". Use one of ${ROADMAP_STATUSES.join(', ')}.`,
  ].flatMap((error) => (error ? [`${claim.label} ${error}`] : []));
}

function coverageErrors(proposal: Reconstruction, claims: Claim[], roadmap: RoadmapItem[]): string[] {
  const labels = claims.map(({ label }) => label.toLowerCase());
  const named = [...proposal.roadmap.map(({ item }) => item), ...proposal.roadmap_unchanged];
  const missed = roadmap
    .filter((item) => isOpenItem(item) && !named.some((id) => sameId(id, item.id)))
    .map(({ id }) => id);
  return [
    ...claims
      .filter((_, index) => labels.indexOf(labels[index]!) < index)
      .map(({ label }) => `${label} is there twice.`),
    ...proposal.conflicts
      .filter(({ sources }) => new Set(sources).size < 2)
      .map(({ about }) => `The conflict about "${about}" needs two sources.`),
    ...(missed.length > 0
      ? [`These open roadmap items are in neither roadmap nor roadmap_unchanged: ${someOf(missed, 200)}.`]
      : []),
  ];
}

function citationsIn(
  proposal: Reconstruction,
  claims: Claim[],
  ids: string[],
): Record<'hashes' | 'files', Citation[]> {
  const sources = proposal.conflicts.flatMap(({ about, sources }) =>
    sources.map((text) => ({ by: `The conflict about "${about}"`, text: text.trim() })),
  );
  const inProse = ({ title, text }: Claim): string[] =>
    hashesIn(`${title}\n${text}`).filter((word) => !ids.includes(word));
  return {
    hashes: [
      ...claims.flatMap((claim) =>
        [...claim.commits, ...inProse(claim)].map((text) => ({ by: claim.label, text: text.trim() })),
      ),
      ...proposal.context_commits.map((text) => ({ by: 'context_commits', text: text.trim() })),
      ...sources.filter(({ text }) => HASH.test(text)),
    ],
    files: [
      ...claims.flatMap(({ label, files, commits }) => files.map((text) => ({ by: label, text, commits }))),
      ...proposal.files.map((text) => ({ by: 'files', text })),
      ...sources.filter(({ text }) => !HASH.test(text)),
    ],
  };
}

/** Holds a proposal against the repository, the plan and the roadmap. It calls no model. */
export async function checkProposal(
  project: Project,
  proposal: Reconstruction,
  flag?: string,
): Promise<Checked> {
  const { window, commits } = await windowFor(project, proposal);
  const workstream = selectWorkstream(project, flag ?? window.workstream ?? undefined);
  const memory = filesOf(project);
  const [{ plan }, roadmap, claims] = [
    readWorkstream(memory, workstream),
    readRoadmap(memory),
    claimsOf(proposal),
  ];
  const ids = [...claims, ...roadmap, ...tasksOf(plan).map(({ task }) => task)].map(({ id }) => id);
  const { hashes, files } = citationsIn(proposal, claims, ids);

  const pathIn = ({ text }: Citation): string => posix.normalize(text.trim().replace(/:\d+(-\d+)?$/, ''));
  const places = (file: Citation): string[] =>
    /^(\/|\.\.(\/|$)|\.\/?$)/.test(pathIn(file))
      ? []
      : [window.to, ...(file.commits ?? []).flatMap((sha) => [sha, `${sha}^`])].map(
          (sha) => `${sha}:${pathIn(file)}`,
        );
  const [named, known] = await Promise.all([
    commitsNamed(
      project,
      hashes.map(({ text }) => text),
    ),
    lookUp(project, files.flatMap(places)),
  ]);
  const shaOf = (hash: string): string | undefined => named.get(hash.trim());
  const allowed = new Set([...commits, ...proposal.context_commits.map(shaOf)]);
  const isReal = (file: Citation): boolean =>
    places(file).some((place) => known.has(place) || existsSync(join(project.root, pathIn(file))));

  const errors = [
    ...claims.flatMap((claim) => ruleErrors(claim, plan, roadmap)),
    ...hashes.flatMap(({ by, text }) => {
      const sha = shaOf(text);
      if (!sha) return `${by} cites ${text}, which is not the hash of a commit here.`;
      return allowed.has(sha)
        ? []
        : `${by} cites ${text}, which is outside the window and not in context_commits.`;
    }),
    ...files
      .filter((file) => !isReal(file))
      .map(({ by, text }) => `${by} cites ${text}, which is no file here.`),
    ...coverageErrors(proposal, claims, roadmap),
  ];
  const cited = new Set(hashes.filter(({ by }) => by !== 'context_commits').map(({ text }) => shaOf(text)));
  return {
    ok: errors.length === 0,
    workstream,
    entries: claims.length,
    errors: [...new Set(errors)],
    commits: commits.length,
    uncited: commits.filter((sha) => !cited.has(sha)),
  };
}
