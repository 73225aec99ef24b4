import { oneLine } from '../../domain/text.ts';
import { EDICT_STATUSES, edictId } from '../edicts/edict.ts';
import { readEdicts } from '../edicts/read.ts';
import { edictsCited } from '../gameplan.ts';
import type { Examination, Finding } from './finding.ts';

export function edictBookkeeping({ project, settings, workstreams, complete }: Examination): Finding[] {
  if (!settings['edicts.enabled']) return [];
  const { edicts, unreadable } = readEdicts(project.root);
  const cited = new Set(workstreams.flatMap(({ plan }) => edictsCited(plan).map(({ edict }) => edict)));
  const findings: Finding[] = [];
  const report = (name: Finding['name'], message: string, fix: string): void =>
    void findings.push({ name, message, fix, workstreams: [] });

  for (const [index, { number, path, status }] of edicts.entries()) {
    if (!EDICT_STATUSES.includes(status)) {
      const written = status ? `has the status "${oneLine(status, 40)}"` : 'has no Status line';
      const problem = unreadable.find((file) => file.path === path)?.reason ?? `${path} ${written}.`;
      report('edict-bad-status', problem, 'Write "Status:" and one of proposed, accepted or done.');
    }
    if (edicts[index - 1]?.number === number) {
      report(
        'edict-duplicate-number',
        `${edicts[index - 1]!.path} and ${path} share a number.`,
        'Renumber one of them.',
      );
    }
    // A plan that cannot be read may well cite it.
    if (status === 'accepted' && complete && !cited.has(number)) {
      report(
        'edict-not-in-gameplan',
        `Edict ${edictId(number)} is accepted, and no plan cites it.`,
        `Add a phase or a task with --edict ${number}.`,
      );
    }
  }
  return findings;
}
