import { getBrief, runDoctor } from '../../client/memory-health.ts';
import { oneLine, plural } from '../../domain/text.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, say } from '../terminal.ts';

export async function brief({ options }: Call<{ workstream?: string }>): Promise<void> {
  const result = await getBrief(currentProject(options), options);
  print(options.json, result, () => result.text);
}

export async function doctor({ options }: Call): Promise<number> {
  const report = await runDoctor(currentProject(options));
  const entries = report.findings.map(({ name, message, fix, workstreams }) => {
    const whose = workstreams.length === 1 && workstreams[0] !== 'default' ? ` (${workstreams[0]})` : '';
    return `${name}${whose}: ${oneLine(message, 2000)}\n  ${fix}`;
  });
  print(options.json, report, () =>
    [...entries, entries.length ? `\n${plural(entries.length, 'finding')}.` : 'No findings.'].join('\n'),
  );
  for (const note of report.notes) say(note);
  return entries.length > 0 ? 1 : 0;
}
