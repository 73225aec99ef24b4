import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Context, MiddlewareHandler } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { HTTPException } from 'hono/http-exception';
import { LRUCache } from 'lru-cache';
import type { WebEnv } from './api/route.ts';

export const COOKIE = 'daedalus_session';
const WRONG_TOKENS = { allowed: 5, withinMs: 60_000 };
/** Browsers keep no cookie for longer. */
const LONGEST_LOGIN_S = 400 * 24 * 3600;

export interface Login {
  isOver(): boolean;
}

function hashOf(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** Who has shown the token. A cookie is worth nothing once it expires, its owner logs out, or the server stops. */
export class Logins {
  private readonly endsAt = new LRUCache<string, number>({ max: 1000 });
  private readonly failures = new LRUCache<string, number[]>({ max: 10_000 });
  private readonly seconds: number;

  constructor(
    private readonly token: string,
    expiryHours: number,
  ) {
    this.seconds = Math.min(Math.ceil(expiryHours * 3600), LONGEST_LOGIN_S);
  }

  logIn(context: Context<WebEnv>, token: string): void {
    this.check(context, token);
    const id = randomBytes(32).toString('base64url');
    this.endsAt.set(id, Date.now() + this.seconds * 1000);
    const { origin = '', 'x-forwarded-proto': scheme } = context.req.header();
    const secure = scheme === 'https' || origin.startsWith('https:');
    setCookie(context, COOKIE, id, { httpOnly: true, sameSite: 'Strict', maxAge: this.seconds, secure });
  }

  logOut(context: Context): void {
    this.endsAt.delete(deleteCookie(context, COOKIE) ?? '');
  }

  readonly required: MiddlewareHandler<WebEnv> = (context, next) => {
    const token =
      /^Bearer (.*)/i.exec(context.req.header('authorization') ?? '')?.[1] ?? context.req.query('token');
    const id = getCookie(context, COOKIE) ?? '';
    const login = { isOver: () => (this.endsAt.get(id) ?? 0) <= Date.now() };
    if (token !== undefined) this.check(context, token);
    else if (login.isOver()) throw new HTTPException(401, { message: 'Log in with the access token.' });
    else context.set('login', login);
    return next();
  };

  /** While an address is held off, the right token is refused too, or guessing could go on. */
  private check(context: Context<WebEnv>, token: string): void {
    const address = context.env.incoming.socket.remoteAddress ?? '';
    const recent = (this.failures.get(address) ?? []).filter((at) => at > Date.now() - WRONG_TOKENS.withinMs);
    if (recent.length >= WRONG_TOKENS.allowed) {
      const seconds = Math.ceil((recent[0]! + WRONG_TOKENS.withinMs - Date.now()) / 1000);
      context.header('retry-after', String(seconds));
      throw new HTTPException(429, { message: `Too many wrong tokens. Try again in ${seconds} seconds.` });
    }
    if (timingSafeEqual(hashOf(token.trim()), hashOf(this.token))) return;
    this.failures.set(address, [...recent, Date.now()]);
    throw new HTTPException(401, {
      message: 'That is not the access token. It is `auth-token` in config.json.',
    });
  }
}
