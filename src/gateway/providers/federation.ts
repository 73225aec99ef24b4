import {
  identityTokenFromFile,
  identityTokenFromValue,
} from '@anthropic-ai/sdk/lib/credentials/identity-token';
import { oidcFederationProvider } from '@anthropic-ai/sdk/lib/credentials/oidc-federation';
import { TokenCache } from '@anthropic-ai/sdk/lib/credentials/token-cache';
import type { Dispatcher } from 'undici';
import type { ModelAccess } from '../../domain/secrets.ts';
import { digest } from '../../util/digest.ts';
import { ANTHROPIC_URL, type Login } from './anthropic.ts';
import { wireOf } from './wire.ts';

/** All steps share one exchange, since an issuer's token may be good for only one. */
const caches = new Map<string, TokenCache>();

/** Workload identity federation from variables alone. Its token stays in memory. */
export function openFederation({ federation = {}, baseUrl }: ModelAccess, dispatcher: Dispatcher): Login {
  const {
    ruleId = '',
    organizationId = '',
    serviceAccountId,
    workspaceId,
    tokenFile,
    token = '',
  } = federation;
  const key = digest([federation, baseUrl]);
  const exchange = oidcFederationProvider({
    identityTokenProvider: tokenFile ? identityTokenFromFile(tokenFile) : identityTokenFromValue(token),
    ...{ federationRuleId: ruleId, organizationId, serviceAccountId, workspaceId },
    baseURL: (baseUrl ?? ANTHROPIC_URL).replace(/\/+$/, ''),
    fetch: wireOf(dispatcher),
  });
  if (!caches.has(key)) caches.set(key, new TokenCache(exchange));
  return { tokens: caches.get(key)! };
}
