import { BlockList, isIP } from 'node:net';
import type { Context, MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { problem } from './problems.js';

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8, 'ipv4');
loopback.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  const version = isIP(host);
  return version === 0 ? host.toLowerCase() === 'localhost' : loopback.check(host, version === 4 ? 'ipv4' : 'ipv6');
}

/**
 * Without a token, another site could point a name of its own at 127.0.0.1 and pass as this origin.
 * Any port will do, so that tunnels work.
 */
export const loopbackHostOnly: MiddlewareHandler = async (c, next) => {
  const { hostname } = new URL(c.req.url);
  if (isLoopback(hostname.replace(/^\[(.*)\]$/, '$1'))) return next();
  return problem(c, 'forbidden', `Without a token the UI answers only to localhost, not to "${hostname}".`);
};

/** Browsers name the calling page's origin in every request that can change something. Scripts name none. */
export function sameOriginOnly({ proxied }: { proxied: boolean }): MiddlewareHandler {
  return async (c, next) => {
    const origin = c.req.header('Origin');
    if (origin === undefined || isOwnOrigin(c, origin, proxied)) return next();
    return problem(
      c,
      'forbidden',
      `A page at ${origin} may not use this API. A proxy in front of it must pass on Host, or set X-Forwarded-Host.`,
    );
  };
}

function isOwnOrigin(c: Context, origin: string, proxied: boolean): boolean {
  // No page can forge either header: the browser sets the first, and the second needs a preflight that we refuse.
  const site = c.req.header('Sec-Fetch-Site');
  if (proxied && site) return site === 'same-origin';
  const forwarded = proxied ? c.req.header('X-Forwarded-Host')?.split(',')[0]?.trim() : undefined;
  return URL.canParse(origin) && [new URL(c.req.url).host, forwarded].includes(new URL(origin).host);
}

export const readsOnly: MiddlewareHandler = async (c, next) =>
  ['GET', 'HEAD'].includes(c.req.method)
    ? next()
    : problem(c, 'read_only', 'This UI is read-only. Use the command line, or start it without --read-only.');

export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    fontSrc: ["'self'"],
    imgSrc: ["'self'", 'data:'],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
  },
  xFrameOptions: 'DENY',
  referrerPolicy: 'same-origin',
  // That is for whoever serves the domain over TLS to decide.
  strictTransportSecurity: false,
});
