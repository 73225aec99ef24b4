import type { Round } from './follow-up.ts';
import type { Plan } from './plan.ts';
import type { Funder } from './programme-budget.ts';
import type { Survey } from './programme-tickets.ts';
import type { MergeMethod } from './pull-request.ts';
import type { Upstream } from './upstream.ts';
import type { SessionOptions } from './schedule.ts';

export const FORGE_KINDS = ['github', 'azure', 'gitlab', 'gitea', 'none'] as const;
export type ForgeKind = (typeof FORGE_KINDS)[number];

export const SANDBOX_KINDS = ['docker', 'bubblewrap'] as const;
export type SandboxKind = (typeof SANDBOX_KINDS)[number];

export const RUNNER_NAMES = ['claude', 'copilot', 'native'] as const;
export type RunnerName = (typeof RUNNER_NAMES)[number];
export const DEFAULT_RUNNER: RunnerName = 'claude';

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

/** What the user asked for. */
export interface Intent {
  /** One line, for lists and commit subjects. */
  title: string;
  /** The whole request, as agents read it. */
  goal: string;
  criteria: string[];
  /** The `Intent-Ref` trailer: `AB#<id>`, `issue-<number>`, the ticket file's stem, or `run-<id>` for an ad-hoc goal. */
  ref: string;
  /** The Azure Boards work item that the pull request links. */
  workItem?: string;
  /** The issue or work item that it was read from. */
  issue?: { number: number; url: string };
}

export interface RepoRef {
  /** The alias, or a short name taken from the URL or the folder. */
  name: string;
  /** Where to fetch and push: a URL without credentials, or an absolute path. */
  url: string;
  forge: ForgeKind;
}

export interface AgentOverride {
  runner?: RunnerName;
  model?: string;
  effort?: Effort;
}

export const MERGE_RULES = ['never', 'approved', 'green'] as const;

export interface FollowUpSettings {
  rounds: number;
  /** Bots whose remarks count. */
  bots: string[];
  merge: (typeof MERGE_RULES)[number];
  mergeMethod: MergeMethod;
  /** It only moves the pins when the run's upstreams have merged. */
  onlyPins?: boolean;
}

/** Settings are fixed when a run starts, and enter Temporal's history, so none is secret. */
export interface RunSettings {
  /** Left out: the remote's default branch. */
  baseBranch?: string;
  agentBranch: string;
  /** Left out: detected from the base commit. An empty `setup` means that there is none. */
  setup?: string;
  test?: string;
  /** An image name, or the path of a Dockerfile: absolute on the host, or `./…` inside the repo. */
  image?: string;
  /** Left out: Docker when an engine answers, otherwise bubblewrap. */
  sandbox?: SandboxKind;
  /** Further `host`, `host:port` or `*.domain` destinations that sandboxes may reach. */
  egress: string[];
  gitExclude: string[];
  submodules: boolean;
  /** Ignored files and folders of a clone, for every workspace. The run's host reads them. */
  copy?: { clone: string; paths: string[] };
  /** The user's own clones, where the memory and the dissents that are not committed lie. The registered one comes first. */
  clones?: string[];
  /** `DAEDALUS_WORKSTREAM`, as it was where the run was started. */
  workstream?: string;
  protectedPaths: string[];
  changelog: boolean;
  /** False: the changelog's entry goes under Unreleased, and no version changes. */
  bumpVersion: boolean;
  /** Left out: nobody stays with the pull request. */
  followUp?: FollowUpSettings;
  budgetUsd: number;
  /** The run spends nothing once all runs of the day have spent this much. */
  dailyBudgetUsd: number;
  /** How many tasks of the run work at once. */
  concurrency: number;
  limits: { memoryMb: number; cpus: number; processes: number };
  /** `CLAUDE_MODEL`: replaces each role's default model, but not a model that the user set for a role. */
  model?: string;
  /** For each role that names no runner of its own. Left out: `claude`. */
  runner?: RunnerName;
  agents: Record<string, AgentOverride>;
}

export interface RunInput {
  /** Short, and unique for each run. */
  id: string;
  intent: Intent;
  repo: RepoRef;
  settings: RunSettings;
  options?: RunOptions;
}

export interface RunOptions {
  approvePlan?: boolean;
  approveDiff?: boolean;
  /** A change of medium or high risk waits for approval. */
  approveRisky?: boolean;
  /** Who approved `plan`. */
  approvedBy?: string;
  /** The number of the edict that the run builds. */
  edict?: number;
  /** The id of the gameplan's task that it builds. */
  task?: string;
  /** `agentBranch` exists, and the run builds on it. */
  continues?: boolean;
  /** The pull request whose branch is this run's base. Once it is merged, this run's takes over its base. */
  stackedOn?: number;
  /** The run reviews this pull request, and changes nothing. */
  review?: { number: number; post: boolean };
  /** The run reconstructs the history that this file holds, and changes nothing. */
  bundle?: string;
  round?: Round;
  /** The other repos of a programme that its sandboxes can read. */
  upstreams?: Upstream[];
  survey?: Survey;
  /** It shares a budget with other runs, and asks for more when its part is spent. */
  funder?: Funder;
  /** The run is an autonomous session. */
  session?: SessionOptions;
  /** A plan that a person wrote. */
  plan?: Plan;
  /** Where it was read from, and a digest of it, by which an edit is noticed. */
  planFile?: { path: string; digest: string };
}
