import { Hono } from 'hono';
import type { z } from 'zod';
import { Approve, Backfill, Emit, Mark, Nothing, readBody, Rerun, Trigger } from './input.js';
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

  // With a token, the caller is probably not the user that this process runs as.
  const by = token ? 'web UI' : undefined;

  post('/dags/:dag/pause', Nothing, ({ dag }) => client.pause(dag));
  post('/dags/:dag/resume', Nothing, ({ dag }) => client.resume(dag));
  post('/dags/:dag/trigger', Trigger, ({ dag }, options) => client.trigger(dag, options));
  post('/dags/:dag/rerun', Rerun, ({ dag }, { dates, ...options }) => client.rerun(dag, dates, options));
  post('/dags/:dag/mark', Mark, ({ dag }, { dates, ...options }) => client.mark(dag, dates, { by, ...options }));
  post('/dags/:dag/backfills', Backfill, ({ dag }, options) => client.backfill(dag, options));
  post('/dags/:dag/backfills/:id/cancel', Nothing, ({ dag, id }) => client.cancelBackfill(dag, id));
  post('/dags/:dag/runs/:date/cancel', Nothing, ({ dag, date }) => client.cancel(dag, date));
  post('/dags/:dag/runs/:date/tasks/:task/approve', Approve, ({ dag, date, task }, options) =>
    client.approve(dag, date, task, { by, ...options }),
  );
  post('/assets/:asset/events', Emit, ({ asset }, options) => client.emitAsset(asset, options));
  return routes;
}
