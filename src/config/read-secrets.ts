import type { Secrets } from '../domain/secrets.ts';
import { keysFor } from './keys-for.ts';
import { findGitHubCli, readGitHubApp } from './read-github-login.ts';
import { readModelAccess } from './read-model-access.ts';
import { mergeSources, type Source } from './variables.ts';

export function readSecrets(sources: readonly Source[]): Secrets {
  const variables = mergeSources(sources);
  const model = readModelAccess(sources);
  const [appKey, ...github] = keysFor(
    sources,
    ['GITHUB_APP_PRIVATE_KEY', 'GITHUB_TOKEN', 'GH_TOKEN'],
    'GITHUB_API_URL',
  );
  const [gitlab] = keysFor(sources, ['GITLAB_TOKEN'], 'GITLAB_URL');
  const [gitea] = keysFor(sources, ['GITEA_TOKEN'], 'GITEA_URL');
  const azure = keysFor(sources, ['AZURE_DEVOPS_EXT_PAT', 'AZURE_DEVOPS_PAT']);
  // Temporal's client takes its key from the variables, so the pair is only checked here.
  keysFor(sources, ['TEMPORAL_API_KEY'], 'TEMPORAL_ADDRESS');

  const secrets: Secrets = {};
  if (model) secrets.model = model;
  const githubToken = github.find(Boolean);
  const app = appKey || !githubToken ? readGitHubApp(sources) : undefined;
  if (app ?? githubToken) secrets.github = { token: githubToken, app, apiUrl: variables.GITHUB_API_URL };
  else secrets.githubCli = findGitHubCli(variables);
  if (gitlab) secrets.gitlab = { token: gitlab, apiUrl: variables.GITLAB_URL };
  if (gitea) secrets.gitea = { token: gitea, apiUrl: variables.GITEA_URL };
  const azureToken = azure.find(Boolean);
  if (azureToken) secrets.azure = { token: azureToken };
  if (variables.SLACK_WEBHOOK_URL) secrets.slack = { url: variables.SLACK_WEBHOOK_URL };
  const [token] = keysFor(sources, ['PUSHOVER_APP_TOKEN'], 'PUSHOVER_API_URL');
  const user = variables.PUSHOVER_USER_KEY;
  if (token && user) secrets.pushover = { token, user, url: variables.PUSHOVER_API_URL };
  if (variables.EVENT_WEBHOOK_URL) {
    secrets.webhook = { url: variables.EVENT_WEBHOOK_URL, signingSecret: variables.EVENT_WEBHOOK_SECRET };
  }
  return secrets;
}
