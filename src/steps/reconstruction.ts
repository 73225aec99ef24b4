import { writeFile } from 'node:fs/promises';
import { readTextFile } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import {
  claimsOf,
  type Critique,
  type Draft,
  judgementOf,
  PROPOSAL_SCHEMA,
  type Reconstruction,
  RECONSTRUCTION_FILE,
} from '../domain/reconstruction.ts';
import { MEMORY_ROLES } from '../domain/roles.ts';
import type { RunInput } from '../domain/run-input.ts';
import { NO_MODEL_KEY } from '../domain/secrets.ts';
import { oneLine, plural, someOf } from '../domain/text.ts';
import { writeTextFile } from '../memory/edit-file.ts';
import { findProject, localPathOf, type Project } from '../memory/project.ts';
import { checkProposal, MAX_BUNDLE_BYTES } from '../memory/reconstruct/check.ts';
import { type Bundle, reconstructionPath } from '../memory/reconstruct/gather.ts';
import { type Imported, importProposal } from '../memory/reconstruct/import.ts';
import { allOrNothing } from '../util/all-or-nothing.ts';
import { AgentFiles } from './definition.ts';
import type { Host } from './host.ts';
import { readMaterial, saveMaterial } from './material.ts';
import { openRemote } from './open-remote.ts';
import { readerEnvironment, readerSite } from './reader-site.ts';
import { evidenceOf } from './reconstruction-evidence.ts';
import type { Site } from './site.ts';
import { fenced } from './templates.ts';

export const EVIDENCE = 'evidence';

export interface ReconstructionResult extends Imported {
  /** Its file. */
  proposal: string;
  critique: string;
}

/** What a check or a critique found. The material tells the next agent of it. */
export interface Verdict {
  material: string;
  /** Empty if nothing stands against the draft. */
  objections: string;
}

type Evidence = ReturnType<typeof evidenceOf>;

/** Takes in the bundle that the client gathered, and the commits that it names. */
export async function openReconstruction(host: Host, input: RunInput, signal: AbortSignal): Promise<Site> {
  const { id, repo, options, settings } = input;
  if (!host.secrets(id).model) throw new InputError(NO_MODEL_KEY);
  const text = readTextFile(options!.bundle!, MAX_BUNDLE_BYTES);
  if (text === undefined)
    throw new InputError(
      `The worker has no file ${options!.bundle}. A reconstruction needs a worker on the checkout’s own machine.`,
    );
  const bundle = JSON.parse(text) as Bundle;
  const { to } = bundle.window;
  const { remote } = await openRemote(host, input, signal);
  const [environment] = await allOrNothing([
    readerEnvironment(host, input),
    host.mirrors.inTurn(repo.url, async () => {
      await host.mirrors.of(repo.url).ensureCreated();
      await remote.fetchCommit(to, `refs/daedalus/${id}/window`);
    }),
  ]);
  const site = await readerSite(
    host,
    { input, environment, base: { branch: 'window', commit: to }, start: to },
    signal,
  );
  const agents = new AgentFiles(host.config.configDir, await site.baseFiles());
  await Promise.all(MEMORY_ROLES.map((role) => agents.definition(role, settings)));
  await saveMaterial(site, EVIDENCE, evidenceOf(bundle));
  await host.sites.save(site.context);
  return site;
}

function projectOf({ host, context }: Site): Project {
  return findProject(context.input.repo.url, host.config.variables);
}

function resultOf<T>(site: Site, step: string): T {
  return site.record(step, 'agent')!.result as T;
}

/** The window is the bundle's, whatever the agent says. */
function proposalOf(site: Site, draft: string): Reconstruction & Pick<Evidence, 'window'> {
  const { window, evidence_scope } = readMaterial<Evidence>(site, EVIDENCE)!;
  const bundle = reconstructionPath('bundle', window);
  return { schema: PROPOSAL_SCHEMA, bundle, window, evidence_scope, ...resultOf<Draft>(site, draft) };
}

async function verdictOn(
  site: Site,
  step: string,
  draft: Draft,
  objections: string[],
  values = {},
): Promise<Verdict> {
  await saveMaterial(site, step, {
    ...readMaterial(site, EVIDENCE),
    draft: fenced(JSON.stringify(draft, null, 1), 'json'),
    labels: claimsOf(draft)
      .map(({ label }) => label)
      .join(', '),
    faults: objections,
    ...values,
  });
  return { material: step, objections: oneLine(someOf(objections, 5), 2000) };
}

export async function checkDraft(site: Site, step: string): Promise<Verdict> {
  const { ok, errors, uncited, commits } = await checkProposal(projectOf(site), proposalOf(site, step));
  const text = ok
    ? `The proposal passes its check, and cites ${commits - uncited.length} of ${plural(commits, 'commit')}.`
    : `The proposal fails its check: ${oneLine(someOf(errors, 3), 400)}`;
  site.emit({ type: 'note', text }, `${step}-checked`);
  const hashes = uncited.map((sha) => sha.slice(0, 10));
  return verdictOn(site, step, resultOf(site, step), errors, { uncited: someOf(hashes, 300) });
}

export function weighCritique(site: Site, draftStep: string, step: string): Promise<Verdict> {
  const [draft, critique] = [resultOf<Draft>(site, draftStep), resultOf<Critique>(site, step)];
  const doubts = claimsOf(draft)
    .map((claim) => judgementOf(critique, claim))
    .filter(({ verdict }) => verdict !== 'holds')
    .map(({ entry, verdict, evidence }) => `${entry} is ${verdict}: ${evidence}`);
  return verdictOn(site, step, draft, doubts, { criticised: true });
}

/** Saves the proposal in the checkout, and adds its entries to those that are pending. Returns that in a line. */
export async function importDraft(site: Site, draft: string, review: string): Promise<string> {
  const project = projectOf(site);
  const proposal = { ...proposalOf(site, draft), critique: resultOf<Critique>(site, review) };
  const file = localPathOf(
    project,
    reconstructionPath('proposal', proposal.window).replace(/\.json$/, `-${site.run}.json`),
  );
  await writeTextFile(file, `${JSON.stringify(proposal, null, 2)}\n`);
  const imported = await importProposal(project, file);
  const result: ReconstructionResult = { proposal: file, critique: proposal.critique.summary, ...imported };
  await writeFile(site.logFile(RECONSTRUCTION_FILE), JSON.stringify(result, null, 2));
  return `Added ${plural(imported.added.length, 'proposal')}, to apply or drop with \`daedalus gameplan -w ${imported.workstream} pending\``;
}
