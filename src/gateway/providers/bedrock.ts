import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import type { ModelAccess } from '../../domain/secrets.ts';
import type { Cloud } from './cloud.ts';
import { bedrockModelId } from './model-ids.ts';

export function openBedrock(
  { region, apiKey, keys, profile, credentialsFile, configFile }: NonNullable<ModelAccess['bedrock']>,
  baseUrl: string | undefined,
  wire: typeof fetch,
): Cloud {
  // With a profile named, the chain skips the keys of whichever shell started the worker.
  const identity: ReturnType<typeof defaultProvider> = keys
    ? () => Promise.resolve(keys)
    : defaultProvider({
        profile: profile ?? 'default',
        filepath: credentialsFile,
        configFilepath: configFile,
        ignoreCache: true,
        clientConfig: { region },
      });
  return {
    client: new AnthropicBedrock({
      awsRegion: region,
      baseURL: baseUrl ?? `https://bedrock-runtime.${region}.amazonaws.com`,
      apiKey: apiKey ?? null,
      providerChainResolver: () => Promise.resolve(identity),
      fetch: wire,
    }),
    firstVersion: 'bedrock-2023-05-31',
    refusedBetas: /^(oauth|prompt-caching|claude-code|effort)-/,
    modelId: (model) => bedrockModelId(model, region),
    isRegional: (model) => !/(^|\/)global\./.test(bedrockModelId(model, region)),
    credentials: async () => {
      if (apiKey) return [];
      const { secretAccessKey, sessionToken } = await identity();
      return [secretAccessKey, sessionToken];
    },
  };
}
