import { compress } from 'hono/compress';
import { etag } from 'hono/etag';
import type { z } from 'zod';
import { TempodagError } from '../base/errors.js';
import { isGlob } from '../base/globs.js';
import {
  AttentionQuery,
  DagQuery,
  DagsQuery,
  DeploysQuery,
  GridQuery,
  HistoryQuery,
  ItemsQuery,
  PassQuery,
  RunsQuery,
  StatsQuery,
  StatusQuery,
  UnrunQuery,
} from './input.js';
import type { AppOptions } from './options.js';
import type { Routes } from './routes.js';
import type { SharedReads } from './shared-reads.js';
import { streamJson } from './stream-json.js';
import { pageOfTask } from './task-page.js';
import type { Info } from './wire.js';

/** A namespace allows ten listings a second, whoever asks, and these pages need up to three each. */
const LISTING_GAP_MS = 1000;

/** A frozen worker takes many seconds to be given up on, and the rest of a grid needs none. */
const GRID_WAIT_MS = 600;

const RUN = '/dags/:dag/runs/:date';
export const TASK = `${RUN}/tasks/:task`;

export type Names = Record<'dag' | 'date' | 'task', string>;

export function addReads(routes: Routes, options: AppOptions, reads: SharedReads): void {
  const { faults, readOnly = false, temporalUiUrl, userHeader } = options;
  const client = options.client.withSharedListing((list) => reads.share('listing', list));
  // The first listing is the slowest, so it is not left to the first viewer.
  client.overview().catch(() => {});
  const get = <Query extends z.ZodObject>(
    path: string,
    summary: string,
    { query, listing }: { query?: Query; listing?: true },
    read: (names: Names, query: z.output<Query>) => Promise<unknown>,
  ) =>
    routes.add(
      { method: 'get', path, summary, input: query },
      async (c, input) => {
        const answer = async () => JSON.stringify(await read(c.req.param() as Names, input));
        const json = await reads.share(c.req.url, answer, listing ? LISTING_GAP_MS : 0);
        return c.body(json, 200, { 'Content-Type': 'application/json' });
      },
      compress(),
      etag(),
    );

  const among = ({ dagId, tag, owner }: z.output<typeof DagsQuery>) =>
    (dagId ?? tag ?? owner) === undefined
      ? client
      : client.family({ ids: [dagId ?? '*'], tags: tag === undefined ? [] : [tag], owner });

  const listing = true;
  const { project, namespace, address } = client;
  const info: Info = {
    project,
    namespace,
    address,
    readOnly,
    hasToken: Boolean(options.token),
    temporalUiUrl,
    userHeader,
  };
  get('/info', 'The project, namespace and mode', {}, async () => info);
  get('/faults', 'The files that failed to load', {}, async () => faults?.() ?? client.faults());
  get('/attention', 'What needs a person now', { query: AttentionQuery, listing }, (_, filter) =>
    client.attention(filter),
  );
  get('/pools', 'Each pool, with its holders and waiters', { listing }, () => client.pools());
  get('/assets', 'Each asset, with its producers and consumers', { listing }, () => client.assets());
  routes.add(
    { method: 'get', path: '/runs', summary: 'Runs, oldest first', input: RunsQuery },
    (c, { tag, owner, ...filter }) => {
      const isOne = (tag ?? owner) === undefined && !isGlob(filter.dagId ?? '');
      return streamJson(c, (isOne ? client : among({ dagId: filter.dagId, tag, owner })).streamRuns(filter));
    },
    compress(),
  );
  get(
    '/stale',
    'The runs that read something which has since run again',
    { query: DagQuery, listing },
    (_, { dagId }) => client.stale(dagId),
  );
  get('/unrun', 'The finished intervals that have no run', { query: UnrunQuery }, (_, filter) => client.unrun(filter));
  get('/history', 'Who changed what', { query: HistoryQuery }, (_, filter) => client.history(filter));
  get('/deploys', 'Deploys, oldest first', { query: DeploysQuery, listing }, (_, query) => client.deploys(query));
  get('/backfills', 'Backfills', { query: DagQuery, listing }, (_, { dagId }) => client.backfills(dagId));

  get('/overview', 'Every DAG, with its recent runs in brief', { listing }, () => client.overview());
  get('/dags', 'Every DAG, or those that fit', { query: DagsQuery, listing }, (_, query) => among(query).dags());
  get('/dags/:dag', 'One DAG, with its tasks', {}, ({ dag }) => client.dag(dag));
  get('/dags/:dag/grid', "Runs with their tasks' states", { query: GridQuery, listing }, ({ dag }, filter) =>
    client.grid(dag, { ...filter, waitMs: GRID_WAIT_MS }),
  );
  get('/dags/:dag/stats', "Each run's durations and metrics", { query: StatsQuery, listing }, ({ dag }, filter) =>
    client.stats(dag, filter),
  );
  get('/dags/:dag/calendar', 'The states of each day', {}, ({ dag }) => client.calendar(dag));
  get('/dags/:dag/gaps', 'The intervals with no success', {}, ({ dag }) => client.gaps(dag));

  get(RUN, 'One run', { query: StatusQuery }, ({ dag, date }, query) => client.status(dag, date, query));
  get(`${RUN}/why`, 'What a run waits on', {}, ({ dag, date }) => client.why(dag, date));

  const readTask = ({ dag, date, task }: Names, { rerun }: z.output<typeof PassQuery>) =>
    reads.share(JSON.stringify([dag, date, task, rerun]), () => client.task(dag, date, task, { rerun }));
  get(TASK, 'One task, with a page of its items', { query: ItemsQuery }, async (names, query) =>
    pageOfTask(await readTask(names, query), query),
  );
  get(`${TASK}/output`, "A task's output", { query: PassQuery }, async (names, query) => {
    const { output = null, outputBytes } = await readTask(names, query);
    if (outputBytes === undefined) return output;
    throw new TempodagError(
      'not_found',
      `The output (${outputBytes} bytes) is too large to fetch, or is not in this server's store. Read it from the workers' store.`,
    );
  });
  get(`${TASK}/why`, 'What a task waits on', {}, ({ dag, date, task }) => client.why(dag, date, task));
}
