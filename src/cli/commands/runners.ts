import { getRunner, listRunners, type RunnerSummary } from '../../client/runners.ts';
import type { Invocation } from '../context.ts';
import { print, table } from '../terminal.ts';

type Given = Invocation<{ repo?: string }>;

function stateOf({ installed, problem }: RunnerSummary): string {
  if (problem) return 'no credentials';
  return installed ? 'ready' : 'fetched on first use';
}

export async function list({ session, options }: Given): Promise<void> {
  const runners = await listRunners(session, options.repo);
  const rolesOf = ({ default: usual, roles }: RunnerSummary): string => {
    if (!usual) return roles.map(({ role }) => role).join(', ') || 'none';
    return runners.some((other) => !other.default && other.roles.length > 0) ? 'all others' : 'all';
  };
  print(options.json, runners, () =>
    table([
      ['RUNNER', 'PROGRAM', 'STATE', 'ROLES'],
      ...runners.map((runner) => [runner.name, runner.description, stateOf(runner), rolesOf(runner)]),
    ]),
  );
}

export async function show({ session, args: [name = ''], options }: Given): Promise<void> {
  const runner = await getRunner(session, name, options.repo);
  print(options.json, runner, () =>
    table([
      ['Runner', runner.name + (runner.default ? ' (the default)' : '')],
      ['Program', runner.description],
      ['State', stateOf(runner)],
      ['Provider', runner.provider ?? runner.problem ?? ''],
      ['Roles', table(runner.roles.map(({ role, model }) => [role, model])) || 'none'],
    ]),
  );
}
