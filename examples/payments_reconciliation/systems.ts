// Stands in for the shop, the payment providers and the bank, with the flaws that reconciliation is there to find.
import type { Context } from 'tempodag';
import { dataPath } from '../shared/database.js';
import { ordersIn, roll } from '../shared/generate.js';
import { deliver } from '../shared/inbox.js';
import type { Source } from './tables.js';

export interface RawRow {
  order_id: string;
  merchant: string;
  amount: string;
}

export interface SettlementFile {
  rows: RawRow[];
  /** The bank's own sum of the distinct rows. */
  controlCents: number;
}

const oneIn = (odds: number, seed: string) => roll(seed, odds) === 0;
const paidWith = (id: string) => ['cards', 'upi', 'wallets'][roll(`method ${id}`, 3)];

const HAS: Record<Source, (orderId: string) => boolean> = {
  orders: (id) => !oneIn(100, `lost ${id}`),
  cards: (id) => paidWith(id) === 'cards',
  upi: (id) => paidWith(id) === 'upi',
  wallets: (id) => paidWith(id) === 'wallets',
  refunds: (id) => oneIn(15, `refund ${id}`),
  chargebacks: (id) => oneIn(40, `chargeback ${id}`),
  settlement: (id) => !oneIn(25, `unsettled ${id}`),
};

/** A source's rows for the interval, some of them twice and some in capitals. */
export function exportOf(source: Source, interval: Context['interval']): RawRow[] {
  return ordersIn(interval)
    .filter(({ id }) => HAS[source](id))
    .flatMap(({ id, merchant, cents }) => {
      const withheld = source === 'settlement' && oneIn(30, `short ${id}`) ? 100 : 0;
      const row = { order_id: id, merchant, amount: ((cents - withheld) / 100).toFixed(2) };
      return oneIn(20, `twice ${source} ${id}`) ? [row, { ...row, merchant: ` ${merchant.toUpperCase()}` }] : [row];
    });
}

/** Downloads the settlement file and gives its path. The bank has none until the interval is over. */
export function fetchSettlement(interval: Context['interval']): string | undefined {
  if (interval.end.toMillis() > Date.now()) return undefined;
  const rows = exportOf('settlement', interval);
  const amounts = new Map(rows.map(({ order_id, amount }) => [order_id, Math.round(Number(amount) * 100)]));
  const path = dataPath('inbox', `settlement-${interval.start.toISODate()}.json`);
  deliver(path, {
    rows,
    controlCents: [...amounts.values()].reduce((sum, cents) => sum + cents, 0),
  } satisfies SettlementFile);
  return path;
}
