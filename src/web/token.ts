import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Context } from 'hono';
import { deleteCookie, getSignedCookie, setSignedCookie } from 'hono/cookie';
import { SignIn } from './input.js';
import { problem } from './problems.js';
import type { Routes } from './routes.js';

const SESSION_SECONDS = 30 * 24 * 3600;

const digest = (text: string): Buffer => createHmac('sha256', text).update('tempodag session').digest();
const matches = (given: string | undefined, secret: string): boolean =>
  given !== undefined && timingSafeEqual(digest(given), digest(secret));

/** Browsers share cookies between the ports of a host. */
const cookieName = (c: Context): string => `tempodag_session${new URL(c.req.url).port}`;

/** Later routes need the token as a bearer, or the cookie that `POST /session` gives for it. */
export function addTokenGate(routes: Routes, token: string): void {
  const session = { path: '/session', open: true } as const;
  routes.add({ ...session, method: 'post', summary: 'Sign a browser in', input: SignIn }, async (c, given) => {
    if (!matches(given.token, token)) return problem(c, 'unauthorized', 'That is not the token.');
    // The cookie holds the time of its end, so a copy of it lasts no longer than the browser's own.
    await setSignedCookie(c, cookieName(c), String(Date.now() + SESSION_SECONDS * 1000), token, {
      httpOnly: true,
      sameSite: 'Strict',
      secure: c.req.header('Origin')?.startsWith('https:'),
      maxAge: SESSION_SECONDS,
    });
    return c.json({});
  });
  routes.add({ ...session, method: 'delete', summary: 'Sign a browser out' }, (c) => {
    deleteCookie(c, cookieName(c));
    return c.json({});
  });

  routes.guard(async (c, next) => {
    const bearer = /^Bearer +(.+)$/i.exec(c.req.header('Authorization') ?? '')?.[1];
    if (matches(bearer, token)) return next();
    const end = await getSignedCookie(c, token, cookieName(c));
    if (end && Number(end) > Date.now()) return next();
    c.header('WWW-Authenticate', 'Bearer');
    if (end) return problem(c, 'unauthorized', 'This session has expired. Sign in again.');
    return problem(c, 'unauthorized', 'This API needs its token. Send it as "Authorization: Bearer <token>".');
  });
}
