import { InputError } from '../domain/errors.ts';
import type { Variables } from './config.ts';

/** The environment, or one `.env` file. It holds no empty value. */
export interface Source {
  name: string;
  values: Variables;
  /** The line that sets each variable, for a file. */
  lines?: ReadonlyMap<string, number>;
}

/** A number as people type a sum of money. */
export const AMOUNT = /^\$?(\d{1,9}(\.\d+)?|\.\d+)$/;

export const PATH_VARIABLES = [
  'ANTHROPIC_CONFIG_DIR',
  'ANTHROPIC_IDENTITY_TOKEN_FILE',
  'AWS_CONFIG_FILE',
  'AWS_SHARED_CREDENTIALS_FILE',
  'GOOGLE_APPLICATION_CREDENTIALS',
  'VERTEX_SA_KEY_PATH',
  'DAEDALUS_DATA_DIR',
  'DAEDALUS_CONFIG_DIR',
  'DAEDALUS_LOG_DIR',
  'DAEDALUS_TICKETS_DIR',
  'DAEDALUS_TOOLS_DIR',
  'DAEDALUS_REPOS_FILE',
];

export const KEY_VARIABLES = [
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'ANTHROPIC_IDENTITY_TOKEN',
  'CLAUDE_CODE_OAUTH_TOKEN',
  'AWS_BEARER_TOKEN_BEDROCK',
  'GITHUB_TOKEN',
  'GH_TOKEN',
  'AZURE_DEVOPS_EXT_PAT',
  'AZURE_DEVOPS_PAT',
  'GITLAB_TOKEN',
  'GITEA_TOKEN',
  'PUSHOVER_APP_TOKEN',
  'PUSHOVER_USER_KEY',
  'DAEDALUS_API_TOKEN',
];

export const URL_VARIABLES = [
  'ANTHROPIC_BASE_URL',
  'ANTHROPIC_BEDROCK_BASE_URL',
  'ANTHROPIC_VERTEX_BASE_URL',
  'GITHUB_API_URL',
  'GITLAB_URL',
  'GITEA_URL',
  'SLACK_WEBHOOK_URL',
  'PUSHOVER_API_URL',
  'EVENT_WEBHOOK_URL',
  'TEMPORAL_UI_URL',
  'DAEDALUS_API_URL',
];

/** A name in a `.env` file that is nearly one of these is taken for a slip. */
export const KNOWN_VARIABLES = [
  ...PATH_VARIABLES,
  ...KEY_VARIABLES,
  ...URL_VARIABLES,
  'ANTHROPIC_FEDERATION_RULE_ID',
  'ANTHROPIC_ORGANIZATION_ID',
  'ANTHROPIC_PROFILE',
  'ANTHROPIC_SERVICE_ACCOUNT_ID',
  'ANTHROPIC_VERTEX_PROJECT_ID',
  'ANTHROPIC_WORKSPACE_ID',
  'AWS_ACCESS_KEY_ID',
  'AWS_DEFAULT_REGION',
  'AWS_PROFILE',
  'AWS_REGION',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  'CLOUD_ML_REGION',
  'CLAUDE_CODE_USE_BEDROCK',
  'CLAUDE_CODE_USE_VERTEX',
  'CLAUDE_IMAGE',
  'CLAUDE_MODEL',
  'CLAUDE_QA_IMAGE',
  'DAEDALUS_AGENT_BRANCH',
  'DAEDALUS_API_ADDRESS',
  'DAEDALUS_BASE_BRANCH',
  'DAEDALUS_BASE_IMAGE',
  'DAEDALUS_BUDGET_USD',
  'DAEDALUS_BUILD_NETWORK',
  'DAEDALUS_CONCURRENCY',
  'DAEDALUS_DAILY_BUDGET_USD',
  'DAEDALUS_LOG_LEVEL',
  'DAEDALUS_MAX_AGENTS',
  'DAEDALUS_MAX_RUNS',
  'DAEDALUS_MODEL',
  'DAEDALUS_PR_PROVIDER',
  'DAEDALUS_RUNNER',
  'DAEDALUS_SANDBOX',
  'EVENT_WEBHOOK_SECRET',
  'GITHUB_APP_ID',
  'GITHUB_APP_PRIVATE_KEY',
  'TARGET_REPO_URL',
  'TEMPORAL_ADDRESS',
  'TEMPORAL_API_KEY',
  'TEMPORAL_NAMESPACE',
  'TEMPORAL_UI_PORT',
];

/** The first source wins. */
export function mergeSources(sources: readonly Source[]): Variables {
  return Object.fromEntries(sources.toReversed().flatMap(({ values }) => Object.entries(values)));
}

/** The error names where the variable was set, and never its value. */
export function badVariable(sources: readonly Source[], name: string, problem: string): InputError {
  const source = sources.find(({ values }) => values[name] !== undefined);
  const place = source?.lines ? `${source.name}:${source.lines.get(name)}: ` : '';
  return new InputError(`${place}${name} ${problem}.`);
}
