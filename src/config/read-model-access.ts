import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ModelAccess } from '../domain/secrets.ts';
import type { Variables } from './config.ts';
import { keysFor } from './keys-for.ts';
import { readTextFile } from './text-file.ts';
import { badVariable, mergeSources, type Source } from './variables.ts';

type Sources = readonly Source[];

const ANTHROPIC_KEYS = [
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'ANTHROPIC_PROFILE',
  'ANTHROPIC_IDENTITY_TOKEN_FILE',
  'ANTHROPIC_IDENTITY_TOKEN',
];
const AWS_KEYS = [
  'AWS_BEARER_TOKEN_BEDROCK',
  'AWS_ACCESS_KEY_ID',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  'AWS_PROFILE',
];

function isOn(sources: Sources, name: string): boolean {
  const value = mergeSources(sources)[name] ?? '0';
  if (!/^(1|true|yes|on|0|false|no|off)$/i.test(value)) throw badVariable(sources, name, 'must be 1 or 0');
  return /^(1|true|yes|on)$/i.test(value);
}

/** It becomes part of a host's name. */
function regionIn(sources: Sources, name: string): string | undefined {
  const region = mergeSources(sources)[name]?.toLowerCase();
  if (region && !/^[a-z][a-z\d-]*$/.test(region))
    throw badVariable(sources, name, 'is not the name of a region');
  return region;
}

function inHome({ HOME }: Variables, path: string): string | undefined {
  return HOME && join(HOME, path);
}

function readVertex(sources: Sources, variables: Variables): ModelAccess {
  const projectId = variables.ANTHROPIC_VERTEX_PROJECT_ID;
  if (!projectId)
    throw badVariable(sources, 'CLAUDE_CODE_USE_VERTEX', 'needs ANTHROPIC_VERTEX_PROJECT_ID too');
  const named = keysFor(
    sources,
    ['VERTEX_SA_KEY_PATH', 'GOOGLE_APPLICATION_CREDENTIALS'],
    'ANTHROPIC_VERTEX_BASE_URL',
  ).find(Boolean);
  const gcloud = variables.CLOUDSDK_CONFIG ?? inHome(variables, '.config/gcloud');
  const login = gcloud && join(gcloud, 'application_default_credentials.json');
  const keyFile = named ?? (login && existsSync(login) ? login : undefined);
  return {
    baseUrl: variables.ANTHROPIC_VERTEX_BASE_URL,
    vertex: { projectId, keyFile, region: regionIn(sources, 'CLOUD_ML_REGION') ?? 'global' },
  };
}

function readBedrock(sources: Sources, variables: Variables): ModelAccess {
  const [apiKey, accessKeyId, secretAccessKey, sessionToken, profile] = keysFor(
    sources,
    AWS_KEYS,
    'ANTHROPIC_BEDROCK_BASE_URL',
  );
  if (!accessKeyId !== !secretAccessKey) {
    const [given, missing] = accessKeyId ? [AWS_KEYS[1]!, AWS_KEYS[2]] : [AWS_KEYS[2]!, AWS_KEYS[1]];
    throw badVariable(sources, given, `needs ${missing} in the same place`);
  }
  return {
    baseUrl: variables.ANTHROPIC_BEDROCK_BASE_URL,
    bedrock: {
      region: regionIn(sources, 'AWS_REGION') ?? regionIn(sources, 'AWS_DEFAULT_REGION') ?? 'us-east-1',
      apiKey,
      keys: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
      profile,
      credentialsFile: variables.AWS_SHARED_CREDENTIALS_FILE ?? inHome(variables, '.aws/credentials'),
      configFile: variables.AWS_CONFIG_FILE ?? inHome(variables, '.aws/config'),
    },
  };
}

/** Where the Anthropic SDK would look, had it these variables. A named profile that is missing fails on use. */
function findProfile(variables: Variables, named: string | undefined): ModelAccess['profile'] {
  const configHome = variables.XDG_CONFIG_HOME ?? inHome(variables, '.config');
  const folder = variables.ANTHROPIC_CONFIG_DIR ?? (configHome && join(configHome, 'anthropic'));
  if (!folder) return undefined;
  const name = named ?? (readTextFile(join(folder, 'active_config'))?.trim() || 'default');
  return named || existsSync(join(folder, 'configs', `${name}.json`)) ? { folder, name } : undefined;
}

/** In the SDK's order: a key, a token, a named profile, federation, and the active profile. */
function readAnthropic(sources: Sources, variables: Variables): ModelAccess | undefined {
  const [apiKey, authToken, named, tokenFile, token] = keysFor(sources, ANTHROPIC_KEYS, 'ANTHROPIC_BASE_URL');
  // Read with the keys, so that it cannot join an endpoint that is paired with one of them.
  const [subscriptionToken] = keysFor(
    sources,
    ['CLAUDE_CODE_OAUTH_TOKEN', ...ANTHROPIC_KEYS],
    'ANTHROPIC_BASE_URL',
  );
  const common = { subscriptionToken, baseUrl: variables.ANTHROPIC_BASE_URL };
  if (apiKey ?? authToken) return { ...common, apiKey, authToken };
  const federation = {
    ruleId: variables.ANTHROPIC_FEDERATION_RULE_ID,
    organizationId: variables.ANTHROPIC_ORGANIZATION_ID,
    serviceAccountId: variables.ANTHROPIC_SERVICE_ACCOUNT_ID,
    workspaceId: variables.ANTHROPIC_WORKSPACE_ID,
    ...{ tokenFile, token },
  };
  if (!named && federation.ruleId && federation.organizationId && (tokenFile ?? token))
    return { ...common, federation };
  const profile = findProfile(variables, named);
  if (profile) return { ...common, profile, federation };
  return subscriptionToken ? common : undefined;
}

/** The provider that the variables choose, with its credentials and no other's. */
export function readModelAccess(sources: Sources): ModelAccess | undefined {
  const variables = mergeSources(sources);
  const [vertex, bedrock] = [
    isOn(sources, 'CLAUDE_CODE_USE_VERTEX'),
    isOn(sources, 'CLAUDE_CODE_USE_BEDROCK'),
  ];
  if (vertex && bedrock)
    throw badVariable(
      sources,
      'CLAUDE_CODE_USE_VERTEX',
      'and CLAUDE_CODE_USE_BEDROCK are both on. Unset one',
    );
  if (vertex) return readVertex(sources, variables);
  return bedrock ? readBedrock(sources, variables) : readAnthropic(sources, variables);
}
