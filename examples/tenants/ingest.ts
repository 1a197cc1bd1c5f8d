// A DAG for each tenant, so that one's failure holds up no other, and a new one's past is loaded alone.
import { dag, pool, retryAfter, task } from 'tempodag';
import { z } from 'zod';
import { upsert } from '../shared/database.js';
import { boundsOf } from '../shared/generate.js';
import { apiAddress } from './api.js';
import { inWarehouse } from './warehouse.js';

const TENANTS = [
  { name: 'acme', since: '2024-10-01' },
  { name: 'bloom', since: '2024-10-01' },
  { name: 'dunes', since: '2024-10-15' },
];

/** The tenants share one account at the vendor. */
const vendor = pool('vendor', 2, { rate: '6/s' });

const Page = z.object({
  orders: z.array(z.object({ id: z.string(), cents: z.int(), at: z.iso.datetime() })),
  next: z.string().nullable(),
});

const loadFor = (tenant: string) =>
  task({
    id: 'load',
    pool: vendor,
    retries: 3,
    async run({ interval, progress, saveProgress, signal }) {
      const [from, to] = boundsOf(interval);
      // After a refusal, a failure or a lost worker, it goes on from the last page that it saved.
      let cursor = z.string().nullish().parse(progress);
      while (cursor !== null) {
        const query = new URLSearchParams({ from, to, ...(cursor && { cursor }) });
        const response = await fetch(`${await apiAddress()}/${tenant}/orders?${query}`, { signal });
        if (response.status === 429) retryAfter(`${Number(response.headers.get('Retry-After') ?? 1)}s`);
        if (!response.ok) throw new Error(`The vendor answered ${response.status}.`);
        const { orders, next } = Page.parse(await response.json());
        inWarehouse((db) =>
          upsert(
            db,
            'orders',
            orders.map((order) => ({ tenant, ...order })),
          ),
        );
        await saveProgress((cursor = next));
      }
    },
  });

export const ingests = TENANTS.map(({ name, since }) =>
  dag({
    id: `ingest.${name}`,
    description: `Loads the orders of ${name} from the vendor`,
    tags: ['ingest'],
    schedule: '@hourly',
    start: since,
    // A backfill loads a month of hours as one run.
    intervalsPerRun: 744,
    tasks: [loadFor(name)],
  }),
);
