import { writeFile } from 'node:fs/promises';
import { protectedAmong } from '../domain/protected-paths.ts';
import { someOf } from '../domain/text.ts';
import type { Edit } from '../git/mirror.ts';
import { scanCommits } from '../proof/secret-scan.ts';
import type { Site } from '../steps/site.ts';

/**
 * Unfinished work is pushed with nobody's approval. So edits that would run with the repo's secrets, or that
 * hold one, are taken out of `tree`. They stay in the run's log folder.
 */
export async function withhold(
  site: Site,
  step: string,
  from: string,
  tree: string,
): Promise<{ code: string; note?: string }> {
  const { mirror, run, context } = site;
  const code = await mirror.commit(`${run}/${step}-code`, tree, [from], 'Work');
  const [changed, secrets, before] = await Promise.all([
    mirror.changedFiles(from, code),
    scanCommits(mirror, from, code),
    mirror.tree(from),
  ]);
  const guarded = protectedAmong(changed, context.input.settings.protectedPaths);
  const paths = [...new Set([...guarded, ...secrets.flatMap(({ file }) => file?.path ?? [])])];
  if (paths.length === 0) return { code };
  const file = `${step}-withheld.diff`;
  await writeFile(site.logFile(file), `${await mirror.diff(from, code, ['--binary'], paths)}\n`, {
    mode: 0o600,
  });
  const reasons = [
    ...guarded.map((path) => `${path} (protected)`),
    ...secrets.map(({ description }) => `${description}, which looks like a secret`),
  ];
  return {
    code: await mirror.editTree(
      code,
      paths.map((path): Edit => [path, before.get(path) ?? null]),
    ),
    note: `The edits to these files were not saved: ${someOf(reasons, 20)}. The owner can read them with \`daedalus logs ${run} --file ${file}\`.`,
  };
}
