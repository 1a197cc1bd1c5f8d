import { serveStatic } from '@hono/node-server/serve-static';
import { Hono, type Context, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { compress } from 'hono/compress';
import { serverNow } from '../base/clock.js';
import { packagePath } from '../base/package-path.js';
import { LIMITS } from '../base/limits.js';
import { actionRoutes } from './actions.js';
import { loopbackHostOnly, readsOnly, sameOriginOnly, strictHeaders } from './guards.js';
import { logRoutes } from './logs.js';
import type { AppOptions } from './options.js';
import { answerFailure, problem } from './problems.js';
import { readRoutes } from './reads.js';
import { SharedReads } from './shared-reads.js';
import { tokenGate } from './token.js';
import { signedInOnly } from './user.js';
import type { Health } from './wire.js';

/** Room for the largest params, however they are indented. */
const BODY_BYTES = 4 * LIMITS.paramsBytes;

export function createApp(options: AppOptions): Hono {
  const app = new Hono().onError(answerFailure);
  app.notFound((c) =>
    problem(c, 'not_found', `There is no ${c.req.method} ${c.req.path}. docs/ui.md lists the routes.`),
  );
  app.use(strictHeaders);
  if (!options.token) app.use(loopbackHostOnly);
  return app.route('/api', api(options)).route('/', pages());
}

/** Order matters: each guard covers the routes below it. */
function api(options: AppOptions): Hono {
  const { client, token, readOnly, userHeader } = options;
  const reads = new SharedReads();
  const routes = new Hono();

  routes.use(
    cacheControl('private, no-cache'),
    temporalDate,
    sameOriginOnly({ proxied: Boolean(token) }),
    bodyLimit({ maxSize: BODY_BYTES, onError: tooLarge }),
  );
  routes.get('/health', async (c) => {
    const { workers } = await reads.share('health', () => client.health());
    return c.json({ status: 'ok', workers } satisfies Health);
  });
  if (userHeader) routes.use(signedInOnly(userHeader));
  if (token) routes.route('/', tokenGate(token));
  if (readOnly) routes.use(readsOnly);

  return routes
    .route('/', readRoutes(options, reads))
    .route('/', logRoutes(client))
    .route('/', actionRoutes(options, reads))
    .all('*', (c) => c.notFound());
}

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
    .get('*', cacheControl('no-cache'), serveStatic({ path: packagePath('dist/ui/index.html') }));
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
