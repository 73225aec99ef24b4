import { checkReconstruction, gatherReconstruction, type GatherRequest } from '../../client/reconstruct.ts';
import { oneLine, plural, someOf } from '../../domain/text.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, say } from '../terminal.ts';

export const NO_GAP =
  'The window has no commits, so there is nothing to reconstruct. --since looks further back.';

export function formatUncited(uncited: string[]): string[] {
  const hashes = uncited.map((sha) => sha.slice(0, 10));
  return hashes.length > 0
    ? [`No entry cites ${plural(hashes.length, 'commit')}: ${someOf(hashes, 50)}`]
    : [];
}

export async function gather({ options }: Call<GatherRequest>): Promise<void> {
  const { bundle, file } = await gatherReconstruction({
    ...options,
    cwd: process.cwd(),
    env: currentProject(options).env,
  });
  const { commits, window, settings, notes } = bundle;
  notes.forEach(say);
  print(options.json, { ...bundle, file }, () => {
    if (!file) return NO_GAP;
    const low = commits.filter(({ score }) => score < settings.score_threshold).length;
    const diffs = commits.filter(({ diff }) => diff !== undefined).length;
    return [
      `${plural(commits.length, 'commit')}${window.author ? ` by ${window.author}` : ''}, from ${commits[0]!.date} to ${commits.at(-1)!.date}`,
      `Scored under ${settings.score_threshold}: ${low}. With their diff: ${diffs}`,
      `Bundle: ${file}`,
    ].join('\n');
  });
}

export async function check({ args: [file], options }: Call<{ workstream?: string }>): Promise<number> {
  const checked = await checkReconstruction(file!, { ...options, cwd: process.cwd() });
  const { ok, errors, commits, uncited } = checked;
  print(options.json, checked, () =>
    [
      ok
        ? `The proposal passes, and cites ${commits - uncited.length} of ${plural(commits, 'commit')}.`
        : `The proposal has ${plural(errors.length, 'error')}:`,
      ...errors.map((error) => `  - ${oneLine(error, 3000)}`),
      ...formatUncited(uncited),
    ].join('\n'),
  );
  return ok ? 0 : 1;
}
