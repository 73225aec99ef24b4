import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { GoogleAuth, type JWTInput } from 'google-auth-library';
import { readJsonFile } from '../../config/text-file.ts';
import type { ModelAccess } from '../../domain/secrets.ts';
import type { Cloud } from './cloud.ts';
import { vertexModelId } from './model-ids.ts';

export async function openVertex(
  { projectId, region, keyFile }: NonNullable<ModelAccess['vertex']>,
  baseUrl: string | undefined,
  wire: typeof fetch,
): Promise<Cloud> {
  const credentials = keyFile ? (readJsonFile(keyFile) as JWTInput | undefined) : undefined;
  if (keyFile && !credentials) throw new Error(`${keyFile} is missing or empty.`);
  const authClient = await new GoogleAuth({
    ...{ projectId, credentials },
    scopes: 'https://www.googleapis.com/auth/cloud-platform',
    clientOptions: { transporterOptions: { fetchImplementation: wire } },
  }).getClient();
  return {
    // With null and not undefined, the client leaves the worker's own variables alone.
    client: new AnthropicVertex({ projectId, region, authClient, baseURL: baseUrl ?? null, fetch: wire }),
    firstVersion: 'vertex-2023-10-16',
    refusedBetas: /^(oauth|prompt-caching)-/,
    modelId: vertexModelId,
    isRegional: () => region !== 'global',
    credentials: async () => [(await authClient.getAccessToken()).token],
  };
}
