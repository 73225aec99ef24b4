import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AnthropicConfig } from '@anthropic-ai/sdk/core/credentials';
import { resolveCredentialsFromConfig } from '@anthropic-ai/sdk/lib/credentials/credential-chain';
import { TokenCache } from '@anthropic-ai/sdk/lib/credentials/token-cache';
import type { Dispatcher } from 'undici';
import { z } from 'zod';
import { readJsonFile } from '../../config/text-file.ts';
import type { ModelAccess } from '../../domain/secrets.ts';
import { exclusively } from '../../util/background.ts';
import { digest } from '../../util/digest.ts';
import { ANTHROPIC_URL, type Login } from './anthropic.ts';
import { wireOf } from './wire.ts';

const profileSchema = z.looseObject({
  base_url: z.string().optional(),
  authentication: z.looseObject({ type: z.string(), credentials_path: z.string().optional() }),
});

/** As in the SDK, the file wins over the variables. */
function filledIn(
  saved: z.infer<typeof profileSchema>,
  given: NonNullable<ModelAccess['federation']>,
): AnthropicConfig {
  const authentication = {
    federation_rule_id: given.ruleId,
    service_account_id: given.serviceAccountId,
    identity_token: given.tokenFile && { source: 'file', path: given.tokenFile },
    ...saved.authentication,
  };
  return {
    organization_id: given.organizationId,
    workspace_id: given.workspaceId,
    ...saved,
    authentication,
  } as AnthropicConfig;
}

/** The SDK reads and refreshes the tokens. It is told which profile, since a worker serves many shells. */
export function openProfile(
  { folder, name }: NonNullable<ModelAccess['profile']>,
  { baseUrl, federation = {} }: ModelAccess,
  dispatcher: Dispatcher,
): Login {
  const file = join(folder, 'configs', `${name}.json`);
  const saved = profileSchema.safeParse(readJsonFile(file)).data;
  if (!saved) throw new Error(`${file} is missing, or is not a profile.`);
  if (baseUrl && saved.base_url && new URL(baseUrl).origin !== new URL(saved.base_url).origin)
    throw new Error(
      `The profile ${name} is for ${saved.base_url}, and ANTHROPIC_BASE_URL names another host.`,
    );
  const tokenFile = (saved.authentication.credentials_path ??= join(folder, 'credentials', `${name}.json`));
  const { provider, extraHeaders } = resolveCredentialsFromConfig(filledIn(saved, federation), {
    baseURL: baseUrl ?? ANTHROPIC_URL,
    fetch: wireOf(dispatcher),
  });
  // A refresh token serves once, and agents start side by side.
  const lock = join(tmpdir(), `daedalus-login-${digest(tokenFile)}`);
  const tokens = new TokenCache((options) => exclusively(lock, () => provider(options)));
  return { baseUrl: saved.base_url, headers: extraHeaders, tokens };
}
