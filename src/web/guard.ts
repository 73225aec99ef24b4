import { hostname } from 'node:os';
import type { Context, MiddlewareHandler } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { NONCE, secureHeaders } from 'hono/secure-headers';
import ipaddr from 'ipaddr.js';

function addressIn(name: string): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  const bare = name.replace(/^\[(.*)\]$/, '$1');
  return ipaddr.isValid(bare) ? ipaddr.process(bare) : undefined;
}

export function isLoopback(name: string): boolean {
  return name.toLowerCase() === 'localhost' || addressIn(name)?.range() === 'loopback';
}

export function isFromElsewhere({ req }: Context): boolean {
  return !['none', 'same-origin'].includes(req.header('sec-fetch-site') ?? 'none');
}

/**
 * A page elsewhere can make a browser send requests here, under its own name too once it points that at this
 * machine. So the name must be known, and only this server's own pages may ask. No page can repoint an address.
 */
export function ownPagesOnly(listensOn: string, allowed: string[]): MiddlewareHandler {
  const isOpen = !isLoopback(listensOn);
  const names = [...allowed, ...(isOpen ? [listensOn, hostname(), `${hostname()}.local`] : [])].map((name) =>
    name.toLowerCase(),
  );
  return (context, next) => {
    const { host = '', origin } = context.req.header();
    const name = /^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/.exec(host.toLowerCase())?.[1] ?? '';
    if (!(isLoopback(name) || names.includes(name) || (isOpen && addressIn(name))))
      throw new HTTPException(403, { message: 'This host name is not known. Name it with --allow-host.' });
    const isOwn = origin === undefined || [`http://${host}`, `https://${host}`].includes(origin);
    // A link from elsewhere may open a page, which holds no data.
    const isPage = context.req.method === 'GET' && !context.req.path.startsWith('/api/');
    if (!isOwn || (!isPage && isFromElsewhere(context)))
      throw new HTTPException(403, { message: 'Requests from other sites are refused.' });
    return next();
  };
}

export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    // The terminal writes style sheets of its own.
    styleSrc: ["'self'", NONCE],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'self'"],
    frameAncestors: ["'none'"],
  },
  xFrameOptions: 'DENY',
  // With `no-referrer`, browsers send `Origin: null`.
  referrerPolicy: 'same-origin',
  strictTransportSecurity: false,
});
