import { migrate } from '../../protocol/release.js';
import { refusingDamage } from '../../protocol/stored.js';
import type { PoolMemo } from './memo.js';
import type { Pool } from './pool.js';

export const migratePool = refusingDamage('The state of a pool', (pool: Pool): Pool =>
  migrate(`The pool "${pool.name}"`, pool, {}),
);

export const migratePoolMemo = refusingDamage('The state of a pool', (memo: PoolMemo): PoolMemo => ({
  ...memo,
  pool: migratePool(memo.pool),
}));
