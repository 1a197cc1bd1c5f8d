// Who is making a request.
import type { Context, MiddlewareHandler } from 'hono';
import { problem } from './problems.js';

/** The user that this process runs as is not the caller. */
const UNNAMED = 'web UI';

/** Node reads a header as Latin-1, and proxies write names in UTF-8. */
const nameIn = (c: Context, header: string): string =>
  Buffer.from(c.req.header(header) ?? '', 'latin1')
    .toString()
    .trim();

export function signedInOnly(header: string): MiddlewareHandler {
  return async (c, next) =>
    nameIn(c, header)
      ? next()
      : problem(c, 'forbidden', `This request has no ${header} header. Go through the sign-in proxy that sets it.`);
}

/** The proxy's word stands over the name that a caller gives. */
export const userOf = (c: Context, header: string | undefined, given: string | undefined): string =>
  header === undefined ? given || UNNAMED : nameIn(c, header);
