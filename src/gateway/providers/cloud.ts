import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import type { BaseAnthropic } from '@anthropic-ai/sdk/client';
import { z } from 'zod';
import { logIn, type Provider, type ProviderAnswer, type ProviderRequest, SILENCE_MS } from './provider.ts';

/** What sets one cloud apart. Its client rewrites the path, signs, and turns the reply into the plain API's. */
export interface Cloud {
  client: Pick<BaseAnthropic, 'post'>;
  /** Its name for version 2023-06-01 of the API. */
  firstVersion: string;
  /** Betas that it would refuse the whole request for. */
  refusedBetas: RegExp;
  modelId(model: string): string;
  isRegional(model: string): boolean;
  /** Gets credentials unless it has good ones, and returns their secret parts. */
  credentials(): Promise<(string | null | undefined)[]>;
}

const sentence = z.object({ message: z.string() }).transform(({ message }) => message);
const wrapped = z.object({ error: sentence }).transform(({ error }) => error);
/** Amazon's form, and Google's two. */
const errorSchema = z.union([sentence, wrapped, z.tuple([wrapped]).transform(([first]) => first)]);

/** The SDK throws for every status but success. */
function answerIn(error: unknown): ProviderAnswer | undefined {
  const thrown = error as Error & { status?: number; headers?: Headers; error?: unknown };
  if (!thrown.status || !thrown.headers) return undefined;
  const message = errorSchema.safeParse(thrown.error).data ?? thrown.message;
  return {
    statusCode: thrown.status,
    headers: { ...Object.fromEntries(thrown.headers), 'content-type': 'application/json' },
    body: Readable.from([
      Buffer.from(JSON.stringify({ type: 'error', error: { type: 'api_error', message } })),
    ]),
  };
}

export class CloudProvider implements Provider {
  readonly issued = new Set<string>();

  constructor(private readonly cloud: Cloud) {}

  isRegional(model: string): boolean {
    return this.cloud.isRegional(model);
  }

  async send({ path, headers, body, signal }: ProviderRequest): Promise<ProviderAnswer> {
    const { cloud } = this;
    for (const secret of await logIn(() => cloud.credentials())) if (secret) this.issued.add(secret);
    const asked = JSON.parse(body) as { model: string };
    const { 'anthropic-version': version = '2023-06-01', 'anthropic-beta': betas = '', ...others } = headers;
    const taken = betas.split(/\s*,\s*/).filter((beta) => beta && !cloud.refusedBetas.test(beta));
    try {
      const response = await cloud.client
        .post(path, {
          body: {
            ...asked,
            model: cloud.modelId(asked.model),
            anthropic_version: version === '2023-06-01' ? cloud.firstVersion : version,
          },
          headers: { ...others, 'anthropic-beta': taken.join(',') || null },
          ...{ signal, maxRetries: 0, timeout: SILENCE_MS },
        })
        .asResponse();
      return {
        statusCode: response.status,
        headers: Object.fromEntries(response.headers),
        body: Readable.fromWeb(response.body as ReadableStream),
      };
    } catch (error) {
      const answer = answerIn(error);
      if (!answer) throw error;
      return answer;
    }
  }
}
