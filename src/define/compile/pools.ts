import type { Plan } from '../../protocol/plan.js';
import type { PoolSize } from '../../protocol/pool.js';
import { formatRate, parseRate } from '../../timetable/rate.js';
import type { Rate } from '../../timetable/types.js';
import { isPool } from '../spec/resources.js';
import { integer, isRecord, name, type Reader, refuse } from './readers.js';

export const SHARE_THE_POOL = 'Define the pool once, and use that value everywhere.';

const slots = integer(1);

function rateIn(options: unknown = {}): Rate | undefined {
  if (!isRecord(options) || Object.keys(options).some((option) => option !== 'rate'))
    return refuse(options, "a pool's options", "Its only option is `rate`, as in pool('api', 4, { rate: '6/s' }).");
  const { rate } = options;
  if (rate === undefined) return undefined;
  return typeof rate === 'string' ? parseRate(rate) : refuse(rate, 'a rate', "Give its span too, as in '6/s'.");
}

export const pool: Reader<Plan['pools'][number]> = (value) => {
  if (!isPool(value))
    return refuse(value, 'a pool', "Write pool('warehouse', 4), with its name and its number of slots.");
  const rate = rateIn(value.options);
  return { name: name(value.name), slots: slots(value.slots), ...(rate && { rate }) };
};

/** The start of a sentence about two sizes of one pool, which ends by saying where the `other` is. */
export function describeClash(poolName: string, own: PoolSize, other: PoolSize): string {
  const rateOf = ({ rate }: PoolSize) => (rate ? `the rate ${formatRate(rate)}` : 'no rate');
  const [here, there] = own.slots === other.slots ? [own, other].map(rateOf) : [`${own.slots} slots`, other.slots];
  return `The pool "${poolName}" has ${here} here, and ${there}`;
}
