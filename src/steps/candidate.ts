import { commitMessage } from '../domain/commit-message.ts';
import { protectedAmong } from '../domain/protected-paths.ts';
import { type ChangeType, releaseOf } from '../domain/routing.ts';
import type { Edit } from '../git/mirror.ts';
import { Snapshot } from '../git/snapshot.ts';
import { maskSecrets, scanCommits } from '../proof/secret-scan.ts';
import { findChangelog, releaseEdits } from '../release/changelog.ts';
import { doneEdict, withEdictDone } from './edicts.ts';
import type { CandidateRecord } from './records.ts';
import type { Site } from './site.ts';

export interface CandidateRequest {
  run: string;
  step: string;
  work: string;
  /** The step that wrote the changelog's entry. */
  changelog?: string;
  changeType: ChangeType;
  after: string[];
}

/** A secret that a later commit took out would still be pushed, so such a history becomes one commit. */
async function withoutBuriedSecrets(
  site: Site,
  { step, work }: CandidateRequest,
): Promise<{ work: string; secrets: string[] }> {
  const { mirror, context, run } = site;
  const places = await scanCommits(mirror, context.start, work);
  if (places.length === 0) return { work, secrets: [] };
  const tree = await mirror.tree(work);
  const standing = places.filter(({ file }) => file && tree.get(file.path)?.id === file.blob);
  const secrets = [...new Set(standing.map(({ description }) => description))];
  if (standing.length === places.length) return { work, secrets };
  const { title, ref } = context.input.intent;
  const message = commitMessage('implementer', await maskSecrets(title), ref);
  return { work: await mirror.commit(`${run}/${step}-squashed`, work, [context.start], message), secrets };
}

async function withChangelog(site: Site, request: CandidateRequest, work: string): Promise<string> {
  const { mirror, context, run } = site;
  const entry = request.changelog && site.record(request.changelog, 'agent')?.result;
  if (typeof entry !== 'string') return work;
  const [before, files] = await Promise.all([site.baseFiles(), Snapshot.of(mirror, work)]);
  // A ticket can ask for an entry of its own, and a branch that is continued can have one already.
  const changelog = (await before.resolve(findChangelog(before.paths) ?? '')) ?? '';
  if (files.tree.get(changelog)?.id !== before.tree.get(changelog)?.id) return work;
  const date = new Date().toISOString().slice(0, 10);
  const edits = await releaseEdits(files, {
    entry: await maskSecrets(entry),
    date,
    ...releaseOf(request.changeType),
    ...(!context.input.settings.bumpVersion && { bump: 'none' }),
  });
  if (edits.length === 0) return work;
  const tree = await mirror.editTree(
    work,
    await Promise.all(
      edits.map(async ({ path, text }): Promise<Edit> => [(await files.resolve(path)) ?? path, text]),
    ),
  );
  const message = commitMessage('changelog', 'Record the change', context.input.intent.ref);
  return mirror.commit(`${run}/${request.step}`, tree, [work], message);
}

/** Makes the complete commit that is then tested, reviewed and pushed. */
export async function makeCandidate(site: Site, request: CandidateRequest): Promise<CandidateRecord> {
  const startedAt = new Date().toISOString();
  const { work, secrets } = await withoutBuriedSecrets(site, request);
  const [logged, edict] = await Promise.all([withChangelog(site, request, work), doneEdict(site)]);
  const commit = edict ? await withEdictDone(site, request.step, logged, edict) : logged;
  const { start, input } = site.context;
  const changed = (await site.mirror.changedFiles(start, commit)).filter((path) => path !== edict?.path);
  const record: CandidateRecord = {
    ...{ kind: 'candidate', step: request.step, after: request.after, commit, work, secrets },
    protectedFiles: protectedAmong(changed, input.settings.protectedPaths),
    startedAt,
    endedAt: new Date().toISOString(),
  };
  await site.saveRecord(record);
  return record;
}
