import { text } from 'node:stream/consumers';
import { type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { describeAccess } from '../../domain/model-access.ts';
import { redact } from '../../domain/redact.ts';
import type { ModelAccess } from '../../domain/secrets.ts';
import { oneLine } from '../../domain/text.ts';
import { causeOf } from '../cause.ts';
import { AnthropicProvider } from './anthropic.ts';
import { openProvider } from './open-provider.ts';
import { LoginError, type Provider, type ProviderAnswer } from './provider.ts';

const PATIENCE_MS = 10_000;

/** Listing models is free. The clouds have no such list, and count tokens for free. */
function probe(provider: Provider, model: string): Promise<ProviderAnswer> {
  const common = { headers: { 'anthropic-version': '2023-06-01' }, signal: AbortSignal.timeout(PATIENCE_MS) };
  if (provider instanceof AnthropicProvider)
    return provider.send({ ...common, path: '/v1/models?limit=1', body: '' }, 'GET');
  const body = JSON.stringify({ model, messages: [{ role: 'user', content: 'Hello' }] });
  return provider.send({ ...common, path: '/v1/messages/count_tokens', body });
}

/** Tries the credentials without spending anything. Throws if they do not work. */
export async function checkProvider(
  access: ModelAccess,
  model: string,
  dispatcher: Dispatcher = new EnvHttpProxyAgent(),
): Promise<string | { warning: string }> {
  const { place, credential, variables } = describeAccess(access);
  let provider: Provider | undefined;
  const clean = (message: string): string =>
    oneLine(redact(message, { model: access }, provider?.issued), 300);
  let answer: ProviderAnswer;
  try {
    provider = await openProvider(access, dispatcher);
    answer = await probe(provider, model);
  } catch (error) {
    const trouble =
      error instanceof LoginError ? error.message : `${place} cannot be reached: ${causeOf(error)}.`;
    throw new Error(`${clean(trouble)} Check ${variables}.`, { cause: error });
  }
  const { statusCode } = answer;
  const said = clean(await text(answer.body));
  if (statusCode === 200) return `${place} accepts ${credential}`;
  // These may be allowed to send messages, and nothing else.
  const isNarrow = access.subscriptionToken ?? /bedrock:CountTokens/.test(said);
  if (statusCode === 401 || (statusCode === 403 && !isNarrow))
    throw new Error(`${place} rejects ${credential} (${statusCode}). Check ${variables}.`);
  return { warning: `${place} answered ${statusCode} to a free request, so ${credential} is untested.` };
}
