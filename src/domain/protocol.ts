import type { Plan } from './plan.ts';
import type { RunOptions } from './run-input.ts';
import type { Spend } from './spend.ts';
import type { Action } from './status.ts';

/** The names by which clients, workflows and workers find each other in Temporal. */
export const SHARED_QUEUE = 'agent-tasks';
/** Only workers that have room listen to this one. */
export const ADMISSION_QUEUE = 'daedalus-admission';
export const PIPELINE_WORKFLOW = 'pipelineWorkflow';
export const REVIEW_WORKFLOW = 'reviewWorkflow';
export const RECONSTRUCT_WORKFLOW = 'reconstructWorkflow';
export const SESSION_WORKFLOW = 'sessionWorkflow';
export const SURVEY_WORKFLOW = 'surveyWorkflow';
/** The workflows that are runs: each takes a `RunInput`, and has a status, a log and a budget. */
export const RUN_WORKFLOWS = [
  PIPELINE_WORKFLOW,
  REVIEW_WORKFLOW,
  RECONSTRUCT_WORKFLOW,
  SESSION_WORKFLOW,
  SURVEY_WORKFLOW,
];
export const FOLLOW_UP_WORKFLOW = 'followUpWorkflow';
export const FOLLOW_UP_MEMO = 'follow_up';
export const HOST_WORKFLOW = 'hostWorkflow';
export const SIGNALS = {
  steer: 'steer',
  answer: 'answer',
  abandon: 'abandon',
  move: 'move',
  proven: 'proven',
} as const;
export const STATUS_QUERY = 'status';
/** The host that may act for the run. Null once the run is abandoned, and while it moves. */
export const HOLDER_QUERY = 'holder';
export const STATUS_MEMO = 'status';
export const SEARCH_ATTRIBUTES = {
  run: 'DaedalusRun',
  repo: 'DaedalusRepo',
  phase: 'DaedalusPhase',
} as const;

/** Names the worker that a request to a worker's API is meant for. */
export const HOST_HEADER = 'x-daedalus-host';

export const RUN_ID = /^[a-z0-9]{8}$/;
export const MAX_STEERING_CHARACTERS = 8000;
export const MAX_STEERING_MESSAGES = 100;

export function workQueue(host: string): string {
  return `daedalus-${host}-work`;
}

export function controlQueue(host: string): string {
  return `daedalus-${host}-control`;
}

/** One for each pull request, whichever runs have pushed to it. */
export function followUpWorkflowId(pullRequestUrl: string): string {
  return `follow-up-${pullRequestUrl.replace(/^\w+:\/\//, '').slice(-200)}`;
}

export function hostWorkflowId(host: string): string {
  return `worker-${host}`;
}

/** Takes a run away from a host. It names that host, so a repeat does not move the run again. */
export interface Move {
  from: string;
  /** The host's last word on it, which is newer than the workflow's. */
  spend: Spend;
}

/** It names its inbox item, so it can never answer a later one. */
export interface Answer {
  item: string;
  action: Action;
  /** Reaches the agents as steering. */
  text?: string;
  /** Who answered, for the log. */
  by?: string;
  budgetUsd?: number;
  dailyBudgetUsd?: number;
  /** Takes the place of the plan that waits for approval. */
  plan?: Plan;
  planFile?: RunOptions['planFile'];
}
