import { setTimeout as sleep } from 'node:timers/promises';
import { serveStatic } from '@hono/node-server/serve-static';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { compress } from 'hono/compress';
import { serverNow } from '../base/clock.js';
import { packagePath } from '../base/package-path.js';
import { LIMITS } from '../base/limits.js';
import { addActions } from './actions.js';
import { loopbackHostOnly, readsOnly, sameOriginOnly, strictHeaders } from './guards.js';
import { addLogs } from './logs.js';
import { openApiDocument } from './openapi.js';
import type { AppOptions } from './options.js';
import { preloadReads } from './preloads.js';
import { answerFailure, problem } from './problems.js';
import { addReads } from './reads.js';
import { Routes } from './routes.js';
import { SharedReads } from './shared-reads.js';
import { addTokenGate } from './token.js';
import { signedInOnly } from './user.js';
import type { Health } from './wire.js';

/** Room for the largest params, however they are indented. */
const BODY_BYTES = 4 * LIMITS.paramsBytes;

/** Shorter than a page waits, so that a frozen Temporal is not taken for a frozen UI server. */
const HEALTH_MS = 8000;

export function createApp(options: AppOptions): Hono {
  const app = new Hono().onError(answerFailure);
  app.notFound((c) =>
    problem(c, 'not_found', `There is no ${c.req.method} ${c.req.path}. /api/openapi.json lists the routes.`),
  );
  app.use(strictHeaders);
  if (!options.token) app.use(loopbackHostOnly);
  api(options).mount(app, '/api');
  return app.route('/', pages());
}

/** Order matters: each guard covers the routes below it. */
function api(options: AppOptions): Routes {
  const { client, token, readOnly, userHeader } = options;
  const reads = new SharedReads();
  const routes = new Routes();

  routes.guard(
    cacheControl('private, no-cache'),
    temporalDate,
    sameOriginOnly({ proxied: Boolean(token) }),
    copyableRequest,
    bodyLimit({ maxSize: BODY_BYTES, onError: tooLarge }),
  );
  routes.add({ method: 'get', path: '/health', summary: 'Whether Temporal answers', open: true }, async (c) => {
    const health = await Promise.race([
      reads.share('health', () => client.health()),
      sleep(HEALTH_MS, undefined, { ref: false }),
    ]);
    if (!health) return problem(c, 'unreachable', `Temporal at ${client.address} has not answered in time.`);
    return c.json({ status: 'ok', workers: health.workers } satisfies Health);
  });
  if (userHeader) routes.guard(signedInOnly(userHeader));
  if (token) addTokenGate(routes, token);
  if (readOnly) routes.guard(readsOnly);

  routes.add({ method: 'get', path: '/openapi.json', summary: 'This document' }, (c) =>
    c.json(openApiDocument(routes.operations)),
  );
  addReads(routes, options, reads);
  addLogs(routes, client);
  addActions(routes, options, reads);
  return routes;
}

/** `bodyLimit` copies a request that does not give its length, and Node cannot copy the adapter's stand-in for one. */
const copyableRequest: MiddlewareHandler = (c, next) => {
  const { url, method, headers, body, signal } = c.req.raw;
  if (body && !headers.has('Content-Length'))
    c.req.raw = new Request(url, { method, headers, body, signal, duplex: 'half' });
  return next();
};

/** A connection with part of a body unread is dropped a moment later, and with it the caller's next request. */
async function tooLarge(c: Context): Promise<Response> {
  const { body } = c.req.raw;
  if (body?.locked) c.header('Connection', 'close');
  else await body?.pipeTo(new WritableStream());
  return problem(c, 'too_large', `A request's body may be at most ${BODY_BYTES} bytes.`);
}

/** The pages hold no data, so they need no token. Every path that is not an asset gets the one page. */
function pages(): Hono {
  const root = packagePath('dist/ui');
  return new Hono()
    .get('/assets/*', cacheControl('max-age=31536000, immutable'), compress(), serveStatic({ root }), (c) =>
      c.notFound(),
    )
    .get('*', cacheControl('no-cache'), preloadReads, serveStatic({ path: packagePath('dist/ui/index.html') }));
}

/** The pages take the time from this header, since the viewer's clock may be wrong. */
const temporalDate: MiddlewareHandler = async (c, next) => {
  await next();
  c.header('Date', new Date(serverNow()).toUTCString());
};

function cacheControl(policy: string): MiddlewareHandler {
  return async (c, next) => {
    await next();
    c.header('Cache-Control', c.res.status < 400 ? policy : 'no-store');
  };
}
