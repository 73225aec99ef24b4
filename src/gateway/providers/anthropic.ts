import type { TokenCache } from '@anthropic-ai/sdk/lib/credentials/token-cache';
import { type Dispatcher, request } from 'undici';
import type { ModelAccess } from '../../domain/secrets.ts';
import { logIn, type Provider, type ProviderAnswer, type ProviderRequest, SILENCE_MS } from './provider.ts';

export const ANTHROPIC_URL = 'https://api.anthropic.com';
const OAUTH_BETA = 'oauth-2025-04-20';

/** A source of short-lived tokens. */
export interface Login {
  baseUrl?: string;
  headers?: Record<string, string>;
  tokens: TokenCache;
}

function withOAuth(headers: Record<string, string>, token: string): Record<string, string> {
  const betas = new Set([...(headers['anthropic-beta']?.split(',') ?? []), OAUTH_BETA]);
  return { ...headers, authorization: `Bearer ${token}`, 'anthropic-beta': [...betas].join(',') };
}

/** The Anthropic API, or a proxy that speaks it. */
export class AnthropicProvider implements Provider {
  readonly issued = new Set<string>();

  constructor(
    private readonly access: ModelAccess,
    private readonly dispatcher: Dispatcher,
    private readonly login?: Login,
  ) {}

  get url(): string {
    return (this.access.baseUrl ?? this.login?.baseUrl ?? ANTHROPIC_URL).replace(/\/+$/, '');
  }

  isRegional(): boolean {
    return false;
  }

  async send(asked: ProviderRequest, method = 'POST'): Promise<ProviderAnswer> {
    const answer = await this.sendOnce(asked, method);
    if (answer.statusCode !== 401 || !this.login) return answer;
    // A token can be revoked before it expires.
    await answer.body.dump();
    this.login.tokens.invalidate();
    return this.sendOnce(asked, method);
  }

  private async sendOnce(
    { path, headers, body, signal }: ProviderRequest,
    method: string,
  ): Promise<Dispatcher.ResponseData> {
    return request(this.url + path, {
      ...{ method, body, signal, dispatcher: this.dispatcher },
      headers: await this.sign(headers),
      headersTimeout: SILENCE_MS,
      bodyTimeout: SILENCE_MS,
    });
  }

  private async sign(headers: Record<string, string>): Promise<Record<string, string>> {
    const { apiKey, authToken, subscriptionToken } = this.access;
    if (subscriptionToken) return withOAuth(headers, subscriptionToken);
    if (apiKey) return { ...headers, 'x-api-key': apiKey };
    if (!this.login) return { ...headers, authorization: `Bearer ${authToken}` };
    const { tokens } = this.login;
    const token = await logIn(() => tokens.getToken());
    this.issued.add(token);
    return withOAuth({ ...headers, ...this.login.headers }, token);
  }
}
