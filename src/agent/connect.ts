import { APIConnectionError, APIError } from '@anthropic-ai/sdk';
import { z } from 'zod';
import type { Config } from '../config/config.ts';
import { KeyError, messageOf } from '../domain/errors.ts';
import { accessFor, describeAccess } from '../domain/model-access.ts';
import { redact } from '../domain/redact.ts';
import { oneLine } from '../domain/text.ts';
import { causeOf } from '../gateway/cause.ts';
import { wireOf } from '../gateway/providers/wire.ts';
import { proxyDispatcher } from '../util/proxy-dispatcher.ts';
import { clientFallback, createClient } from './client.ts';
import type { ModelOptions } from './model.ts';

const errorBodySchema = z.object({ error: z.object({ message: z.string() }) });

/** Chat's way to the model. A login goes the gateway's way, so that chat and a run never spend one refresh token twice. */
export async function connect(
  { secrets, variables }: Config,
  model: string,
): Promise<Pick<ModelOptions, 'client' | 'model' | 'serverFallback'>> {
  const access = accessFor(secrets.model, 'native');
  if (!access) throw new KeyError(secrets.model ? 'A subscription token serves only the claude runner.' : '');
  const dispatcher = proxyDispatcher(variables);
  const { apiKey, authToken, baseUrl } = access;
  if (apiKey ?? authToken) {
    const key = apiKey ? { apiKey } : { authToken };
    return {
      model,
      client: createClient({ ...key, baseURL: baseUrl, fetch: wireOf(dispatcher) }),
      serverFallback: true,
    };
  }
  const { providerFetch } = await import('../gateway/providers/provider-fetch.ts');
  const isCloud = Boolean(access.vertex ?? access.bedrock);
  const middleware = isCloud ? [clientFallback(model)] : [];
  const client = createClient({ apiKey: 'unused', fetch: providerFetch(access, dispatcher), middleware });
  return { model, client, serverFallback: !isCloud };
}

/** The request itself is at fault, so sending it again cannot help. */
export function isRejectedRequest(error: unknown): boolean {
  return error instanceof APIError && (error.status === 400 || error.status === 413);
}

/** What went wrong with a request, and what to do about it. */
export function explainFailure(error: unknown, { secrets }: Config): string {
  const failed = error instanceof APIError ? (error as APIError) : undefined;
  const status = failed?.status;
  const sentence = errorBodySchema.safeParse(failed?.error).data?.error.message ?? messageOf(error);
  const detail = oneLine(redact(sentence, secrets), 400);
  if (status === 401 || error instanceof KeyError) {
    const cause = detail && `\n${detail}`;
    const access = secrets.model ?? {};
    const advice =
      (access.vertex ?? access.bedrock ?? (!access.profile && access.federation))
        ? `Check ${describeAccess(access).variables}`
        : 'Set ANTHROPIC_API_KEY or run `ant auth login`';
    return `No valid credentials. ${advice}, then start again.${cause}`;
  }
  if (status === 429) return `Rate limited. Wait a minute, and try again.\n${detail}`;
  if (error instanceof APIConnectionError)
    return `The API cannot be reached. Check the network and ANTHROPIC_BASE_URL.\n${redact(causeOf(error.cause ?? error), secrets)}`;
  if (status === undefined) return detail;
  if (status >= 500) return `API error ${status}: ${detail}\nThis usually passes. Try again shortly.`;
  return `API error ${status}: ${detail}${status === 400 || status === 404 ? '\nIf the model is at fault, check DAEDALUS_MODEL.' : ''}`;
}
