import { createHmac, timingSafeEqual } from 'node:crypto';
import { Hono, type Context } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { readBody, SignIn } from './input.js';
import { problem } from './problems.js';

const SESSION_SECONDS = 30 * 24 * 3600;

const digest = (text: string): Buffer => createHmac('sha256', text).update('tempodag session').digest();
const matches = (given: string | undefined, secret: string): boolean =>
  given !== undefined && timingSafeEqual(digest(given), digest(secret));

/** Browsers share cookies between the ports of a host. */
const cookieName = (c: Context): string => `tempodag_session${new URL(c.req.url).port}`;

/** Lets a request go on if it has the token as a bearer, or the cookie that `POST /session` gives for it. */
export function tokenGate(token: string): Hono {
  const session = digest(token).toString('base64url');

  return new Hono()
    .post('/session', async (c) => {
      const given = await readBody(c, SignIn);
      if (!matches(given.token, token)) return problem(c, 'unauthorized', 'That is not the token.');
      setCookie(c, cookieName(c), session, {
        httpOnly: true,
        sameSite: 'Strict',
        secure: c.req.header('Origin')?.startsWith('https:'),
        maxAge: SESSION_SECONDS,
      });
      return c.json({});
    })
    .use(async (c, next) => {
      const bearer = /^Bearer +(.+)$/i.exec(c.req.header('Authorization') ?? '')?.[1];
      if (matches(bearer, token) || matches(getCookie(c, cookieName(c)), session)) return next();
      c.header('WWW-Authenticate', 'Bearer');
      return problem(c, 'unauthorized', 'This API needs its token. Send it as "Authorization: Bearer <token>".');
    });
}
