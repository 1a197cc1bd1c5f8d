import { Hono, type Context } from 'hono';
import { compress } from 'hono/compress';
import { etag } from 'hono/etag';
import { TempodagError } from '../base/errors.js';
import { BackfillsQuery, GridQuery, HistoryQuery, ItemsQuery, readQuery, RunsQuery, StatusQuery } from './input.js';
import type { AppOptions } from './options.js';
import type { SharedReads } from './shared-reads.js';
import { streamJson } from './stream-json.js';
import { pageOfTask } from './task-page.js';
import type { Info } from './wire.js';

/** A namespace allows ten listings a second, whoever asks, and these pages need up to three each. */
const LISTING_GAP_MS = 1000;

const RUN = '/dags/:dag/runs/:date';
export const TASK = `${RUN}/tasks/:task`;

type Names = Record<'dag' | 'date' | 'task', string>;

export function readRoutes(options: AppOptions, reads: SharedReads): Hono {
  const { client, faults, readOnly = false, temporalUiUrl, userHeader } = options;
  const routes = new Hono();
  const get = (path: string, read: (names: Names, c: Context) => Promise<unknown>, gapMs = 0) =>
    routes.get(path, compress(), etag(), async (c) => {
      const json = await reads.share(
        c.req.url,
        async () => JSON.stringify(await read(c.req.param() as Names, c)),
        gapMs,
      );
      return c.body(json, 200, { 'Content-Type': 'application/json' });
    });

  const { project, namespace, address } = client;
  get('/info', async (): Promise<Info> => ({ project, namespace, address, readOnly, temporalUiUrl, userHeader }));
  get('/faults', async () => faults?.() ?? client.faults());
  get('/pools', () => client.pools(), LISTING_GAP_MS);
  get('/assets', () => client.assets(), LISTING_GAP_MS);
  routes.get('/runs', compress(), (c) => streamJson(c, client.streamRuns(readQuery(c, RunsQuery))));
  get('/history', (_, c) => client.history(readQuery(c, HistoryQuery)));
  get('/deploys', () => client.deploys(), LISTING_GAP_MS);
  get('/backfills', (_, c) => client.backfills(readQuery(c, BackfillsQuery).dagId), LISTING_GAP_MS);

  get('/dags', () => client.dags(), LISTING_GAP_MS);
  get('/dags/:dag', ({ dag }) => client.dag(dag));
  get('/dags/:dag/grid', ({ dag }, c) => client.grid(dag, readQuery(c, GridQuery)), LISTING_GAP_MS);
  get('/dags/:dag/calendar', ({ dag }) => client.calendar(dag));
  get('/dags/:dag/gaps', ({ dag }) => client.gaps(dag));

  get(RUN, ({ dag, date }, c) => client.status(dag, date, readQuery(c, StatusQuery)));
  get(`${RUN}/why`, ({ dag, date }) => client.why(dag, date));

  const readTask = ({ dag, date, task }: Names) =>
    reads.share(JSON.stringify([dag, date, task]), () => client.task(dag, date, task));
  get(TASK, async (names, c) => {
    const query = readQuery(c, ItemsQuery);
    return pageOfTask(await readTask(names), query);
  });
  get(`${TASK}/output`, async (names) => {
    const { output = null, outputBytes } = await readTask(names);
    if (outputBytes === undefined) return output;
    throw new TempodagError(
      'not_found',
      `The output (${outputBytes} bytes) is too large to fetch, or is not in this server's store. Read it from the workers' store.`,
    );
  });
  get(`${TASK}/why`, ({ dag, date, task }) => client.why(dag, date, task));
  return routes;
}
