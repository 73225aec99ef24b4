import { InputError } from '../domain/errors.ts';
import type { AgentOverride, RunSettings } from '../domain/run-input.ts';
import type { Config } from './config.ts';
import { homeOf, resolvePath } from './paths.ts';
import { type RepoSettings, repoSettingsSchema } from './repo-schema.ts';

type Names = Partial<Record<keyof RepoSettings, string>>;

const VARIABLES: Names = {
  base_branch: 'DAEDALUS_BASE_BRANCH',
  agent_branch: 'DAEDALUS_AGENT_BRANCH',
  forge: 'DAEDALUS_PR_PROVIDER',
  budget_usd: 'DAEDALUS_BUDGET_USD',
  concurrency: 'DAEDALUS_CONCURRENCY',
  runner: 'DAEDALUS_RUNNER',
  sandbox: 'DAEDALUS_SANDBOX',
};
const FLAGS: Names = { base_branch: '--base-branch', agent_branch: '--agent-branch', budget_usd: '--budget' };

export function settingsFromVariables({ variables }: Config): RepoSettings {
  const values = Object.entries(VARIABLES).map(([field, name]) => [field, variables[name]] as const);
  return parseNamed(Object.fromEntries(values), VARIABLES);
}

export function settingsFromFlags(flags: {
  baseBranch?: string;
  agentBranch?: string;
  budgetUsd?: number;
}): RepoSettings {
  const { baseBranch, agentBranch, budgetUsd } = flags;
  return parseNamed(
    {
      base_branch: baseBranch || undefined,
      agent_branch: agentBranch || undefined,
      budget_usd: budgetUsd?.toFixed(9),
    },
    FLAGS,
  );
}

function parseNamed(values: Record<string, string | undefined>, names: Names): RepoSettings {
  const result = repoSettingsSchema.safeParse(values);
  if (result.success) return result.data;
  const problems = result.error.issues.map(
    ({ path, message }) => `${names[path[0] as keyof Names]} ${message}`,
  );
  throw new InputError(problems.join('\n'));
}

/** Names each variable that takes the place of a field of the repo's entry. */
export function overrideNotes(flags: RepoSettings, variables: RepoSettings, entry: RepoSettings): string[] {
  return (Object.keys(VARIABLES) as (keyof RepoSettings)[])
    .filter((field) => !flags[field] && variables[field] && entry[field] && variables[field] !== entry[field])
    .map((field) => `${VARIABLES[field]} overrides the ${field} of the repo's entry.`);
}

/** The first layer wins, field by field. Paths that are excluded or protected add up. */
export function mergeSettings(layers: readonly RepoSettings[]): RepoSettings {
  const roles = new Set(layers.flatMap(({ agents }) => Object.keys(agents ?? {})));
  const agents = [...roles].map((role): [string, AgentOverride] => [
    role,
    firstOfEach(layers.map((layer) => layer.agents?.[role])),
  ]);
  const all = (field: 'git_exclude' | 'protected_paths'): string[] => [
    ...new Set(layers.toReversed().flatMap((layer) => layer[field] ?? [])),
  ];
  return {
    ...firstOfEach(layers),
    git_exclude: all('git_exclude'),
    protected_paths: all('protected_paths'),
    limits: firstOfEach(layers.map(({ limits }) => limits)),
    agents: Object.fromEntries(agents),
  };
}

function firstOfEach<T extends object>(layers: readonly (T | undefined)[]): Partial<T> {
  const entries = layers.toReversed().flatMap((layer) => Object.entries(layer ?? {}));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Partial<T>;
}

export function toRunSettings(
  settings: RepoSettings,
  config: Config,
  defaultAgentBranch: string,
): RunSettings {
  if (settings.image !== undefined && settings.sandbox === 'bubblewrap') {
    throw new InputError(
      'The repo names an image, which bubblewrap cannot run. Use the docker sandbox, or remove image.',
    );
  }
  const agentBranch = settings.agent_branch ?? defaultAgentBranch;
  if (agentBranch === settings.base_branch) {
    throw new InputError(
      `The agent branch and the base branch are both ${agentBranch}. Name another agent branch.`,
    );
  }
  return {
    baseBranch: settings.base_branch,
    agentBranch,
    setup: settings.setup,
    test: settings.test,
    image: settings.image && imageOf(settings.image, homeOf(config.variables)),
    sandbox: settings.sandbox,
    egress: settings.egress ?? [],
    gitExclude: settings.git_exclude ?? [],
    submodules: settings.submodules ?? true,
    protectedPaths: settings.protected_paths ?? [],
    changelog: settings.changelog ?? true,
    bumpVersion: settings.bump_version ?? true,
    followUp:
      settings.follow_up === false
        ? undefined
        : {
            rounds: settings.follow_up_rounds ?? 5,
            bots: settings.review_bots ?? [],
            merge: settings.merge ?? 'never',
            mergeMethod: settings.merge_method ?? 'squash',
          },
    budgetUsd: settings.budget_usd ?? 20,
    dailyBudgetUsd: config.dailyBudgetUsd ?? 200,
    concurrency: settings.concurrency ?? 8,
    limits: {
      memoryMb: settings.limits?.memory_mb ?? 4096,
      cpus: settings.limits?.cpus ?? 2,
      processes: settings.limits?.processes ?? 1024,
    },
    model: config.variables.CLAUDE_MODEL,
    runner: settings.runner,
    agents: settings.agents ?? {},
  };
}

function imageOf(image: string, home: string): string {
  if (image.startsWith('~/')) return resolvePath(image, home, home);
  // An image's name has no capitals, so this can only be a file.
  return !/^\.?\//.test(image) && /(Docker|Container)file[^/:]*$/.test(image) ? `./${image}` : image;
}
