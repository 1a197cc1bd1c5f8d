import { Hono } from 'hono';
import type { z } from 'zod';
import { TempodagError } from '../base/errors.js';
import { Approve, Backfill, Cancel, Emit, Mark, Nothing, readBody, Rerun, Trigger } from './input.js';
import type { AppOptions } from './options.js';
import type { SharedReads } from './shared-reads.js';

type Names = Record<'dag' | 'date' | 'task' | 'id' | 'asset', string>;

export function actionRoutes({ client, token }: AppOptions, reads: SharedReads): Hono {
  const routes = new Hono();
  const post = <Body>(path: string, schema: z.ZodType<Body>, act: (names: Names, body: Body) => Promise<unknown>) =>
    routes.post(path, async (c) => {
      const result = await act(c.req.param() as Names, await readBody(c, schema));
      reads.forget();
      return c.json(result ?? {});
    });

  /** What a person decided about one pass must not fall on a later one. */
  async function refuseLaterPass(dagId: string, dates: z.infer<typeof Rerun>['dates'], seen: number | undefined) {
    if (seen === undefined) return;
    const runs = await client.runs({ dagId, ...(typeof dates === 'string' ? { date: dates } : dates) });
    const later = runs.find(({ rerun }) => rerun > seen);
    if (!later) return;
    const fix = `Nothing was changed. Look at rerun ${later.rerun}, and decide again.`;
    throw new TempodagError('bad_input', `${later.runId} has been run again since. ${fix}`);
  }

  // With a token, the caller is probably not the user that this process runs as.
  const by = token ? 'web UI' : undefined;

  post('/dags/:dag/pause', Nothing, ({ dag }) => client.pause(dag));
  post('/dags/:dag/resume', Nothing, ({ dag }) => client.resume(dag));
  post('/dags/:dag/trigger', Trigger, ({ dag }, options) => client.trigger(dag, options));
  post('/dags/:dag/rerun', Rerun, async ({ dag }, { dates, rerun, ...options }) => {
    await refuseLaterPass(dag, dates, rerun);
    return client.rerun(dag, dates, options);
  });
  post('/dags/:dag/mark', Mark, async ({ dag }, { dates, rerun, ...options }) => {
    await refuseLaterPass(dag, dates, rerun);
    return client.mark(dag, dates, { by, ...options });
  });
  post('/dags/:dag/backfills', Backfill, ({ dag }, options) => client.backfill(dag, options));
  post('/dags/:dag/backfills/:id/cancel', Nothing, ({ dag, id }) => client.cancelBackfill(dag, id));
  post('/dags/:dag/runs/:date/cancel', Cancel, async ({ dag, date }, { rerun }) => {
    await refuseLaterPass(dag, date, rerun);
    return client.cancel(dag, date);
  });
  post('/dags/:dag/runs/:date/tasks/:task/approve', Approve, async ({ dag, date, task }, { rerun, ...options }) => {
    await refuseLaterPass(dag, date, rerun);
    return client.approve(dag, date, task, { by, ...options });
  });
  post('/assets/:asset/events', Emit, ({ asset }, options) => client.emitAsset(asset, options));
  return routes;
}
