import { getForemanStatus, showProgramme } from '../../client/foreman-status.ts';
import { programmeNames } from '../../client/programme-files.ts';
import type { Invocation } from '../context.ts';
import { formatCascade, formatForeman, formatProgramme } from '../format-programme.ts';
import { print, say } from '../terminal.ts';

const orders = (): Promise<typeof import('../../client/foreman.ts')> => import('../../client/foreman.ts');

export async function show({ session, args: [name], options }: Invocation): Promise<void> {
  const report = await showProgramme(session, name);
  print(options.json, report, () => formatProgramme(report));
}

export async function status({ session, args: [name], options }: Invocation): Promise<void> {
  const names = name === undefined ? programmeNames(session.config) : [name];
  const reports = await Promise.all(names.map((each) => getForemanStatus(session, each)));
  print(
    options.json,
    reports.length === 1 ? reports[0] : reports,
    () =>
      reports.map(formatForeman).join('\n\n') ||
      'There is no programme. Make one with `daedalus programmes create NAME`.',
  );
}

export async function start({
  session,
  args: [programme],
  options,
}: Invocation<{ interval?: number; settle?: number; budget?: number }>): Promise<void> {
  const request = {
    programme,
    intervalSeconds: options.interval,
    settleSeconds: options.settle,
    budgetUsd: options.budget,
  };
  const started = await (await orders()).startForeman(session, request);
  for (const note of started.notes) say(`Note: ${note}`);
  if (started.renewed) say('This Foreman was at work already, and now has these settings and keys.');
  const name = started.plan.programme;
  print(
    options.json,
    started,
    () =>
      `The Foreman of ${name} is at work in the background. ${started.message} Stop it with \`daedalus foreman stop ${name}\`.`,
  );
}

export async function stop({ session, args: [programme], options }: Invocation): Promise<void> {
  const stopped = await (await orders()).stopForeman(session, programme);
  print(
    options.json,
    stopped,
    () => `The Foreman of ${stopped.plan.programme} starts nothing more. Its open runs go on.`,
  );
}

export async function cascade({
  session,
  args: [name = ''],
  options,
}: Invocation<{ dryRun?: boolean }>): Promise<void> {
  const { cascadeNow, previewCascade } = await orders();
  if (options.dryRun) {
    const steps = await previewCascade(session, name);
    return print(options.json, steps, () => formatCascade(steps));
  }
  for (const note of (await cascadeNow(session, name)).notes) say(`Note: ${note}`);
  const report = await getForemanStatus(session, name);
  print(options.json, report, () => formatForeman(report));
}
