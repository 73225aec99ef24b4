import { APIConnectionError, APIError, CredentialsError } from '@anthropic-ai/sdk';
import { z } from 'zod';
import type { Config } from '../config/config.ts';
import { messageOf } from '../domain/errors.ts';
import { describeAccess } from '../domain/model-access.ts';
import { redact } from '../domain/redact.ts';
import { oneLine } from '../domain/text.ts';
import { causeOf } from '../gateway/cause.ts';
import { wireOf } from '../gateway/providers/wire.ts';
import { proxyDispatcher } from '../util/proxy-dispatcher.ts';
import { clientFallback, createClient } from './client.ts';
import type { ModelOptions } from './model.ts';

const errorBodySchema = z.object({ error: z.object({ message: z.string() }) });

/** Chat's way to the model. With neither a key nor a token, the SDK looks for a saved profile. */
export async function connect(
  { secrets, variables }: Config,
  model: string,
): Promise<Pick<ModelOptions, 'client' | 'model' | 'serverFallback'>> {
  const access = secrets.model ?? {};
  const dispatcher = proxyDispatcher(variables);
  if (access.vertex ?? access.bedrock) {
    const { providerFetch } = await import('../gateway/providers/provider-fetch.ts');
    const fetch = providerFetch(access, dispatcher);
    return { model, client: createClient({ apiKey: 'unused', fetch, middleware: [clientFallback(model)] }) };
  }
  const { apiKey, authToken } = access;
  const client = createClient({
    // They may come from a .env file, which the SDK does not read.
    ...(apiKey ? { apiKey } : authToken ? { authToken } : { profile: variables.ANTHROPIC_PROFILE }),
    baseURL: variables.ANTHROPIC_BASE_URL,
    fetch: wireOf(dispatcher),
  });
  return { client, model, serverFallback: true };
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
  if (status === 401 || error instanceof CredentialsError) {
    const cause = /^Could not resolve authentication/.test(detail) ? '' : `\n${detail}`;
    const access = secrets.model ?? {};
    const advice =
      (access.vertex ?? access.bedrock)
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
