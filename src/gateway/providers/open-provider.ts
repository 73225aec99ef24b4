import type { Dispatcher } from 'undici';
import type { ModelAccess } from '../../domain/secrets.ts';
import { AnthropicProvider } from './anthropic.ts';
import { CloudProvider } from './cloud.ts';
import { logIn, type Provider } from './provider.ts';
import { wireOf } from './wire.ts';

/** A vendor's libraries are loaded only for those who use that vendor. */
export function openProvider(access: ModelAccess, dispatcher: Dispatcher): Promise<Provider> {
  const { vertex, bedrock, profile, federation, baseUrl } = access;
  return logIn(async () => {
    if (vertex) {
      const { openVertex } = await import('./vertex.ts');
      return new CloudProvider(await openVertex(vertex, baseUrl, wireOf(dispatcher)));
    }
    if (bedrock) {
      const { openBedrock } = await import('./bedrock.ts');
      return new CloudProvider(openBedrock(bedrock, baseUrl, wireOf(dispatcher)));
    }
    const login = profile
      ? (await import('./profile.ts')).openProfile(profile, access, dispatcher)
      : federation && (await import('./federation.ts')).openFederation(access, dispatcher);
    return new AnthropicProvider(access, dispatcher, login);
  });
}
