import type { MiddlewareHandler } from 'hono';

/** What the pages that list every DAG ask for first, spelt as they spell it. */
function firstReads(path: string, { day, owner }: Record<string, string>): string[] {
  if (path === '/graph') return ['/overview', '/assets', '/attention?causes=false'];
  if (path === '/backfills' || path === '/pools') return ['/overview', path];
  if (path !== '/') return [];
  const ofDay = /^[\d-]+$/.test(day ?? '') ? [`/runs?date=${day}&times=false`, `/unrun?date=${day}`] : [];
  return ['/overview', ...(owner ? [] : ['/attention']), ...ofDay];
}

/** Has the browser ask for them while it is still loading the page's script, which takes about as long. */
export const preloadReads: MiddlewareHandler = async (c, next) => {
  await next();
  for (const read of firstReads(c.req.path, c.req.query())) {
    c.header('Link', `</api${read}>; rel=preload; as=fetch; crossorigin`, { append: true });
  }
};
