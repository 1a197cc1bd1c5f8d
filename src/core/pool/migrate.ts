import { migrate } from '../../protocol/release.js';
import type { PoolMemo } from './memo.js';
import type { Pool } from './pool.js';

export const migratePool = (pool: Pool): Pool => migrate(`The pool "${pool.name}"`, pool, {});

export const migratePoolMemo = (memo: PoolMemo): PoolMemo => ({ ...memo, pool: migratePool(memo.pool) });
