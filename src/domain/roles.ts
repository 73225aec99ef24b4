export const PIPELINE_ROLES = [
  'planner',
  'implementer',
  'merger',
  'qa',
  'reviewer',
  'security',
  'architect',
  'red_team',
  'changelog',
  'pr_author',
] as const;

/** Those who review a pull request side by side, and what a report calls them. */
export const REVIEWER_NAMES = {
  pr_conventions: 'conventions',
  pr_context: 'deep context',
  pr_surface: 'surface scan',
  pr_history: 'history',
  pr_feedback: 'earlier feedback',
  pr_comments: 'code comments',
} as const;

export type PullReviewer = keyof typeof REVIEWER_NAMES;
export const PULL_REVIEWERS = Object.keys(REVIEWER_NAMES) as PullReviewer[];
export const REVIEW_ROLES = [...PULL_REVIEWERS, 'pr_scorer'] as const;

/** Their files are in `agents/memory/`. */
export const MEMORY_ROLES = ['mnemosyne', 'momus'] as const;

export const SESSION_ROLE = 'autonomous';

export const ROLES = [...PIPELINE_ROLES, ...REVIEW_ROLES, ...MEMORY_ROLES, 'foreman', SESSION_ROLE] as const;

export type Role = (typeof ROLES)[number];

/** Code gives out write access, so no agent file can widen it. */
export function mayWrite(role: Role): boolean {
  return role === 'implementer' || role === 'qa' || role === 'merger' || role === SESSION_ROLE;
}
