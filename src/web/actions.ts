import type { z } from 'zod';
import { TempodagError } from '../base/errors.js';
import type { TempodagClient } from '../client/types/index.js';
import { Approve, Author, Backfill, Cancel, Emit, Mark, Nothing, Rerun, Trigger } from './input.js';
import { Once } from './once.js';
import type { AppOptions } from './options.js';
import type { Routes } from './routes.js';
import type { SharedReads } from './shared-reads.js';
import { streamJson } from './stream-json.js';
import { userOf } from './user.js';

type Names = Record<'dag' | 'date' | 'task' | 'id' | 'asset', string>;

export function addActions(routes: Routes, { client, userHeader }: AppOptions, reads: SharedReads): void {
  const once = new Once();
  /** Each takes `by` and `note` too, and `act` is given a client that records them. */
  const post = <Schema extends z.ZodObject>(
    path: string,
    summary: string,
    schema: Schema,
    act: (client: TempodagClient, names: Names, body: z.output<Schema>) => Promise<object | void>,
  ) =>
    routes.add({ method: 'post', path, summary, input: schema.extend(Author.shape) }, async (c, input) => {
      const { by, note, ...body } = input as z.output<typeof Author>;
      const authored = client.withAuthor({ by: userOf(c, userHeader, by), note });
      const perform = () => act(authored, c.req.param() as Names, body as z.output<Schema>);
      if ('dryRun' in body && body.dryRun) return streamJson(c, (await perform()) ?? {});
      const key = c.req.header('Idempotency-Key');
      const result = await (key ? once.perform([key, c.req.path, body], perform) : perform());
      reads.forget();
      return streamJson(c, result ?? {});
    });

  /** What a person decided about one pass must not fall on a later one. */
  async function refuseLaterPass(dagId: string, dates: z.infer<typeof Rerun>['dates'], seen: number | undefined) {
    if (seen === undefined) return;
    for await (const run of client.streamRuns({ dagId, ...(typeof dates === 'string' ? { date: dates } : dates) })) {
      if (run.rerun <= seen) continue;
      const fix = `Nothing was changed. Look at rerun ${run.rerun}, and decide again.`;
      throw new TempodagError('bad_input', `${run.runId} has been run again since. ${fix}`);
    }
  }

  post('/dags/:dag/pause', 'Pause a DAG', Nothing, (client, { dag }) => client.pause(dag));
  post('/dags/:dag/resume', 'Resume a DAG', Nothing, (client, { dag }) => client.resume(dag));
  post('/dags/:dag/trigger', 'Start a run', Trigger, (client, { dag }, options) => client.trigger(dag, options));
  post(
    '/dags/:dag/rerun',
    'Run dates or tasks again, or preview that',
    Rerun,
    async (client, { dag }, { dates, rerun, ...options }) => {
      if (!dates && !options.stale) throw new TempodagError('bad_input', 'Give "dates", or "stale": true.');
      await refuseLaterPass(dag, dates, rerun);
      return client[options.dryRun ? 'previewRerun' : 'rerun'](dag, dates, options);
    },
  );
  post(
    '/dags/:dag/mark',
    'Mark runs or tasks as a success or a failure, or preview that',
    Mark,
    async (client, { dag }, { dates, rerun, dryRun, ...options }) => {
      await refuseLaterPass(dag, dates, rerun);
      return client[dryRun ? 'previewMark' : 'mark'](dag, dates, options);
    },
  );
  post(
    '/dags/:dag/backfills',
    'Start a backfill, or preview one',
    Backfill,
    async (client, { dag }, { total: seen, ...options }) => {
      const total = seen === undefined ? 0 : (await client.backfill(dag, { ...options, dryRun: true })).total;
      if (total <= (seen ?? 0)) return client.backfill(dag, options);
      const fix = 'Nothing was started. Look at the preview again.';
      throw new TempodagError('bad_input', `That would now run ${total} intervals, and not ${seen}. ${fix}`);
    },
  );
  post('/dags/:dag/backfills/:id/cancel', 'Cancel a backfill', Nothing, (client, { dag, id }) =>
    client.cancelBackfill(dag, id),
  );
  post('/dags/:dag/runs/:date/cancel', 'Cancel a run', Cancel, async (client, { dag, date }, { rerun }) => {
    await refuseLaterPass(dag, date, rerun);
    await client.cancel(dag, date);
  });
  post(
    '/dags/:dag/runs/:date/tasks/:task/approve',
    'Approve or reject',
    Approve,
    async (client, { dag, date, task }, { rerun, ...options }) => {
      await refuseLaterPass(dag, date, rerun);
      await client.approve(dag, date, task, options);
    },
  );
  post('/assets/:asset/events', 'Announce an update of an asset', Emit, (client, { asset }, options) =>
    client.emitAsset(asset, options),
  );
}
