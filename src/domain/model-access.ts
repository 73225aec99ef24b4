import type { RunnerName } from './run-input.ts';
import { type ModelAccess, NO_MODEL_KEY } from './secrets.ts';

export type ProviderKind = 'anthropic' | 'subscription' | 'vertex' | 'bedrock';

export interface AccessDescription {
  kind: ProviderKind;
  place: string;
  credential: string;
  /** What to check when it does not work. */
  variables: string;
}

/** A subscription is for Claude Code alone, which prefers it. Undefined if nothing is left for this runner. */
export function accessFor(access: ModelAccess | undefined, runner: RunnerName): ModelAccess | undefined {
  if (!access?.subscriptionToken) return access;
  const { subscriptionToken, ...rest } = access;
  if (runner === 'claude') return { subscriptionToken, baseUrl: access.baseUrl };
  return (rest.apiKey ?? rest.authToken ?? rest.profile ?? rest.federation) ? rest : undefined;
}

/** Why `accessFor` gave nothing. */
export function whyNoAccess(access: ModelAccess | undefined, runner: RunnerName): string {
  return access
    ? `CLAUDE_CODE_OAUTH_TOKEN serves only the claude runner. For the ${runner} runner, set ANTHROPIC_API_KEY too.`
    : NO_MODEL_KEY;
}

function credentialOf({
  subscriptionToken,
  profile,
  federation,
  apiKey,
}: ModelAccess): [name: string, source: string] {
  if (subscriptionToken) return ['the subscription token', 'CLAUDE_CODE_OAUTH_TOKEN'];
  if (profile) return [`the profile ${profile.name}`, 'the profile (`ant auth login` renews it)'];
  if (federation) return ['the federated identity', 'the identity token, ANTHROPIC_FEDERATION_RULE_ID'];
  return apiKey ? ['the key', 'ANTHROPIC_API_KEY'] : ['the token', 'ANTHROPIC_AUTH_TOKEN'];
}

export function describeAccess(access: ModelAccess): AccessDescription {
  const { vertex, bedrock, subscriptionToken, baseUrl } = access;
  if (vertex) {
    return {
      kind: 'vertex',
      place: `Vertex AI (${vertex.projectId}, ${vertex.region})`,
      credential: 'the Google login',
      variables: 'VERTEX_SA_KEY_PATH or your gcloud login, ANTHROPIC_VERTEX_PROJECT_ID and CLOUD_ML_REGION',
    };
  }
  if (bedrock) {
    const source = bedrock.apiKey
      ? 'AWS_BEARER_TOKEN_BEDROCK'
      : bedrock.keys
        ? 'AWS_ACCESS_KEY_ID'
        : 'AWS_PROFILE';
    return {
      kind: 'bedrock',
      place: `Bedrock (${bedrock.region})`,
      credential: 'the AWS login',
      variables: `${source}, AWS_REGION and your access to the model`,
    };
  }
  const [credential, source] = credentialOf(access);
  return {
    kind: subscriptionToken ? 'subscription' : 'anthropic',
    place: baseUrl ? new URL(baseUrl).origin : 'The Anthropic API',
    credential,
    variables: `${source} and ANTHROPIC_BASE_URL`,
  };
}
