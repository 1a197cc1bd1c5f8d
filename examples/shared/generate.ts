// Stands in for the systems that a real pipeline would call. The same question always gets the same answer.
import { createHash } from 'node:crypto';
import type { Context } from 'tempodag';

export const MERCHANTS = ['acme', 'bloom', 'chai-point', 'dunes', 'evergreen', 'fable'];
const CHANNELS = ['search', 'social', 'email', 'direct'];

/** A number from 0 up to `below`, fixed by `seed`. */
export const roll = (seed: string, below: number): number =>
  createHash('sha256').update(seed).digest().readUInt32BE() % below;

export interface Order {
  id: string;
  merchant: string;
  channel: string;
  cents: number;
  /** ISO 8601 in UTC, which sorts as text. */
  at: string;
}

const STEP = 5 * 60_000;

/** One order every five minutes, from the interval's start up to its end. */
export function ordersIn({ start, end }: Context['interval']): Order[] {
  const orders: Order[] = [];
  for (let step = Math.ceil(start.toMillis() / STEP); step * STEP < end.toMillis(); step++) {
    orders.push({
      id: `o${step}`,
      merchant: MERCHANTS[roll(`merchant ${step}`, MERCHANTS.length)]!,
      channel: CHANNELS[roll(`channel ${step}`, CHANNELS.length)]!,
      cents: 500 + roll(`cents ${step}`, 20_000),
      at: new Date(step * STEP).toISOString(),
    });
  }
  return orders;
}

export const ORDERS_TABLE =
  'CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, merchant TEXT, channel TEXT, cents INTEGER, at TEXT)';

/** The interval's ends as they compare with `Order.at`. */
export const boundsOf = ({ start, end }: Context['interval']): [string, string] => [
  start.toUTC().toISO(),
  end.toUTC().toISO(),
];
