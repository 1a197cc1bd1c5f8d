// Stands in for a shop that reports some orders late. List them in late-orders.json, in the examples' data folder.
import { existsSync, readFileSync } from 'node:fs';
import type { Context } from 'tempodag';
import { z } from 'zod';
import { dataPath } from '../shared/database.js';
import { boundsOf, type Order } from '../shared/generate.js';

const LateOrders = z.array(z.object({ at: z.coerce.date(), cents: z.int() }));

export function lateOrdersIn(interval: Context['interval']): Order[] {
  const file = dataPath('late-orders.json');
  const [start, end] = boundsOf(interval);
  return LateOrders.parse(existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [])
    .map(({ at, cents }, line) => ({
      id: `late${line}`,
      merchant: 'acme',
      channel: 'direct',
      cents,
      at: at.toISOString(),
    }))
    .filter(({ at }) => at >= start && at < end);
}
